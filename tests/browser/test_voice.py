"""The console and the command line through every process, with Chromium's microphone playing a file."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import OFFLINE
from tests.support import speech
from tests.support.scripted import say


@pytest.fixture(scope="module")
def chromium(chromium, tmp_path_factory):
    microphone = tmp_path_factory.mktemp("microphone") / "request.wav"
    microphone.write_bytes(speech.recoded(speech.said(), "wav", "pcm_s16le", 48_000, "mono"))
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream", "--mute-audio"]
    arguments = [*OFFLINE, *fake, f"--use-file-for-fake-audio-capture={microphone}"]
    with chromium.browser_type.launch(executable_path=shutil.which("chromium"), args=arguments) as browser:
        yield browser


@pytest.fixture
def provider(jarvis):
    with speech.provider() as provider:
        (jarvis.home / "config.toml").write_text(provider.settings())
        jarvis.cast(say("It is **noted**."))
        yield provider
        (jarvis.home / "config.toml").unlink()


def dictate(page):
    microphone = page.get_by_role("button", name="Speak")
    microphone.click()
    expect(page.get_by_text("Listening…")).to_be_visible()
    page.wait_for_timeout(1500)
    microphone.click()


def test_what_is_said_is_shown_and_answered_aloud(page, provider):
    dictate(page)
    expect(page.locator(".said")).to_have_text(speech.REQUEST)
    listen = page.get_by_role("button", name="Listen")
    expect(listen).to_have_attribute("data-state", "on")
    assert [asked["input"] for asked in provider.spoken] == ["It is noted."]
    page.keyboard.press("Escape")
    expect(listen).to_have_attribute("aria-pressed", "false")

    box = page.get_by_role("textbox", name="Message", exact=True)
    box.fill("A typed one")
    box.press("Enter")
    expect(listen).to_have_count(2)
    box.fill("Also:")
    dictate(page)
    expect(box).to_have_value(f"Also: {speech.REQUEST}")
    assert len(provider.spoken) == 1 and page.locator(".said").count() == 2


def test_a_recording_that_is_given_up_goes_nowhere_and_an_empty_one_says_so(page, provider):
    page.excused, provider.hears = ("status of 400",), ""
    page.get_by_role("button", name="Speak").click()
    expect(page.get_by_text("Listening…")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Speak", pressed=False)).to_be_visible()
    dictate(page)
    expect(page.get_by_text("No speech was heard. Check the microphone")).to_be_visible()
    assert len(provider.requests) == 1


def test_the_command_line_sends_a_large_recording_and_saves_and_plays_the_answer(jarvis, provider, monkeypatch):
    recording = speech.recoded(speech.said(), "wav", "pcm_s32le", 96_000, "5.1")
    assert len(recording) > 4 * 2**20
    (jarvis.folder / "note.wav").write_bytes(recording)
    (player := jarvis.folder / "afplay").write_text('#!/bin/sh\ncp "$1" played.wav\n')
    player.chmod(0o755)
    monkeypatch.setitem(jarvis.env, "PATH", f"{jarvis.folder}:{jarvis.env['PATH']}")
    done = jarvis.cli("ask", "--audio", "note.wav", "--save-audio", "answer.mp3", "--speak")
    assert f"Heard: {speech.REQUEST}" in done.stderr and "noted" in done.stdout
    assert all(speech.seconds((jarvis.folder / name).read_bytes()) > 2 for name in ("answer.mp3", "played.wav"))
    assert "overwrite" in jarvis.cli("ask", "--audio", "note.wav", "--save-audio", "note.wav", check=False).stderr
    assert (
        jarvis.http.post("/api/voice/transcriptions", content=recording, headers={"Authorization": ""}).status_code
        == 413
    )
