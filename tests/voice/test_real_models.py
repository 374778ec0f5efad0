"""Whisper and Piper themselves. The first run downloads 215 MB."""

import difflib

import pytest

from tests.support.chat.telegram import StandIn
from tests.support.scripted import ScriptedModel, say
from tests.support.service import Service, until
from tests.support.speech import REQUEST, recoded, said, words

pytestmark = pytest.mark.real_model

ANSWER = "# Your day\n\n- Call the **bank** in the morning\n- Buy `milk` and bread on the way home"


@pytest.fixture(scope="module")
def jarvis():
    settings = {"transcription_model": "local/openai/whisper-tiny", "speech_voice": "en_US-ljspeech-medium"}
    with ScriptedModel(lambda ask: say(ANSWER)) as model, Service(model.url, **settings) as service:
        service.cli("setup", "--voice")
        yield service


def likeness(heard, meant):
    return difflib.SequenceMatcher(None, words(heard), words(meant)).ratio()


def test_a_voice_note_is_understood_and_the_spoken_answer_can_be_understood_in_turn(jarvis):
    (jarvis.folder / "note.ogg").write_bytes(recoded(said(), "ogg", "libopus", 48_000, "mono"))
    run = jarvis.json("ask", "--audio", "note.ogg", "--save-audio", "answer.ogg")
    assert likeness(run["goal"], REQUEST) > 0.8
    assert likeness(jarvis.json("ask", "--audio", "answer.ogg")["goal"], ANSWER) > 0.8


def test_an_english_voice_refuses_chinese_and_leaves_out_a_word_of_it(jarvis):
    refused = jarvis.http.post("/api/voice/speech", json={"text": "明天上午九点开会。"})
    assert refused.json()["error"]["code"] == "no_voice"
    mixed = jarvis.http.post("/api/voice/speech", json={"text": "The word 你好 is how people greet each other."})
    heard = jarvis.http.post("/api/voice/transcriptions", content=mixed.content).json()["text"]
    assert likeness(heard, "The word is how people greet each other. The written answer has more.") > 0.8


def test_a_voice_note_on_a_channel_is_answered_in_text_and_aloud(jarvis):
    with StandIn() as telegram:
        jarvis.post("/api/channels", service="telegram", settings=telegram.settings)
        telegram.say("42", "Hello")
        jarvis.post("/api/contacts", code=until(lambda: telegram.heard("42"))[0].split()[-1])
        telegram.speak("42", recoded(said(), "ogg", "libopus", 48_000, "mono"))
        [answer] = until(lambda: telegram.voices["42"], 120)
    assert likeness(jarvis.rows("/api/runs")[0]["goal"], REQUEST) > 0.8 and telegram.heard("42")[-1].startswith(ANSWER)
    assert likeness(jarvis.http.post("/api/voice/transcriptions", content=answer).json()["text"], ANSWER) > 0.8
