"""Totals give way to answers that queue for the grader, but not for long."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from lti_tool.jobs.pools import KeyedThreadPool
from lti_tool.passback import dispatch, rush
from lti_tool.tables.base import now
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt
from tests.campus import ALL_RIGHT, WRONG
from tests.classroom import Classroom


@pytest.fixture
def posted(campus, shared_grader, monkeypatch):
    """One student has a total to post, and another's answer is queued. Runs the passback job, and gives the grade."""
    monkeypatch.setattr(rush, "CALM", timedelta(hours=1))
    monkeypatch.setitem(campus.runtime._singletons, rush.Rush, rush.Rush(campus.runtime))
    room = Classroom(campus)
    first = room.student(ALL_RIGHT)
    room.student().tab.answer(room.question, WRONG)

    def run():
        dispatch.deliver_due(campus.runtime)
        campus.runtime.singleton(KeyedThreadPool).join(30)
        return campus.grade(room.activity, first.user)

    return run


def test_a_total_waits_for_a_queue_of_answers_only_so_long(campus, posted):
    assert posted() is None
    with campus.runtime.transaction() as db:
        db.execute(update(Delivery).values(due_at=now() - rush.LONGEST_HOLD))
    assert posted() == 100


def test_answers_that_no_grader_takes_hold_nothing_back(campus, posted):
    with campus.runtime.transaction() as db:
        db.execute(update(Attempt).values(due_at=now() - 2 * rush.CALM))
    assert posted() == 100
