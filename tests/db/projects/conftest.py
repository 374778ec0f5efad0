from tests.db.console.conftest import browser, guest, owner  # noqa: F401
