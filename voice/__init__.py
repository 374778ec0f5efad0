"""Voice. The command line and the voice process import this package, so only `speech` may need Django."""

from voice.errors import VoiceError

__all__ = ["FORMATS", "VoiceError"]

FORMATS = {"ogg": "audio/ogg", "mp3": "audio/mpeg", "wav": "audio/wav"}
