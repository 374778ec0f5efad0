import pytest

from jarvis_project import extras


def test_a_missing_extra_gives_the_command_that_installs_its_libraries():
    with pytest.raises(
        extras.MissingExtra, match=r"lacks no_such_sdk.* pip install .*'wecom-aibot-python-sdk>=[\d.]+'$"
    ):
        extras.load("no_such_sdk", "wecom")
