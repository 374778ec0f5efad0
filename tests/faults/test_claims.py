import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from workers import claims


@pytest.mark.parametrize("part", ["transcript", "prompt"])
def test_a_claim_that_waits_for_a_connection_holds_up_no_other(monkeypatch, part):
    both_loading = threading.Barrier(2, timeout=10)
    monkeypatch.setattr(claims, part.title(), lambda task: both_loading.wait())

    with ThreadPoolExecutor(2) as threads:
        loaded = threads.map(lambda task: getattr(claims.Claim(task), part), ["one", "two"])

    assert sorted(loaded) == [0, 1]
