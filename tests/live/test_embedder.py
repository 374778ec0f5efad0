"""The embedder as a process, with a tiny model in which synonyms share a token."""

import json

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.support.service import Service, until

WIDTH = 16


def write_model(folder):
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "cat": 1, "pet": 2, "bicycle": 3, "transport": 4}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 0, "num_attention_heads": 1}
    (folder / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 1e-12}))
    tensors = {
        "word_embeddings.weight": np.eye(WIDTH)[[0, 1, 1, 2, 2]],
        "position_embeddings.weight": np.zeros((128, WIDTH)),
        "token_type_embeddings.weight": np.zeros((1, WIDTH)),
        "LayerNorm.weight": np.ones(WIDTH),
        "LayerNorm.bias": np.zeros(WIDTH),
    }
    header, data = {}, b""
    for name, tensor in tensors.items():
        start, data = len(data), data + tensor.astype("<f4").tobytes()
        header[f"embeddings.{name}"] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    head = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + data)


def test_recall_is_by_words_until_the_model_is_there_and_then_by_meaning(tmp_path):
    with Service(embedding_model=tmp_path) as service:
        failure = service.home / "run/embedder.failure"

        def found(query):
            return [row["text"] for row in service.rows(f"/api/memories?q={query}")]

        service.cli("memory", "add", "My cat sleeps")
        until(lambda: "Cannot use" in failure.read_text() and not service.pids("embedder"))
        assert (found("cats"), found("pet")) == (["My cat sleeps"], [])

        write_model(tmp_path)
        failure.unlink()  # as if its ten minutes were up
        service.post("/api/memories", text="My bicycle rusts")
        assert (found("pet"), found("transport")) == (["My cat sleeps"], ["My bicycle rusts"])
        assert len(service.pids("embedder")) == 1
