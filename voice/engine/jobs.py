"""The two things that the voice process does, and who does them."""

from collections.abc import Callable

from faster_whisper.vad import VadOptions, get_speech_timestamps

from jarvis_project import config
from voice.engine import audio, models, provider, script, voices, whisper
from voice.errors import MAX_MINUTES, refusal
from voice.link import Pay

SHORTEST_WORD_MS = 150


def transcribe(recording: bytes, local_only: bool, pay: Pay) -> bytes:
    sound = audio.decode(recording, audio.HEARING_RATE, MAX_MINUTES * 60)
    # Whisper makes up words for silence and noise, so it is given only the stretches that hold speech.
    spans = get_speech_timestamps(sound, VadOptions(min_speech_duration_ms=SHORTEST_WORD_MS)) if len(sound) else []
    if not spans:
        raise refusal("no_speech")
    speech = audio.join(sound[span["start"] : span["end"]] for span in spans)
    hosted = _provider(config.current().transcription_model, local_only)
    heard = (provider.transcribe(hosted, speech, pay) if hosted else whisper.transcribe(speech)).strip()
    if not any(map(str.isalnum, heard)):
        raise refusal("no_speech")
    return heard.encode()


def speak(markdown: bytes, local_only: bool, format: str, pay: Pay) -> bytes:
    words = script.of(markdown.decode())
    if not words:
        raise refusal("nothing_to_say")
    hosted = _provider(config.current().speech_model, local_only)
    sound = provider.speak(hosted, words, pay) if hosted else voices.speak(words)
    return audio.encode(sound, audio.SPEAKING_RATE, format)


def _provider(name: str, local_only: bool) -> str:
    """With no chat model but the local one, every conversation is kept to this machine, from its first word."""
    settings = config.current()
    local_only |= {settings.model, *settings.fallback_models} == {config.LOCAL_MODEL}
    return name if models.is_hosted(name) and not local_only else ""


JOBS: dict[str, Callable[..., bytes]] = {"transcribe": transcribe, "speak": speak}
