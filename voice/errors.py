"""Limits, and what a person is told when voice fails."""

MAX_MEGABYTES = 25
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_MINUTES = 5
PATIENCE_SECONDS = 600

# What is wrong with the recording or the text itself. Any other failure is for the owner to mend.
REFUSALS = {
    "no_speech": ("No speech was heard in the recording.", "录音里没有听到说话声。"),
    "not_audio": (
        "That is not audio that Jarvis can read. Use WAV, MP3, M4A, Ogg, WebM, FLAC or AMR.",
        "无法读取这段音频。请使用 WAV、MP3、M4A、Ogg、WebM、FLAC 或 AMR。",
    ),
    "too_large": (f"A recording may have {MAX_MEGABYTES} MiB.", f"录音不能超过 {MAX_MEGABYTES} MiB。"),
    "too_long": (f"A recording may last {MAX_MINUTES} minutes.", f"录音不能超过 {MAX_MINUTES} 分钟。"),
    "nothing_to_say": ("There are no words to read out.", "没有可以朗读的文字。"),
    "no_voice": (
        "No voice for that language is installed. Add one to JARVIS_SPEECH_VOICE, and run `jarvis setup --voice`.",
        "没有安装这种语言的语音。请在 JARVIS_SPEECH_VOICE 中添加，再运行 `jarvis setup --voice`。",
    ),
}


class VoiceError(Exception):
    """One line for the person who spoke."""

    def __init__(self, message: str, code: str = "unavailable") -> None:
        super().__init__(message)
        self.code = code

    def worded(self, language: str) -> "VoiceError":
        return refusal(self.code, language) if self.code in REFUSALS else self


def refusal(code: str, language: str = "en") -> VoiceError:
    english, chinese = REFUSALS[code]
    return VoiceError(chinese if language.lower().startswith("zh") else english, code)
