"""Whisper as its makers publish it, to CTranslate2's format in 8 bits. CTranslate2's own converter needs torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from gateway.local.safetensors import tensors_in

COPIED = ["tokenizer.json", "preprocessor_config.json"]
FILES = ["config.json", "generation_config.json", *COPIED, "model.safetensors"]


def read_config(path: Path) -> dict[str, Any]:
    config = json.loads(path.read_text(encoding="utf-8"))
    if config.get("model_type") != "whisper":
        raise ValueError("it is not a Whisper model")
    return config


def convert(files: dict[str, Path], folder: Path) -> None:
    config = read_config(files["config.json"])
    sizes = (config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec = WhisperSpec(*sizes)
    Weights(files["model.safetensors"]).fill(spec)
    spec.register_vocabulary(_vocabulary(files["tokenizer.json"], config["vocab_size"]))
    generation = json.loads(files["generation_config.json"].read_text(encoding="utf-8"))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    for name in COPIED:
        shutil.copyfile(files[name], folder / name)


def _vocabulary(path: Path, size: int) -> list[str]:
    """Some tokenizers leave out the timestamps, which come last, one for each 20 ms."""
    ids = Tokenizer.from_file(str(path)).get_vocab()
    return sorted(ids, key=ids.__getitem__) + [f"<|{step / 50:.2f}|>" for step in range(size - len(ids))]


class Weights:
    def __init__(self, path: Path) -> None:
        self.tensors = {tensor.name.removeprefix("model."): tensor for tensor in tensors_in(path)}

    def __getitem__(self, name: str) -> np.ndarray:
        return self.tensors[name].rows(0, self.tensors[name].shape[0])

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = self["decoder.embed_tokens.weight"]
        for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            half.position_encodings.encodings = self[f"{name}.embed_positions.weight"]
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(half.layer):
                self._layer(layer, f"{name}.layers.{number}")

    def _layer(self, layer: Any, name: str) -> None:
        self._attention(layer.self_attention, f"{name}.self_attn", ["q k v", "out"])
        if name.startswith("decoder"):
            self._attention(layer.attention, f"{name}.encoder_attn", ["q", "k v", "out"])
        self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        self._linear(layer.ffn.linear_0, f"{name}.fc1")
        self._linear(layer.ffn.linear_1, f"{name}.fc2")

    def _attention(self, attention: Any, name: str, groups: list[str]) -> None:
        """The projections of a group are stacked into one matrix."""
        self._norm(attention.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(attention.linear, groups, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group.split()))

    def _linear(self, linear: Any, *names: str) -> None:
        linear.weight = np.concatenate([self[f"{name}.weight"] for name in names])
        linear.bias = np.concatenate([self._bias(name) for name in names])

    def _bias(self, name: str) -> np.ndarray:
        if name.endswith("k_proj"):  # which has none
            return np.zeros(self.tensors[f"{name}.weight"].shape[0], np.float32)
        return self[f"{name}.bias"]

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self[f"{name}.weight"], self[f"{name}.bias"]
