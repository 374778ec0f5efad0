"""Real Chromium, against the whole service and a scripted model."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.scripted import ScriptedModel
from tests.support.stage import Stage

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--no-proxy-server"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def chromium():
    """It lasts only for this package, since Playwright's event loop would stop Django's tests using the database."""
    program = shutil.which("chromium")
    assert program, "The browser tests need chromium on PATH: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="package")
def stage():
    with ScriptedModel() as model, Stage(model) as stage:
        yield stage


@pytest.fixture
def jarvis(stage, tmp_path):
    stage.folder = tmp_path
    stage.cast()
    return stage


@pytest.fixture
def visitor(chromium, jarvis):
    """A page that is not signed in. Any error in its console, a breach of the policy included, fails the test."""
    with chromium.new_context(base_url=jarvis.url, locale="en-GB") as context:
        page = context.new_page()
        page.errors, page.excused = [], ()
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
        assert [error for error in page.errors if not any(words in error for words in page.excused)] == []


@pytest.fixture
def page(visitor, jarvis):
    visitor.goto(jarvis.post("/api/sign-in-links")["url"])
    return visitor
