from functools import partial

import pytest

from lti_tool.rules import background, standing
from tests.staff.classroom import Classroom


@pytest.fixture
def new_room(campus, shared_grader, monkeypatch):
    """No answer is drawn for the random sample, so that the queue holds only what a test puts there."""
    monkeypatch.setattr(standing, "SAMPLE_ONE_IN", 2**32)
    monkeypatch.setattr(background, "PAUSE_SECONDS", 0)
    return partial(Classroom, campus)


@pytest.fixture
def room(new_room):
    return new_room()
