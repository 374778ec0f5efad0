"""Text to speech on this machine, with Piper."""

import json
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from piper import PiperVoice

from voice.engine import audio, languages, models, script
from voice.engine.audio import Sound
from voice.errors import refusal

MOST_SKIPPED = 0.25
PAUSE = np.zeros(audio.SPEAKING_RATE // 5, np.float32)

_turn = threading.Lock()


def speak(words: str) -> Sound:
    installed = _installed()
    if not installed:
        raise models.not_installed("voice", "speech_model")
    with _turn:
        parts = _speakable(words, list(installed))
        return audio.join(piece for language, text in parts for piece in _say(installed[language], text))


def _installed() -> dict[str, Path]:
    """The first voice of each language."""
    voices: dict[str, Path] = {}
    for path in (voice.path for voice in models.voices() if voice.path.is_file()):
        settings = json.loads(Path(f"{path}.json").read_text(encoding="utf-8"))
        voices.setdefault(settings.get("language", {}).get("family") or settings["espeak"]["voice"][:2], path)
    return voices


def _speakable(words: str, spoken: list[str]) -> list[tuple[str, str]]:
    """A few foreign words are left out, and the listener is told so."""
    parts = languages.parts(words, spoken)
    skipped = "".join(text for language, text in parts if not language)
    if skipped:
        if script.length(skipped) > MOST_SKIPPED * script.length(words):
            raise refusal("no_voice")
        parts = languages.parts(script.with_notice(words), spoken)
    return [(language, text) for language, text in parts if language]


def _say(voice: Path, text: str) -> Iterator[Sound]:
    for sentence in _load(voice).synthesize(text):
        yield audio.resample(sentence.audio_float_array, sentence.sample_rate, audio.SPEAKING_RATE)
        yield PAUSE


@lru_cache(4)
def _load(voice: Path) -> PiperVoice:
    return PiperVoice.load(voice)
