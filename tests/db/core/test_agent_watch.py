from datetime import timedelta

import pytest
from django.utils import timezone

from interfaces.api.remote_watch import Watch
from orchestration.actions import remote_agents
from orchestration.models import RemoteAgent


@pytest.mark.parametrize("outage", ["restart", "sleep"])
def test_time_in_which_the_server_could_not_listen_does_not_count_against_an_agent(owner, monkeypatch, outage):
    clock = [0]
    monkeypatch.setattr("interfaces.api.remote_watch.time", type("Clock", (), {"time": lambda: clock[0]}))
    watch = Watch()
    remote_agents.register(owner, None, "far", "coder", "")
    RemoteAgent.objects.update(seen_at=timezone.now() - timedelta(hours=1))
    clock[0] = 3600
    watch = Watch() if outage == "restart" else watch
    online = {}
    for since in range(0, 100, 5):
        clock[0] = 3600 + since
        watch.look()
        online[since] = RemoteAgent.objects.get().online
    assert online[90] and not online[95]
