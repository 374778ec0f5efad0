import pytest

from orchestration import hosts
from tests.db.console.conftest import browser, guest, owner  # noqa: F401


@pytest.fixture(autouse=True)
def on_server(browser):  # noqa: F811
    """The test's own home is the server's, on either database."""
    hosts.declare_server()
