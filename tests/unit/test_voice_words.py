import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice import VoiceError
from voice.engine import languages, models, script

MORE = script.MORE_IN_ENGLISH


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("# Plan\r\n\r\n- **Buy** milk\r\n- [x] call `Ann`", "Plan.\nBuy milk.\ncall Ann."),
        ("See [the page](https://a.test/x) or https://www.b.test/long?q=1.", "See the page or b.test."),
        ("| Flat | Rent |\n|---|--:|\n| A | $900 |", "Flat, Rent.\nA, $900."),
        ("Run this:\n```sh\nrm -rf *\n```\nThen wait.", f"Run this:\nThen wait.\n{MORE}"),
        ("Done 🎉👍🏽 at -5 °C; 2 * 3 is 6 in C#.", "Done at -5 °C; 2 * 3 is 6 in C#."),
        (f"Commit {'a1' * 20} has my_file<br>[[now]]", "Commit has my file now."),
        ("**注意：**明天开会\n\n    code", f"注意： 明天开会。\n{script.MORE_IN_CHINESE}"),
        ("见https://a.test/x，谢谢", "见a.test，谢谢。"),
        ("---\n🎉", ""),
    ],
)
def test_markdown_is_read_as_a_person_would(markdown, words):
    assert script.of(markdown) == words


@pytest.mark.parametrize(("sentence", "notice"), [("This is one. ", MORE), ("这是一句话。", script.MORE_IN_CHINESE)])
def test_a_long_answer_stops_at_a_sentence_and_says_so(sentence, notice):
    said, _, last = script.of(sentence * 100_000).rpartition("\n")
    assert last == notice and said.endswith(sentence.strip())
    assert 0.9 * script.MOST_LETTERS < script.length(said) <= script.MOST_LETTERS


@given(st.text())
def test_any_text_is_shared_out_among_voices_with_nothing_lost(text):
    words = script.of(text)
    assert "".join(part for _, part in languages.parts(words, ["en", "zh"])) == words


@pytest.mark.parametrize(
    ("words", "spoken", "read_in"),
    [
        ("Done.", "zh en", ["en"]),
        ("Lisbon, Porto, Faro.", "en", ["en"]),
        ("42.", "en zh", ["en"]),
        ("OK.", "en", ["en"]),
        ("我已把 report 放好了。", "en zh", ["zh", "en", "zh"]),
        ("明天开会。", "en", [None]),
        ("明日は会議です。", "en zh", [None]),
        ("Voici votre rappel pour demain matin.", "en zh", [None]),
        ("Voici votre rappel pour demain matin.", "en fr", ["fr"]),
        ("Привет, как дела?", "en", [None]),
        ("Привет, как дела?", "en ru", ["ru"]),
    ],
)
def test_a_voice_is_given_only_its_own_language(words, spoken, read_in):
    assert [language for language, _ in languages.parts(words, spoken.split())] == read_in


def test_the_settings_name_local_models_and_a_providers_names_are_not_taken_for_them(configure):
    configure(transcription_model="local/openai/whisper-base", speech_voice="de_DE-thorsten-high， en_GB-cori-high")
    assert models.whisper().source == "openai/whisper-base"
    assert models.voices()[1].source == "en/en_GB/cori/high/en_GB-cori-high.onnx"
    configure(transcription_model="openai/whisper-1", speech_model="openai/tts-1", speech_voice="nova")
    assert (models.whisper().source, models.voices()[0].name) == (models.WHISPER, "en_US-ljspeech-medium")
    configure(speech_model="local")
    with pytest.raises(VoiceError, match="JARVIS_SPEECH_VOICE has 'nova'"):
        models.voices()
