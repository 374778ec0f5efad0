"""Each module has a service of its own. One that needs another script or other settings overrides these."""

import pytest

from tests.support.scripted import ScriptedModel
from tests.support.service import Service


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def jarvis(model):
    with Service(model.url) as service:
        yield service
