"""Real audio, the real detector of speech, and real LiteLLM against a stand-in provider."""

import json
import sys
from functools import partial
from io import BytesIO

import av
import numpy as np
import pytest

from tests.support.speech import REQUEST, recoded, said, samples, seconds, wav
from voice import VoiceError, link
from voice.engine import jobs, server

FORMATS = {
    "wav, 24 bits": ("wav", "pcm_s24le", 96_000, "stereo"),
    "wav from a telephone": ("wav", "pcm_mulaw", 8000, "mono"),
    "mp3": ("mp3", "libmp3lame", 44_100, "stereo"),
    "m4a": ("ipod", "aac", 44_100, "stereo"),
    "voice note": ("ogg", "libopus", 48_000, "mono"),
    "Chromium": ("webm", "libopus", 48_000, "stereo", {"live": "1"}),
    "Safari": ("mp4", "aac", 48_000, "mono", {"movflags": "frag_keyframe+empty_moov"}),
    "flac": ("flac", "flac", 48_000, "5.1"),
}
TIME = np.arange(48_000) / 16_000
NOT_SPEECH = {
    "nothing": [0],
    "silence": TIME * 0,
    "hiss": np.random.default_rng(1).normal(0, 0.2, len(TIME)),
    "hum": np.sin(TIME * 2 * np.pi * 100) / 2,
}
transcribe, speak = (partial(job, pay=lambda *bill: None) for job in (jobs.transcribe, jobs.speak))


def failure(job, *arguments):
    with pytest.raises(VoiceError) as raised:
        job(*arguments)
    return raised.value


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_sound(kind):
    def loudness(file):
        return np.abs(samples(file)[:40_000]).reshape(20, -1).mean(axis=1)

    file = recoded(said(), *FORMATS[kind])
    assert seconds(file) == pytest.approx(seconds(said()), abs=0.1)
    assert np.corrcoef(loudness(file), loudness(said()))[0, 1] > 0.9


def test_amr_is_read():
    frame_of_20_ms = b"\x3c" + bytes(31)
    assert seconds(b"#!AMR\n" + frame_of_20_ms * 50) == pytest.approx(1, abs=0.05)


def test_a_playlist_is_not_followed(provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(said())
    hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{tmp_path}/private.wav\n#EXT-X-ENDLIST\n"
    for playlist in (hls, "ffconcat version 1.0\nfile private.wav\n"):
        assert failure(transcribe, playlist.encode(), False).code == "not_audio"


@pytest.mark.parametrize("content", [b"", b"Just some notes.", b"RIFF\0\0\0\0WAVE"])
def test_what_is_not_audio_is_refused(content):
    assert failure(transcribe, content, False).code == "not_audio"


def test_a_long_recording_is_refused(provider):
    assert failure(transcribe, wav(np.zeros(301 * 8000), 8000), False).code == "too_long"


@pytest.mark.parametrize("kind", NOT_SPEECH)
def test_no_model_is_asked_about_a_recording_without_speech(provider, kind):
    assert failure(transcribe, wav(NOT_SPEECH[kind]), False).code == "no_speech"
    assert provider.requests == []


def test_a_provider_hears_the_speech_without_the_silence_around_it(provider):
    quiet = np.zeros(160_000)
    assert transcribe(wav([*quiet, *samples(said()), *quiet]), False).decode() == REQUEST
    [request] = provider.requests
    assert request.key == f"Bearer {provider.KEY}" and b"whisper-1" in request.body
    assert seconds(request.body[request.body.index(b"RIFF") :]) == pytest.approx(seconds(said()), abs=1)


@pytest.mark.parametrize(("format", "codec"), [("ogg", "opus"), ("mp3", "mp3"), ("wav", "pcm_s16le")])
def test_a_provider_reads_plain_words_and_its_audio_comes_in_the_format_asked_for(provider, format, codec):
    file = speak(b"It is **done**", False, format)
    assert provider.spoken == [{"model": "tts-1", "voice": "alloy", "input": "It is done."}]
    with av.open(BytesIO(file)) as container:
        assert (container.format.name, container.streams.audio[0].codec.canonical_name) == (format, codec)
    assert seconds(file) == pytest.approx(seconds(said()), abs=0.15)


def test_a_passing_failure_is_retried_and_a_lasting_one_is_explained_without_the_key(provider):
    refusal = json.dumps({"error": {"message": f"Incorrect API key: {provider.KEY}"}}).encode()
    provider.replies = [(503, "application/json", b"{}"), (401, "application/json", refusal)]
    message = str(failure(transcribe, said(), False))
    assert "HTTP 401" in message and '[models."openai/whisper-1"]' in message and provider.KEY not in message
    provider.replies = [(200, "text/html", b"<p>Sign in</p>")]
    assert "did not answer with audio" in str(failure(speak, b"Hello", False, "ogg"))


def test_openais_key_is_not_lent_to_another_server(provider, configure, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    configure(provider.settings(key=""))
    transcribe(said(), False)
    speak(b"Hello", False, "wav")
    assert [request.key for request in provider.requests] == ["Bearer none"] * 2


@pytest.mark.parametrize("why", ["asked", "the chat model is local", "no provider was chosen for voice"])
def test_nothing_goes_to_a_provider_and_nothing_is_downloaded(provider, configure, tmp_path, why):
    if why == "the chat model is local":
        configure(provider.settings(), model="local")
    elif why != "asked":
        configure(model="openai/chat", api_base=provider.url)
    for error in failure(transcribe, said(), why == "asked"), failure(speak, b"Hi", why == "asked", "ogg"):
        assert str(error).endswith("jarvis setup --voice")
    assert provider.requests == [] and not (tmp_path / "cache").exists()


def test_a_missing_extra_gives_the_command_that_installs_it(configure, monkeypatch):
    monkeypatch.delitem(sys.modules, "voice.engine.jobs")
    monkeypatch.setitem(sys.modules, "faster_whisper.vad", None)
    error = link.read_header(BytesIO(server._reply(b"", "transcribe")))["error"]
    assert "pip install" in error and "piper-tts" in error
