"""A question's examples are read once, a step at a time, and what was read is stored with them."""

import pytest
from sqlalchemy import select

from grader import Grader
from lti_tool.admin import privacy
from lti_tool.grading import examples, features, marking, queue
from lti_tool.grading.model import LazyGrader
from lti_tool.tables.courses import Person
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Question
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, contents
from tests.classroom import Classroom

TEXTS = [f" It is {word}. " for word in ("light", "airy", "roomy", "porous", "thin", "open")]


@pytest.fixture
def restart(campus, trained_grader, monkeypatch):
    """Gives the worker a grader that remembers nothing, and returns a list of the passes that it goes on to make."""
    runner, passes = trained_grader._engine.runner, []
    run = runner.run
    monkeypatch.setattr(runner, "run", lambda items: passes.extend(items) or run(items))

    def again():
        fresh = Grader(trained_grader._engine, trained_grader._reader)
        monkeypatch.setattr(campus.runtime.singleton(LazyGrader), "_grader", fresh)
        passes.clear()
        return passes

    return again


def teach(room, texts, person_id=None):
    with room.campus.runtime.transaction() as db:
        marked = [LabelledAnswer(text=text, score=0.5, taught=True, person_id=person_id) for text in texts]
        examples.add(db, db.get(Question, room.question.id), marked)


def test_examples_are_read_in_steps_and_once_and_their_features_are_erased_with_them(campus, restart, monkeypatch):
    monkeypatch.setattr(features, "STEP_SECONDS", 0.01)
    room, passes = Classroom(campus, [ICE, ICE]), restart()
    student = room.student()
    teach(room, TEXTS)
    for question in room.quiz.questions:
        student.tab.answer(question, HALF_RIGHT)
    queue.step(campus.runtime, marking.QUICK)
    assert [(each.state, each.claims) for each in campus.rows(Attempt)] == [("pending", 0), ("marked", 1)]
    campus.mark()
    assert [each.state for each in campus.rows(Attempt)] == ["marked", "marked"]
    assert len(passes) == len(TEXTS) + 2

    teach(room, ["It is cold."], student.id)
    passes = restart()
    room.student(ALL_RIGHT)
    assert len(passes) == 1 + 1

    with campus.runtime.transaction() as db:
        theirs = db.scalars(select(LabelledAnswer.features_cache).filter_by(person_id=student.id)).one()
    assert theirs in str(contents(campus.runtime))
    with campus.runtime.transaction() as db:
        person = db.get(Person, student.id)
        assert theirs not in str(privacy.export(db, person))
        privacy.erase(db, person)
    assert theirs not in str(contents(campus.runtime))
