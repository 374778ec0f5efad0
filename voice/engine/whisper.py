"""Speech to text on this machine."""

import threading
from functools import lru_cache
from pathlib import Path

import psutil
from faster_whisper import WhisperModel

from voice import VoiceError
from voice.engine import models, script
from voice.engine.audio import Sound

SIMPLIFIED = "以下是普通话的句子，使用简体中文。"  # unprompted, Whisper often writes Mandarin in traditional characters
# Sampling at a higher temperature, and reading on from its own words, are where Whisper's inventions grow.
SOBER = {"temperature": 0, "condition_on_previous_text": False}

_turn = threading.Lock()


def transcribe(speech: Sound) -> str:
    folder = models.whisper().path
    if not folder.exists():
        raise models.not_installed("model that recognises speech", "transcription_model")
    with _turn:
        model = _load(folder)
        # With `multilingual`, the language is found from the same pass of the encoder as the words, in half the time.
        segments = model.transcribe(speech, language="en", multilingual=True, **SOBER)[0]
        first = next((segment.text for segment in segments), "")
        if script.sounds_chinese(first):
            first, segments = "", model.transcribe(speech, language="zh", hotwords=SIMPLIFIED, **SOBER)[0]
        return first + "".join(segment.text for segment in segments)


@lru_cache(1)
def _load(folder: Path) -> WhisperModel:
    # Without a tokenizer in the folder, the library would download one.
    if not all((folder / name).is_file() for name in ("model.bin", "tokenizer.json")):
        raise VoiceError(f"{folder} must hold Whisper in CTranslate2's format, with model.bin and tokenizer.json.")
    return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=min(psutil.cpu_count(False) or 1, 8))
