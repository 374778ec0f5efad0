"""Speech to text and back. Both calls block, and can be made from any process of a running Jarvis."""

from typing import TYPE_CHECKING, Any

from assistant.voice import link
from assistant.voice.errors import MAX_BYTES, REFUSALS, VoiceError, refusal

if TYPE_CHECKING:  # the command line and the voice process import this package, and load no Django
    from django.contrib.auth.models import User

__all__ = ["FORMATS", "VoiceError", "speak", "transcribe"]

FORMATS = {"ogg": "audio/ogg", "mp3": "audio/mpeg", "wav": "audio/wav"}


def transcribe(user: "User", audio: bytes, *, local_only: bool = False) -> str:
    """Never empty: a recording without speech is an error."""
    if len(audio) > MAX_BYTES:
        raise refusal("too_large", user.profile.language)
    return _ask(user, audio, job="transcribe", local_only=local_only).decode()


def speak(user: "User", text: str, *, local_only: bool = False, format: str = "ogg") -> bytes:
    """Markdown, read out. It is Ogg Opus unless another of FORMATS is named."""
    return _ask(user, text.encode(errors="ignore"), job="speak", local_only=local_only, format=format)


def _ask(user: "User", content: bytes, **request: Any) -> bytes:
    try:
        return link.ask(request, content)
    except VoiceError as error:
        raise refusal(error.code, user.profile.language) if error.code in REFUSALS else error from None
