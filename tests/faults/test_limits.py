"""The costliest input that the stated limits allow, sent to a real server whose memory and processor time are capped.

Time is the server's processor time, which other work on the machine does not stretch as it does the clock.
"""

import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
import requests
from sqlalchemy import delete, insert

import grader
from lti_tool.api import callers
from lti_tool.authoring import quizzes
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.api import ApiJob
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, QuestionVersion
from lti_tool.tables.teaching import BackgroundJob
from tests.authoring.test_copying import add_examples
from tests.authoring.test_real_banks import far_cells
from tests.campus import HALF_RIGHT, ICE, Campus, words
from tests.classroom import Classroom
from tests.grader.test_limits import GIGABYTE, NUMERIC, prose
from tests.lms import running_lms
from tests.services import eventually, free_port, keymark, listening

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
PATIENCE_SECONDS = 600
PROMPT = 3
"""Seconds of processor time for "within a second": two cores' worth, and the cost of a slow test's looking on."""


class Site:
    def __init__(self, server, campus):
        self.server, self.campus = server, campus

    @contextmanager
    def within(self, seconds, gigabytes=2):
        """Memory is the most that the web server and its workers together have held, earlier tests included."""
        start = self.server.cpu_seconds
        yield
        assert self.server.cpu_seconds - start < seconds
        assert self.server.peak_bytes < gigabytes * GIGABYTE

    def until(self, condition):
        self.server.until(condition, PATIENCE_SECONDS)

    def settle(self):
        self.until(lambda: not self.campus.rows(BackgroundJob, state="running"))

    def room(self, *questions):
        """In a course of its own."""
        campus = self.campus
        campus.course = campus.lms.add_course("Another course")
        campus.teacher = campus.lms.add_user("Test Teacher", campus.course, "Instructor")
        return Classroom(campus, [grader.Question.model_validate(each) for each in questions or [ICE]])

    def send(self, student, text, question=None):
        """Returns a function that gives the attempt as it now stands."""
        student.tab.answer(question or student.room.question, text)
        sent = self.campus.rows(Attempt, text=text)[-1].id
        return lambda: self.campus.rows(Attempt, id=sent)[0]

    def mark(self, student, text, question=None):
        attempt = self.send(student, text, question)
        self.until(lambda: attempt().state != "pending")
        assert attempt().state == "marked"

    def drop(self, table, *which):
        with self.campus.runtime.transaction() as db:
            db.execute(delete(table).where(*which))


@pytest.fixture(scope="module")
def site(tmp_path_factory, trained_grader):  # With that loaded, the encoder has been exported.
    folder, port = tmp_path_factory.mktemp("limits"), free_port()
    settings = {"data_dir": folder, "public_url": f"http://localhost:{port}", "device": "cpu", "api_wait_seconds": 120}
    with (
        closing(Runtime(Settings(**settings))) as runtime,
        keymark("serve", "--port", port, settings=settings, log=folder / "server.log") as server,
        running_lms() as lms,
    ):
        resource.prlimit(server.child.pid, resource.RLIMIT_DATA, (4 * GIGABYTE,) * 2)
        resource.prlimit(server.child.pid, resource.RLIMIT_CPU, (300,) * 2)
        server.until(lambda: listening(port), PATIENCE_SECONDS)
        site = Site(server, Campus(runtime, lms))
        site.mark(site.room(NUMERIC).student(), "5000 m")  # Loads the model and the units.
        site.drop(BackgroundJob)
        yield site


@pytest.mark.parametrize(
    ("question", "text", "seconds"),
    [
        (ICE, "a b " * 995, 5),
        ({"question": "Why?", "key_points": [prose(n, 330) for n in range(30)]}, prose(99, 5000), 60),
    ],
    ids=["a run of letters", "long key points"],
)
def test_a_costly_answer_is_marked_and_holds_up_no_other(site, question, text, seconds):
    sender, other = site.room(question).student(), site.room().student()
    site.settle()
    with site.within(seconds, gigabytes=1.5):
        costly = site.send(sender, text)
        site.until(lambda: costly().claims)
        with site.within(PROMPT):
            site.mark(other, HALF_RIGHT)
        site.until(lambda: costly().state != "pending")
    assert (costly().state, costly().claims) == ("marked", 1)


def test_a_question_with_the_most_model_answers_is_read_and_checked_once_saved(site):
    with site.within(60, gigabytes=1.5):
        room = site.room({"question": "Why?", "references": [prose(n, 330) for n in range(grader.MAX_REFERENCES)]})
        site.settle()
    assert [job.state for job in site.campus.rows(BackgroundJob, quiz_id=room.quiz.id)] == ["done"]
    assert len(site.campus.rows(QuestionVersion)[-1].spec.derived) == grader.MAX_REFERENCES


def test_a_vast_table_is_refused_at_once(site):
    teacher = site.room().teacher
    site.settle()
    for name, content, message in (
        ("a.csv", b"question" + b",c" * 15_000 + b"\nx" * 15_000, "more than 1,000 columns"),
        ("a.xlsx", far_cells(6000), "millions of empty cells"),
        ("a.csv", b"question,answer\n" + b"a,b\n" * 2_490_000, "more than 500 rows"),
    ):
        with site.within(PROMPT):
            assert message in words(teacher.client.post(f"{teacher.base}/library", files={"file": (name, content)}))


def test_taught_questions_in_turn_do_not_read_their_examples_again(site):
    room = site.room(*(ICE.model_copy(update={"question": f"Why {n}?"}) for n in range(17)))
    add_examples(site.campus, room.quiz.questions, 6)
    site.drop(BackgroundJob)
    costs = []
    for student, text in ((room.student(), HALF_RIGHT), (room.student(), "It is lighter than the water.")):
        start = site.server.cpu_seconds
        for question in room.quiz.questions:
            site.mark(student, text, question)
        costs.append(site.server.cpu_seconds - start)
    assert costs[1] < 0.7 * costs[0]


def test_a_student_does_not_wait_out_another_courses_backlog(site):
    crowd, lone = site.room().student(), site.room().student()
    site.settle()
    first = site.send(crowd, "It floats.")()
    same = {"progress_id": first.progress_id, "version_id": first.version_id, "cost": first.cost}
    with site.campus.runtime.transaction() as db:
        db.execute(insert(Attempt), [same | {"number": n + 2, "text": prose(n, 50)} for n in range(4000)])
    try:
        site.until(lambda: site.campus.rows(Attempt, progress_id=first.progress_id, number=2)[0].claims)
        with site.within(2 * PROMPT):
            site.mark(lone, HALF_RIGHT)
    finally:
        site.drop(Attempt, Attempt.progress_id == first.progress_id)


def test_a_launch_is_quick_during_a_burst_of_calls(site):
    room, campus = site.room(), site.campus
    site.settle()
    with campus.runtime.transaction() as db:
        headers = {"Authorization": f"Bearer {callers.create_key(db, 'Test script')}"}

    def call(number):
        body = {"question": ICE.model_dump(), "answer": prose(number, 200)}
        return requests.post(f"{campus.url}/api/v1/grade", json=body, headers=headers).status_code

    with site.within(30), ThreadPoolExecutor(48) as pool:
        statuses = pool.map(call, range(48))
        eventually(lambda: len(campus.rows(ApiJob)) > 8)
        with site.within(PROMPT):
            assert room.student().can_answer()
        assert set(statuses) == {200}


def test_a_launch_copies_the_largest_quiz_at_once(site):
    room, campus = site.room(*[ICE] * quizzes.MAX_QUESTIONS), site.campus
    site.drop(BackgroundJob)
    add_examples(campus, room.quiz.questions, grader.MAX_EXAMPLES)
    item = {"title": "Ice again", "custom": {"keymark_quiz": room.quiz.content_id}}
    with site.within(PROMPT):
        campus.open(campus.teacher, campus.lms.add_activity(campus.course, campus.tool, item))
    last_copied = campus.rows(QuestionVersion)[-1].question_id
    assert last_copied not in [question.id for question in room.quiz.questions]
    assert len(campus.rows(LabelledAnswer, question_id=last_copied)) == grader.MAX_EXAMPLES
