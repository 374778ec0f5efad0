import pytest

from orchestration import hosts
from orchestration.actions import accounts, catalog
from tools import registry


@pytest.fixture
def owner(db, monkeypatch):
    """The database as the service finds it at its first start. No message is sent."""
    monkeypatch.setattr("orchestration.actions.change.Change.on_commit", lambda *_: None)
    hosts.declare_server()
    catalog.seed_roles()
    registry.publish()
    return accounts.ensure_owner()
