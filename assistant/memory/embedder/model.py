"""A BERT sentence encoder, from the hub or from a folder. It is small enough for NumPy, so it needs no runtime."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

FILES = ("config.json", "tokenizer.json", "model.safetensors")
MOST_TOKENS = 128
_TYPES = {"F32": "<f4", "F16": "<f2"}

Floats = NDArray[np.float32]


def at_hand(name: str) -> list[Path] | None:
    """The paths of its files, if they need no download."""
    folder = Path(name).expanduser()
    if folder.is_absolute():
        return [folder / file for file in FILES]
    from huggingface_hub import try_to_load_from_cache

    cached = [Path(path) for file in FILES if isinstance(path := try_to_load_from_cache(name, file), str)]
    return cached if len(cached) == len(FILES) else None


def download(name: str) -> list[Path]:
    from huggingface_hub import hf_hub_download

    _settings(Path(hf_hub_download(name, FILES[0])))  # refuses an unsupported model before its weights are downloaded
    return [Path(hf_hub_download(name, file)) for file in FILES]


def _settings(path: Path) -> tuple[int, int, float]:
    config = json.loads(path.read_text(encoding="utf-8"))
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("it is not a BERT model.")
    return config["num_hidden_layers"], config["num_attention_heads"], config["layer_norm_eps"]


def _tensors(path: Path) -> dict[str, Floats]:
    """Mapped, not read: most of a multilingual model is its vocabulary, of which one person uses little."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        name: data[start:][slice(*facts["data_offsets"])].view(_TYPES[facts["dtype"]]).reshape(facts["shape"])
        for name, facts in json.loads(data[8:start].tobytes()).items()
        if facts.get("dtype") in _TYPES
    }


class Encoder:
    def __init__(self, name: str, config: Path, tokenizer: Path, weights: Path) -> None:
        self.layers, self.heads, self.epsilon = _settings(config)
        self.tensors = {
            name: tensor if "word_embeddings" in name else np.require(tensor, np.float32, "A")
            for name, tensor in _tensors(weights).items()
        }
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.enable_truncation(MOST_TOKENS)
        self.tokenizer.no_padding()
        self.is_told_the_kind = "e5" in Path(name).name.lower().split("-")  # the E5 family is trained so

    def __call__(self, text: str, kind: str) -> Floats:
        """The unit vector of a "query" or a "passage": the mean of its tokens' states."""
        ids = self.tokenizer.encode(f"{kind}: {text}" if self.is_told_the_kind else text).ids
        word, position, segment = (
            self.tensors[f"embeddings.{table}_embeddings.weight"] for table in ("word", "position", "token_type")
        )
        states = self._normed("embeddings", word[ids] + position[: len(ids)] + segment[0])
        for layer in range(self.layers):
            states = self._layer(f"encoder.layer.{layer}", states)
        mean = states.mean(axis=0)
        return mean / np.linalg.norm(mean)

    def _layer(self, name: str, states: Floats) -> Floats:
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", states).reshape(len(states), self.heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5
        odds = np.exp(scores - scores.max(axis=2, keepdims=True))
        heard = (odds / odds.sum(axis=2, keepdims=True) @ value).swapaxes(0, 1).reshape(states.shape)
        attention = f"{name}.attention.output"
        states = self._normed(attention, states + self._linear(f"{attention}.dense", heard))
        wide = self._linear(f"{name}.intermediate.dense", states)
        wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
        return self._normed(f"{name}.output", states + self._linear(f"{name}.output.dense", wide))

    def _linear(self, name: str, states: Floats) -> Floats:
        return (self.tensors[f"{name}.weight"] @ states.T).T + self.tensors[f"{name}.bias"]

    def _normed(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + self.epsilon)
        return scaled * self.tensors[f"{name}.LayerNorm.weight"] + self.tensors[f"{name}.LayerNorm.bias"]
