import pytest
from hypothesis import settings

from jarvis_project import config

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run tests/db on a scratch PostgreSQL server")
    parser.addoption("--chaos-runs", type=int, default=32, help="how many runs the chaos test submits")
    parser.addoption("--chaos-seed", type=int, default=1, help="the seed of its runs and its faults")


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Give this process an empty home. `configure(toml, model="openai/x")` writes its file and sets variables."""
    monkeypatch.setenv("JARVIS_HOME", str(tmp_path / "home"))

    def apply(toml="", **variables):
        (config.home_folder() / "config.toml").write_text(toml)
        for name, value in variables.items():
            monkeypatch.setenv(f"JARVIS_{name.upper()}", str(value))
        config.forget()

    yield apply
    config.forget()
