import re

from jarvis_project.errors import Refused
from jarvis_project.secrets import redact

HAN = "\u3400-\u9fff"
KANA = "\u3040-\u30ff"


def is_chinese(text: str) -> bool:
    """By its opening. A Chinese request may well name English files, and an English one quote a Chinese word."""
    opening = text[:300]
    characters, words = re.findall(f"[{HAN}]", opening), re.findall(r"[A-Za-z][\w./-]*", opening, re.ASCII)
    return len(characters) > len(words) and not re.search(f"[{KANA}]", opening)


def storable(text: str, name: str, longest: int) -> str:
    """What someone wrote, checked and with secrets masked."""
    text = redact(text).strip()
    if not text:
        raise Refused(f"The {name} is empty: write something.")
    if len(text) > longest:
        raise Refused(f"The {name} has {len(text):,} characters: shorten it to {longest:,}.")
    return text
