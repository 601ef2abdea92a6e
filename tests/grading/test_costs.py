"""What one answer costs the database, from pressing Check to the feedback."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from sqlalchemy import event

import grader
from lti_tool.grading import marking, queue
from lti_tool.tables.passback import Delivery
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG
from tests.classroom import Classroom
from tests.grading.test_features import teach

MAX_QUERIES = 15


@contextmanager
def counted(runtime):
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(" ".join(statement.split())[:60])

    event.listen(runtime.engine, "before_cursor_execute", note)
    yield statements
    event.remove(runtime.engine, "before_cursor_execute", note)


@pytest.fixture
def check(campus, shared_grader, monkeypatch):
    """Presses Check while a worker answers its wake-up. Returns every statement that either of them ran."""
    runtime, workers = campus.runtime, []

    def wake(job):
        if job == "mark":
            workers.append(threading.Thread(target=work))
            workers[-1].start()

    def work():
        while queue.step(runtime, marking.QUICK):
            pass

    monkeypatch.setattr("lti_tool.views.student.LONG_POLL_SECONDS", 120)

    def press(student, question, text):
        with counted(runtime) as statements, patch.object(runtime.broker, "wake", wake):
            card = student.tab.answer(question, text, script=True).json["question"]
            workers.pop().join()
        assert "keymark-feedback" in card and "data-wait" not in card
        return statements

    return press


def test_an_answer_takes_fifteen_queries_however_large_and_taught_its_quiz(campus, check):
    room = Classroom(campus, [ICE] * 20, tries=5)
    student, last = room.student(), room.quiz.questions[-1]
    assert len(statements := check(student, room.question, WRONG)) < MAX_QUERIES, "\n".join(statements)
    for text in ("It is light.", "It is airy."):
        teach(room, [text])
    room.student(WRONG)  # The worker reads the examples once.
    for question, text in ((room.question, HALF_RIGHT), (last, HALF_RIGHT), (room.question, ALL_RIGHT)):
        assert len(statements := check(student, question, text)) <= MAX_QUERIES, "\n".join(statements)
    assert student.grade > 0


def test_a_batch_reads_no_more_often_than_one_answer(campus, shared_grader):
    room = Classroom(campus, [ICE] * 3)
    for number in range(6):
        room.student().tab.answer(room.quiz.questions[number % 3], HALF_RIGHT)
    with counted(campus.runtime) as statements:
        queue.step(campus.runtime, marking.QUICK)
    assert len(campus.rows(Delivery)) == 6
    assert sum(each.startswith("SELECT") for each in statements) <= 3, statements


def test_the_first_answer_to_an_unread_question_gets_its_feedback(campus, check):
    room = Classroom(campus, [grader.Question(question=ICE.question, references=ICE.references)])
    check(room.student(), room.question, HALF_RIGHT)
