"""Speech to text and back at a provider, through LiteLLM."""

from collections.abc import Callable
from typing import Any

from gateway import models, transport
from gateway.failures import Failure
from jarvis_project import config
from voice import VoiceError
from voice.engine import audio, bills
from voice.engine.audio import Sound
from voice.link import Pay

VOICE = "alloy"
LONGEST_SECONDS = 600
PATIENCE = {"timeout": 120, "max_retries": 2}


def transcribe(name: str, speech: Sound, pay: Pay) -> str:
    """The audio is sent as WAV, which every provider takes, and which has none of the recording's tags."""
    pay(*bills.for_hearing(_model(name), len(speech) / audio.HEARING_RATE))
    file = "speech.wav", audio.encode(speech, audio.HEARING_RATE, "wav"), "audio/wav"
    return _call(transport.load_litellm().transcription, name, file=file).text or ""


def speak(name: str, words: str, pay: Pay) -> Sound:
    pay(*bills.for_speaking(_model(name), words))
    reply = _call(transport.load_litellm().speech, name, input=words, voice=config.current().speech_voice or VOICE)
    try:
        sound = audio.decode(reply.content, audio.SPEAKING_RATE, LONGEST_SECONDS)
        if len(sound):
            return sound
    except VoiceError:
        pass
    raise VoiceError(f"{name} did not answer with audio. Check JARVIS_SPEECH_MODEL.")


def _model(name: str) -> models.Model:
    return models.build(name, config.current().settings_for(name))


def _call(function: Callable[..., Any], name: str, **arguments: Any) -> Any:
    model = _model(name)
    # Given no key, LiteLLM would send OPENAI_API_KEY to whichever server this is.
    key = model.api_key or (transport.NO_KEY if model.api_base else None)
    try:
        return function(model=name, api_base=model.api_base or None, api_key=key, **arguments, **PATIENCE)
    except Exception as error:
        advice = f'Check its name, and its key and address under [models."{name}"] in config.toml.'
        failure = Failure.of(error)
        raise VoiceError(
            f"{failure.cause(name, model.api_key)} {'Try again.' if failure.is_transient else advice}"
        ) from None
