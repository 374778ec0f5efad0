"""Downloading the local models. Nothing else in this package reaches a hub."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from gateway.local import hub
from gateway.local.model import LocalModelError, cache_folder
from voice import VoiceError
from voice.engine import convert, models
from voice.engine.models import Model


def install() -> None:
    """A voice that cannot be had is reported, and does not hold up the others."""
    whisper, voices = models.whisper(), models.voices()
    cache_folder().mkdir(parents=True, exist_ok=True)
    _ensure(whisper, _build_whisper)
    for voice in voices:
        try:
            _ensure(voice, _build_voice)
        except LocalModelError as error:
            print(f"{voice.name} is not installed, so its language is not spoken. {error}", file=sys.stderr)
    if not any(voice.path.exists() for voice in voices):
        raise VoiceError("Speech can be recognised, but no voice could be installed.")


def _ensure(model: Model, build: Callable[[Model, Path], Path]) -> None:
    if model.source:
        with FileLock(f"{model.path}.lock"):
            if not model.path.exists():
                staging = Path(f"{model.path}.partial")
                staging.mkdir(exist_ok=True)
                build(model, staging).replace(model.path)
                shutil.rmtree(staging)
    print(f"{model.name} is ready.", file=sys.stderr)


def _build_whisper(model: Model, staging: Path) -> Path:
    files = hub.files_named(model.source, convert.FILES, "JARVIS_TRANSCRIPTION_MODEL")
    draft, fetched = staging / "draft", {}
    draft.mkdir(exist_ok=True)
    try:
        for file in files:
            fetched[file.name] = hub.fetch(file, staging)
            convert.read_config(fetched["config.json"])  # refuses another kind of model before its weights come
        convert.convert(fetched, draft)
    except (ValueError, LookupError) as error:
        raise VoiceError(f"Cannot convert {model.name}: {error}. Check JARVIS_TRANSCRIPTION_MODEL.") from None
    return draft


def _build_voice(model: Model, staging: Path) -> Path:
    names = [f"{model.source}.json", model.source]
    settings, weights = hub.files_named(models.VOICE_REPOSITORY, names, "JARVIS_SPEECH_VOICE")
    shutil.copyfile(hub.fetch(settings, staging), f"{model.path}.json")
    return shutil.copyfile(hub.fetch(weights, staging), staging / "draft")
