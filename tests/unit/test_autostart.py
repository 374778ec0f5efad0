import json
import plistlib
import sys

import pytest

from jarvis_project import config
from operations.service import autostart


@pytest.fixture
def asked(configure, tmp_path, monkeypatch):
    """What the service manager was asked. It is a stand-in, so nothing is enabled."""
    calls = []
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("JARVIS_HOME", str(tmp_path / '100% "my" home'))
    monkeypatch.setattr(autostart, "_complaint", lambda command: calls.append(command[2]) or "")
    configure(api_key="a-canary-key")
    return calls


def test_the_unit_names_the_home_and_holds_no_key(asked, monkeypatch, tmp_path):
    monkeypatch.setattr(autostart, "manager", autostart.Systemd)
    file, saved = autostart.write(), config.home() / "secrets/service.json"
    unit = file.read_text()
    assert file.parent == tmp_path / ".config/systemd/user" and "canary" not in unit
    assert '100%% \\"my\\" home"\n' in unit and '"start" "--foreground"' in unit
    assert json.loads(saved.read_text())["JARVIS_API_KEY"] == "a-canary-key" and saved.stat().st_mode & 0o077 == 0

    assert (autostart.enable(), autostart.remove(), autostart.remove()) == ("", file, None)
    assert asked == ["disable", "enable", "restart", "disable"] and not (file.exists() or saved.exists())


def test_the_launch_agent_is_a_plist_that_restarts_only_after_a_failure(asked, monkeypatch):
    monkeypatch.setattr(autostart, "manager", autostart.Launchd)
    file = autostart.write()
    agent = plistlib.loads(file.read_bytes())
    assert (agent["Label"], agent["ProgramArguments"][0]) == (file.stem, sys.executable)
    assert agent["EnvironmentVariables"] == {"JARVIS_HOME": str(config.home())}
    assert agent["KeepAlive"] == {"SuccessfulExit": False}
