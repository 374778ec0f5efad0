"""Speech to text and back. Both calls block, and can be made from any process of a running Jarvis."""

from django.contrib.auth.models import User


class VoiceError(Exception):
    """One line for the person who spoke."""


def transcribe(user: User, audio: bytes, *, local_only: bool = False) -> str:
    raise NotImplementedError


def speak(user: User, text: str, *, local_only: bool = False) -> bytes:
    """Ogg Opus."""
    raise NotImplementedError
