"""Whose work a grading worker takes next, and what becomes of work that kills it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert

import grader
from lti_tool.authoring import library
from lti_tool.grading import marking, queue, rpc, runner
from lti_tool.grading.model import LazyGrader
from lti_tool.grading.queue import MAX_CLAIMS
from lti_tool.tables.api import ApiJob
from lti_tool.tables.quizzes import Attempt
from lti_tool.tables.teaching import BackgroundJob, Draft
from tests.campus import HALF_RIGHT, ICE, answer_calls, words
from tests.classroom import Classroom, send_file
from tests.faults.stand_in import StandIn, result_with
from tests.services import eventually

FATAL = "Why does this kill the worker?"


class Killed(BaseException):
    """As with a real death, no handler in the job runs and nothing more is committed."""


class Recorder(StandIn):
    """A grader that notes the answers it is given, and dies on one question."""

    def __init__(self):
        self.answers, self.fatal = [], FATAL

    def read(self, question):
        question = grader.Question.model_validate(question)
        if question.question == self.fatal:
            raise Killed
        rubric = grader.Rubric(key_points=ICE.key_points, reference=0)
        return question if question.rubrics else question.model_copy(update={"derived": [rubric]})

    def grade_many(self, pairs):
        pairs = [(self.read(question), text) for question, text in pairs]
        self.answers += [text for _, text in pairs]
        return [result_with(1) for _ in pairs]


@pytest.fixture
def model(campus, monkeypatch):
    monkeypatch.setattr(campus.runtime.singleton(LazyGrader), "_grader", recorder := Recorder())
    monkeypatch.setattr(runner, "PAUSE_SECONDS", 0)
    return recorder


@pytest.fixture
def deaths_in(campus, monkeypatch):
    """Runs a job to its end, starting it again after each death, by when its lease has lapsed."""
    monkeypatch.setattr(campus.runtime.settings, "marking_lease_seconds", 0)

    def run(job):
        for deaths in range(3 * MAX_CLAIMS):
            try:
                while job():
                    pass
            except Killed:
                continue
            return deaths
        pytest.fail("It kills its worker without end")

    return run


@pytest.mark.parametrize("key_points", [ICE.key_points, []], ids=["checking", "reading"])
def test_a_question_that_kills_its_worker_is_given_up_until_saved_again(campus, model, deaths_in, key_points):
    room = Classroom(campus, [ICE.model_copy(update={"question": FATAL, "key_points": key_points}), ICE])
    checks = f"/quizzes/{room.quiz.id}/checks"
    assert deaths_in(room.do_jobs) == MAX_CLAIMS
    assert [job.state for job in campus.rows(BackgroundJob)] == ["failed", "done"]
    assert "Question 1 The grader failed each time" in words(room.teacher.get(checks))

    model.fatal = None
    room.save()
    assert deaths_in(room.do_jobs) == 0
    assert "nothing to warn of" in words(room.teacher.get(checks))


def test_a_regrade_that_kills_its_worker_is_given_up_and_changes_no_mark(campus, model, deaths_in):
    room = Classroom(campus)
    student, regrade = room.student(HALF_RIGHT), f"/regrade/{room.question.id}"
    room.do_jobs()
    room.teacher.post(regrade, action="preview")
    model.fatal = ICE.question
    assert deaths_in(room.do_jobs) == MAX_CLAIMS
    assert "The grader failed during the preview" in words(room.teacher.get(regrade))
    assert student.grade == 100


def test_a_draft_that_kills_its_worker_is_noted_and_holds_up_no_other(campus, model, deaths_in):
    teacher = Classroom(campus).teacher
    send_file(teacher, "/library", "bank.csv", f"question,model answer\n{FATAL},It is large.\nWhy?,{HALF_RIGHT}\n")
    assert deaths_in(campus.read_drafts) == MAX_CLAIMS
    assert [bool(draft.rubric.get("derived")) for draft in campus.rows(Draft, unread=False)] == [False, True]
    assert words(teacher.get("/library/drafts")).count(library.UNREADABLE) == 1


def answer_in_new_course(campus, text, backlog=0):
    """One student's answer, with that many more like it. Returns the reply to it."""
    course = campus.lms.add_course("Another course")
    quiz, activity = campus.add_quiz(course=course)
    reply = campus.open(campus.add_student(course=course), activity).answer(quiz.questions[0], text, script=True)
    [first] = campus.rows(Attempt, text=text)
    same = {"progress_id": first.progress_id, "version_id": first.version_id, "cost": first.cost}
    with campus.runtime.transaction() as db:
        if backlog:
            db.execute(insert(Attempt), [same | {"number": n + 2, "text": f"{text} {n}"} for n in range(backlog)])
    return reply


@pytest.fixture
def no_long_poll(monkeypatch):
    monkeypatch.setattr("lti_tool.views.student.LONG_POLL_SECONDS", 0)


@pytest.mark.usefixtures("no_long_poll")
def test_a_student_waits_for_one_batch_of_another_courses_backlog(campus, model):
    answer_in_new_course(campus, "Backlog", backlog=4000)
    reply = answer_in_new_course(campus, "Lone")
    assert 'data-wait="800"' in reply.json["question"]  # The page expects no more than that either.
    for _ in range(2):
        queue.step(campus.runtime, marking.QUICK)
    assert model.answers[-1] == "Lone"
    assert len(model.answers) <= campus.runtime.settings.batch_size + 1


@pytest.mark.usefixtures("no_long_poll")
def test_courses_take_turns_when_one_answer_fills_a_batch_and_share_one_when_all_fit(campus, model):
    for letter in "abc":
        answer_in_new_course(campus, f"{letter} " * 400, backlog=1)
    campus.mark()
    assert [text[0] for text in model.answers] == list("abcabc")
    for text in ("One", "Two"):
        answer_in_new_course(campus, text)
    assert not queue.step(campus.runtime, marking.QUICK)
    assert sorted(model.answers[-2:]) == ["One", "Two"]


@pytest.mark.usefixtures("no_long_poll")
def test_a_costly_answer_is_left_to_the_slow_lane_where_bulk_work_does_not_delay_it(campus, model):
    for text in ("a b " * 995, "Short"):
        answer_in_new_course(campus, text)
    assert not queue.step(campus.runtime, marking.QUICK)
    assert not runner.step(campus.runtime)
    assert model.answers == ["Short"]
    queue.step(campus.runtime, marking.SLOW)
    assert [attempt.state for attempt in campus.rows(Attempt)] == ["marked", "marked"]
    assert runner.step(campus.runtime)


def test_api_callers_take_turns(campus, model, monkeypatch):
    monkeypatch.setattr(campus.runtime.settings, "batch_size", 1)
    monkeypatch.setattr(campus.runtime.singleton(rpc._CircuitBreaker), "stalled", False)
    with ThreadPoolExecutor(4) as pool:
        for count, caller in enumerate(["script", "script", "script", "site"], 1):
            pool.submit(rpc.call, campus.runtime, caller, "grade", ICE, caller)
            eventually(lambda count=count: len(campus.rows(ApiJob)) == count)
        answer_calls(campus.runtime)
    assert "site" in model.answers[:2]


def test_drafts_wait_for_a_student_and_courses_take_turns_at_them(campus, model):
    room, other = Classroom(campus), campus.lms.add_course("Another course")
    teacher = campus.open(campus.lms.add_user("Other Teacher", other, "Instructor"), campus.add_quiz(course=other)[1])
    for tab, count in ((room.teacher, 6), (teacher, 1)):
        rows = "".join(f"Why {number}?,{HALF_RIGHT}\n" for number in range(count))
        send_file(tab, "/library", f"{count}.csv", f"question,model answer\n{rows}")
    room.student().tab.answer(room.question, HALF_RIGHT)
    assert queue.step(campus.runtime, library.UNREAD)
    assert not campus.rows(Draft, unread=False)
    campus.mark()
    for _ in range(2):
        queue.step(campus.runtime, library.UNREAD)
    assert [draft.source for draft in campus.rows(Draft, unread=False)] == ["6.csv", "1.csv"]
