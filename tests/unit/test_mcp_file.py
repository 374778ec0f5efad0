import json

import pytest

from jarvis_project.errors import Refused
from orchestration import mcp_file
from tools.mcp_servers import launch

SERVERS = {"笔记": {"command": "npx", "args": ["-y", "a，b // c,]"]}, "far": {"url": "https://example.com/mcp"}}
CLEAN = json.dumps({"mcpServers": SERVERS}, indent=2, ensure_ascii=False)


@pytest.fixture
def read(configure):
    configure()

    def read(content):
        mcp_file.path().write_bytes(content if isinstance(content, bytes) else content.encode())
        return mcp_file.read()

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("gbk"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ' // a "note"\r', 3).replace('mcp"', 'mcp", /* last */'),
        CLEAN.replace('": ', '"：\u3000').replace(",\n", "，\n").replace('"npx"', "“npx”"),
        CLEAN[1:-1] + ",",
        CLEAN.replace("mcpServers", "servers"),
        json.dumps(SERVERS),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, saved):
    clean = read(CLEAN)
    assert read(saved) == clean and clean.usable["笔记"].args == SERVERS["笔记"]["args"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": {"command": x}}', "line 2, column 18"),
        ("[]", "must name its servers"),
        ('{"command": "npx"}', "must name its servers"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "'a' twice"),
        ('{"": {}}', "no name for a server"),
        (" " * 2_000_000, "over 1 MB"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("npx", "a server is an object"),
        ({}, "either a command or a url"),
        ({"url": "example.com?key=sesame"}, "must start with http"),
        ({"url": "http://a", "type": "ws"}, "'stdio', 'http' or 'sse'"),
        ({"url": "http://a", "headers": {"Key": "sesame…"}}, "the header Key"),
        ({"command": "a", "env": {"KEY": "sesame${NEVER_SET}"}}, "env.KEY: the variable NEVER_SET is not set"),
        ({"command": "a", "args": ["${JARVIS_HOME}"]}, "Jarvis's own"),
    ],
)
def test_a_broken_entry_names_its_fault_and_no_value(read, entry, cause):
    servers = read(json.dumps(SERVERS | {"bad": entry}))
    assert servers.usable.keys() == SERVERS.keys()
    assert cause in servers.broken["bad"] and "sesame" not in servers.broken["bad"]


def test_other_programs_spellings(read, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    near = {"command": "~/a", "args": ["${env:HOME}", "${NEVER_SET:-b}", 8], "env": {"ON": True}, "timeout": 30_000}
    far = {"serverUrl": "http://a/sse", "type": "streamableHttp", "autoApprove": ["all"]}
    servers = read(json.dumps({"near": near, "far": far, "old": {"url": "http://a/sse"}, "off": {"disabled": True}}))
    near, far, old = servers.usable.values()
    assert (near.command, near.args, near.env) == ("/home/me/a", ["/home/me", "b", "8"], {"ON": "true"})
    assert (near.seconds, far.type, old.type, servers.disabled) == (30, "http", "sse", ["off"])


def test_secrets_are_told_from_settings():
    args = ["--api-key", "secret-one", "--token=secret-two", "postgres://me:secret-three@db/shop", "/srv/keys/shop"]
    args += ["--header", "Authorization: Bearer secret-four", "@modelcontextprotocol/server-filesystem"]
    env = {
        "GITHUB_PAT": "secret-five",
        "SHOP": "ghp_0123456789abcdefghij",
        "TZ": "Europe/Lisbon",
        "AUTHOR": "Jane Austen",
    }
    found = launch.secrets(mcp_file.Entry.model_validate({"command": "a", "args": args, "env": env}))
    assert set(found) == {env["SHOP"], *(f"secret-{each}" for each in ("one", "two", "three", "four", "five"))}
    far = {"url": "https://a.example/mcp?apiKey=secret-six&zone=Europe/Lisbon"}
    assert launch.secrets(mcp_file.Entry.model_validate(far)) == ["secret-six"]
