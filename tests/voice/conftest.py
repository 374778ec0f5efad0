import pytest

from tests.support import speech


@pytest.fixture
def provider(configure, monkeypatch, tmp_path):
    """Chosen in the settings, on a machine with no local model."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with speech.provider() as provider:
        configure(provider.settings())
        yield provider
