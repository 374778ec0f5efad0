from tests.db.projects.conftest import browser, guest, on_server, owner  # noqa: F401
