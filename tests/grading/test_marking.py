"""The grading job when things go wrong."""

from datetime import timedelta
from threading import Event
from uuid import uuid4

import pytest

from grader.loading import LazyEngine
from lti_tool.grading import marking, queue
from lti_tool.grading.model import LazyGrader
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, words
from tests.services import eventually


def submit(campus, *texts):
    quiz, activity = campus.add_quiz()
    tabs = [campus.open(campus.add_student(), activity) for _ in texts]
    for tab, text in zip(tabs, texts, strict=True):
        tab.answer(quiz.questions[0], text)
    return tabs


@pytest.fixture
def crash_when(shared_grader, monkeypatch):
    def install(condition):
        grade_many = type(shared_grader).grade_many

        def crashing(self, pairs):
            pairs = list(pairs)
            if condition([answer for _, answer in pairs]):
                raise RuntimeError("crash")
            return grade_many(self, pairs)

        monkeypatch.setattr(type(shared_grader), "grade_many", crashing)

    return install


def test_an_answer_waits_for_a_stopped_worker(campus, shared_grader):
    [tab] = submit(campus, HALF_RIGHT)
    assert "saved" in words(tab.get("/quiz")).lower()
    assert not campus.rows(Delivery)
    campus.mark()
    [attempt] = campus.rows(Attempt)
    assert (attempt.score, attempt.result["model_version"]) == (0.5, shared_grader.version)


def test_an_answer_that_crashes_the_model_goes_to_a_person_and_blocks_no_other(campus, crash_when):
    crash_when(lambda answers: "poison" in answers)
    submit(campus, HALF_RIGHT, "poison", ALL_RIGHT)
    campus.mark()
    outcomes = [(each.state, each.score) for each in campus.rows(Attempt)]
    assert outcomes == [("marked", 0.5), ("unmarkable", None), ("marked", 1)]


def test_a_broken_model_leaves_answers_pending(campus, crash_when, monkeypatch):
    broken = [True]
    crash_when(lambda _: broken)
    monkeypatch.setattr("lti_tool.grading.model.RELOAD_SECONDS", 60)
    submit(campus, HALF_RIGHT)
    for _ in range(2 * queue.MAX_CLAIMS):
        campus.runtime.singleton(LazyGrader).__init__(campus.runtime)
        campus.mark()
    assert [each.state for each in campus.rows(Attempt)] == ["pending"]
    broken.clear()
    campus.runtime.singleton(LazyGrader).__init__(campus.runtime)
    campus.mark()
    assert [each.score for each in campus.rows(Attempt)] == [0.5]


@pytest.mark.parametrize(("loads", "state"), [(True, "marked"), (False, "unmarkable")])
def test_loading_another_languages_model_holds_up_no_english_answer(campus, shared_grader, monkeypatch, loads, state):
    downloaded = Event()

    def load():
        assert downloaded.wait(60)
        if not loads:
            raise OSError("no network")
        return shared_grader._engine

    monkeypatch.setattr(shared_grader, "_multilingual", LazyEngine(load, wait=False))
    monkeypatch.setattr(queue, "AWAIT_MODEL", timedelta(seconds=0.2))
    point = "El hielo es menos denso que el agua."
    spanish = {"question": f"¿Por qué flota? {uuid4()}", "key_points": [point], "language": "es"}
    quiz, activity = campus.add_quiz([spanish])
    campus.open(campus.add_student(), activity).answer(quiz.questions[0], point)
    submit(campus, HALF_RIGHT)
    for _ in range(2 * queue.MAX_CLAIMS):
        eventually(lambda: queue.step(campus.runtime, marking.QUICK))
    assert [each.state for each in campus.rows(Attempt)] == ["pending", "marked"]
    downloaded.set()
    eventually(lambda: campus.mark() or campus.rows(Attempt)[0].state == state)


def test_a_dead_workers_claim_lapses(campus, shared_grader):
    submit(campus, HALF_RIGHT, ALL_RIGHT)
    assert len(marking.QUICK.rows.claim(campus.runtime, timedelta(seconds=0.3), limit=2).rows) == 2
    eventually(lambda: campus.mark() or [each.score for each in campus.rows(Attempt)] == [0.5, 1])
    assert len(campus.rows(Delivery)) == 2


def test_an_answer_that_kills_its_worker_goes_to_a_person_and_blocks_no_other(campus, shared_grader):
    submit(campus, "poison")
    for _ in range(queue.MAX_CLAIMS):
        assert marking.QUICK.rows.claim(campus.runtime, timedelta())  # And its worker is never heard from again.
    submit(campus, HALF_RIGHT)
    campus.mark()
    assert [(each.state, each.score) for each in campus.rows(Attempt)] == [("unmarkable", None), ("marked", 0.5)]


def test_a_new_model_changes_no_existing_mark(campus, shared_grader, monkeypatch):
    (quiz, activity), student = campus.add_quiz([ICE, ICE]), campus.add_student()
    tab = campus.open(student, activity)
    tab.answer(quiz.questions[0], HALF_RIGHT)
    campus.mark()
    [lenient] = shared_grader.grade(ICE, [ALL_RIGHT])
    monkeypatch.setattr(shared_grader, "version", "next")
    monkeypatch.setattr(type(shared_grader), "grade_many", lambda _, pairs: [lenient for _ in pairs])
    campus.runtime.singleton(LazyGrader).__init__(campus.runtime)
    tab.answer(quiz.questions[1], HALF_RIGHT)
    campus.mark()
    campus.deliver()
    assert ([each.score for each in campus.rows(Attempt)], campus.grade(activity, student)) == ([0.5, 1], 75)
