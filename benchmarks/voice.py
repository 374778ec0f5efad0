"""`python -m benchmarks.voice`: the local voice models that the settings name, in a scratch home. Needs espeak-ng."""

import os
import statistics
import tempfile
import time
from typing import Any

from processes import registry
from tests.support.speech import said, seconds, words
from voice import VoiceError, link

ENGLISH = [
    "Please remind me to call the bank tomorrow morning.",
    "Add milk and bread to my shopping list.",
    "Compare the notes in this folder and write a short summary.",
    "What did we decide about the kitchen last week?",
]
CHINESE = ["请提醒我明天早上给银行打电话。", "把牛奶和面包加到购物清单里。", "今天北京的天气怎么样？"]


def errors(heard: list[str], meant: list[str]) -> int:
    """The edit distance."""
    row = list(range(len(heard) + 1))
    for done, word in enumerate(meant, 1):
        above, row = row, [done]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def timed(content: bytes, **request: Any) -> tuple[bytes, float]:
    began = time.perf_counter()
    return link.ask(request | {"local_only": True}, content, lambda *bill: None), time.perf_counter() - began


def hear(label: str, recordings: dict[str, bytes]) -> None:
    wrong, times = 0, []
    for text, recording in recordings.items():
        try:
            heard, took = timed(recording, job="transcribe")
            times.append(took)
        except VoiceError:
            heard = b""
        wrong += errors(words(heard.decode()), words(text))
    total = sum(len(words(text)) for text in recordings)
    memory = registry.running()[link.ENGINE.name].memory_info().rss / 2**20
    print(f"{label}: {wrong} errors in {total}, median {statistics.median(times or [0]):.1f} s, {memory:.0f} MiB")


def read(label: str, text: str) -> bytes:
    sound, took = timed(text.encode(), job="speak", format="ogg")
    print(f"{label}: {seconds(sound):.0f} s of speech in {took:.1f} s")
    return sound


def main() -> None:
    hear("From cold", {ENGLISH[0]: said(ENGLISH[0])})
    hear("English, espeak-ng", {text: said(text) for text in ENGLISH})
    hear("Chinese, espeak-ng", {text: said(text, "cmn-latn-pinyin") for text in CHINESE})
    hear("English, Piper", {text: read("A sentence", text) for text in ENGLISH})
    paragraph = " ".join(ENGLISH * 4)
    hear("A paragraph, Piper", {paragraph: read("A paragraph", paragraph)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["JARVIS_HOME"] = home
        try:
            main()
        finally:
            process = link.ENGINE.process()
            if process:
                process.terminate()
