"""A Hugging Face byte-level BPE tokenizer, written as GGUF metadata."""

import json
from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType

_LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp does not read the rules that split text into words. It knows them by name.
_SPLITTERS = {(_LLAMA3_SPLIT, "ByteLevel"): "llama-bpe", ("Digits", "ByteLevel"): "smollm"}


def write_vocabulary(writer: GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(tokenizer))
    tokens, kinds = _tokens(tokenizer, size)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_eos_token_id(tokens.index(_text(settings["eos_token"])))
    if settings.get("bos_token"):
        writer.add_bos_token_id(tokens.index(_text(settings["bos_token"])))
    writer.add_add_bos_token(False)  # a chat template writes its own
    template = folder / "chat_template.jinja"
    writer.add_chat_template(template.read_text(encoding="utf-8") if template.exists() else settings["chat_template"])


def _splitter(tokenizer: dict[str, Any]) -> str:
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    rules = tuple(step.get("pattern", {}).get("Regex", step["type"]) for step in steps)
    if rules not in _SPLITTERS:
        raise ValueError("its tokenizer is not of the SmolLM or Llama 3 kind")
    return _SPLITTERS[rules]


def _tokens(tokenizer: dict[str, Any], size: int) -> tuple[list[str], list[TokenType]]:
    """One for each row of the embedding, which may be padded beyond the vocabulary."""
    tokens, kinds = [f"[PAD{number}]" for number in range(size)], [TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    return tokens, kinds


def _text(token: str | dict[str, str]) -> str:
    return token if isinstance(token, str) else token["content"]
