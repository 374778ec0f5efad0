import json

import pytest

from orchestration import mcp_file
from orchestration.actions import mcp
from tests.db.skills.conftest import guest, me, owner, scripted, use, work  # noqa: F401
from tools.mcp_servers import pool, survey


@pytest.fixture
def load(me, monkeypatch):  # noqa: F811
    """`load(name=entry)` writes mcp.json and reloads. `waived=True` then waives confirmation for all of them."""
    monkeypatch.setattr(mcp, "_survey", survey.ask_all)  # spares each test a process

    def load(waived=False, **servers):
        mcp_file.path().write_text(json.dumps({"mcpServers": servers}))
        mcp.reload()
        for name in servers if waived else ():
            mcp.set_confirmation(name, False)

    yield load
    for key, held in list(pool._held.items()):
        pool._retire(key, held)
