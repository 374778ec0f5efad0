from interfaces.api import serializers
from orchestration.models import Event, Run


def test_runs_and_events_are_shown_as_their_serializers_would_show_them(site):
    shown = {run: serializers.run_json(run) for run in Run.objects.all()}
    assert any(each["tasks"] for each in shown.values())
    assert shown == {run: serializers.RunSerializer(run).data for run in shown}
    events = Event.objects.all()
    assert list(map(serializers.event_json, events)) == serializers.EventSerializer(events, many=True).data
