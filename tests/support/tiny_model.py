"""A SmolLM3 of random weights, small enough to convert and serve in a test, and its forward pass in numpy."""

import json

import numpy as np

WIDTH, HEADS, KV_HEADS, LAYERS, HIDDEN = 64, 4, 2, 4, 96
HEAD = WIDTH // HEADS
SPECIAL = ["<|im_start|>", "<|im_end|>"]
VOCABULARY = 256 + 1 + len(SPECIAL)
CONFIG = {
    "model_type": "smollm3",
    "vocab_size": VOCABULARY,
    "hidden_size": WIDTH,
    "intermediate_size": HIDDEN,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "max_position_embeddings": 65536,
    "rms_norm_eps": 1e-6,
    "rope_theta": 500.0,
    "no_rope_layers": [1, 1, 1, 0],
}
LAYER_SHAPES = {
    "input_layernorm": (WIDTH,),
    "self_attn.q_proj": (WIDTH, WIDTH),
    "self_attn.k_proj": (KV_HEADS * HEAD, WIDTH),
    "self_attn.v_proj": (KV_HEADS * HEAD, WIDTH),
    "self_attn.o_proj": (WIDTH, WIDTH),
    "post_attention_layernorm": (WIDTH,),
    "mlp.gate_proj": (HIDDEN, WIDTH),
    "mlp.up_proj": (HIDDEN, WIDTH),
    "mlp.down_proj": (WIDTH, HIDDEN),
}


def weights():
    shapes = {"embed_tokens": (VOCABULARY, WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.{n}.{name}": shape for n in range(LAYERS) for name, shape in LAYER_SHAPES.items()}
    random = np.random.default_rng(0)
    return {name: random.normal(len(shape) == 1, 0.15, shape).astype("<f4") for name, shape in shapes.items()}


def write(folder, **config):
    folder.mkdir(parents=True, exist_ok=True)
    documents = {
        "config.json": CONFIG | config,
        "tokenizer.json": _tokenizer(),
        "tokenizer_config.json": {"eos_token": "<|im_end|>", "chat_template": "Today is {{ strftime_now('%d') }}"},
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    (folder / "model.safetensors").write_bytes(_safetensors())
    return folder


def _safetensors():
    header, data = {}, b""
    for name, values in weights().items():
        raw = (values.view("<u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += raw
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def _tokenizer():
    """A token for each byte, numbered as the byte, and one merge."""
    unprintable = [*range(33), *range(127, 161), 173]
    letters = [chr(256 + unprintable.index(byte) if byte in unprintable else byte) for byte in range(256)]
    return {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "model": {"vocab": {text: n for n, text in enumerate([*letters, "th"])}, "merges": [["t", "h"]]},
        "added_tokens": [{"id": 257 + n, "content": text, "special": True} for n, text in enumerate(SPECIAL)],
    }


def next_token_logprobs(tokens):
    """By the conventions of Transformers, which the safetensors follow."""
    w = weights()
    x = w["embed_tokens"][tokens]
    for n in range(LAYERS):
        layer = {name: w[f"layers.{n}.{name}"] for name in LAYER_SHAPES}
        x = x + _attention(_norm(x, layer["input_layernorm"]), layer, CONFIG["no_rope_layers"][n])
        normed = _norm(x, layer["post_attention_layernorm"])
        gate, up = normed @ layer["mlp.gate_proj"].T, normed @ layer["mlp.up_proj"].T
        x = x + (gate / (1 + np.exp(-gate)) * up) @ layer["mlp.down_proj"].T
    return np.log(_softmax(_norm(x[-1], w["norm"]) @ w["embed_tokens"].T))


def _attention(x, layer, rotates):
    q, k, v = ((x @ layer[f"self_attn.{p}_proj"].T).reshape(len(x), -1, HEAD).swapaxes(0, 1) for p in "qkv")
    if rotates:
        q, k = _rotate(q), _rotate(k)
    k, v = (np.repeat(part, HEADS // KV_HEADS, axis=0) for part in (k, v))
    scores = np.where(np.tri(len(x)), q @ k.swapaxes(1, 2) / HEAD**0.5, -np.inf)
    return (_softmax(scores) @ v).swapaxes(0, 1).reshape(x.shape) @ layer["self_attn.o_proj"].T


def _rotate(x):
    angles = np.outer(np.arange(x.shape[1]), CONFIG["rope_theta"] ** (-np.arange(0, HEAD, 2) / HEAD))
    turned = (x[..., : HEAD // 2] + 1j * x[..., HEAD // 2 :]) * np.exp(1j * angles)
    return np.concatenate([turned.real, turned.imag], axis=-1)


def _norm(x, scale):
    return x / np.sqrt((x**2).mean(-1, keepdims=True) + CONFIG["rms_norm_eps"]) * scale


def _softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
