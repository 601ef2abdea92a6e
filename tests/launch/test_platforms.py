"""Where each LMS differs, as its source or documentation says."""

from datetime import timedelta

import pytest
import requests
from sqlalchemy import update

from lti_tool.demo.messages import submission_launch
from lti_tool.demo.protocol import registration_url
from lti_tool.demo.records import SCORE_SCOPE
from lti_tool.launch import platforms
from lti_tool.lti import quirks
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link, Visit
from lti_tool.tables.platforms import Platform
from lti_tool.tables.quizzes import Attempt
from tests.campus import ALL_RIGHT, HALF_RIGHT, WRONG, Visitor, words
from tests.lms import begin_login, hidden_fields, open_launch, running_lms

pytestmark = pytest.mark.one_database


@pytest.fixture
def overdue(new_campus, graded, shared_grader):
    """A Canvas student, and a function for them to answer some days after the due date, or before it."""
    campus, due = new_campus("canvas"), now() - timedelta(days=10)
    quiz, activity = campus.add_quiz(custom={"due_at": due.isoformat()})
    student = graded(campus, activity)
    student.column.due_at, student.column.late_penalty = due, 0.1

    def answer(text, days):
        student.tab.answer(quiz.questions[0], text)
        with campus.runtime.transaction() as db:
            db.execute(update(Attempt).filter_by(state="pending").values(submitted_at=due + timedelta(days=days)))
        campus.mark()
        campus.deliver()
        return student.column.cells[student.user.id]

    return student, answer


def test_a_late_answer_that_raises_the_total_is_a_late_submission(overdue):
    student, answer = overdue
    answer(WRONG, -2)
    assert (answer(HALF_RIGHT, -1).submissions, student.grade) == (1, 50)
    student.lms.faults.fail_next("scores", "lost")
    answer(ALL_RIGHT, 7)
    student.campus.retry()
    assert (student.grade, student.outcome[0]) == (90, "delivered")
    assert student.send(10).send(100).column.cells[student.user.id].submissions == 2


def test_a_late_answer_that_adds_nothing_makes_nothing_late(overdue):
    student, answer = overdue
    answer(HALF_RIGHT, -1)
    cell = answer(WRONG, 7)
    assert (student.send(80).grade, cell.submissions) == (80, 1)


def test_with_no_attempt_left_the_late_score_arrives_and_is_said_to_be_late(overdue):
    student, answer = overdue
    student.column.allowed_attempts = 1
    answer(WRONG, -1)
    assert "after the due date" in answer(ALL_RIGHT, 7).comments[-1]
    assert (student.grade, student.outcome) == (100, ("delivered", "late_unrecorded"))


def test_a_canvas_submission_opens_its_answers_and_makes_no_activity(new_campus, graded):
    campus = new_campus("canvas")
    campus.lms.records.last_ids["activity"] = 100  # Canvas's link ids are never a course's.
    quiz, activity = campus.add_quiz(custom={"lock_at": "2099-01-31T12:00:00Z"})
    student, classmate = graded(campus, activity), graded(campus, activity, "Classmate")
    student.tab.answer(quiz.questions[0], "My own words")
    url = student.send(50).posts[0]["https://canvas.instructure.com/lti/submission"]["submission_data"]

    def page(user, url=url):
        client = campus.client()
        reply = open_launch(campus.lms, submission_launch(campus.tool, user, campus.course, url), client)
        return words(Visitor(client, campus.url).follow(reply))

    assert ["My own words" in page(user) for user in (student.user, campus.teacher, classmate.user)] == [1, 1, 0]
    assert "Open the assignment itself" in page(campus.add_student("Has not opened it"))
    assert "Open the assignment itself" in page(campus.teacher, url.replace(activity.id, "999"))
    assert (len(campus.rows(Link)), {each.closes_at.year for each in campus.rows(Visit)}) == (1, {2099})


@pytest.mark.parametrize("choosing_content", [False, True])
def test_canvas_staff_with_no_course_role_are_told_what_to_do(new_campus, choosing_content):
    campus = new_campus("canvas")
    activity = None if choosing_content else campus.add_quiz()[1]
    campus.course.concluded = True
    admin, teacher = (
        words(open_launch(campus.lms, campus.launch(user, activity), campus.client()))
        for user in (campus.lms.add_user("Site Admin", admin=True), campus.teacher)
    )
    assert ("Add yourself to the course as a teacher" in admin, "reopen the course" in teacher) == (True, True)


def test_an_expired_canvas_launch_and_an_lti_1_1_launch_are_named(new_campus):
    campus = new_campus("canvas")
    client = campus.client()
    url = begin_login(campus.lms, campus.launch(campus.teacher), client)
    _, (action, fields) = (hidden_fields(requests.get(url, timeout=10).text) for _ in range(2))
    assert "has expired" in words(client.post(action, data=fields))
    old = {"lti_version": "LTI-1p0", "lti_message_type": "basic-lti-launch-request", "oauth_consumer_key": "key"}
    assert all("LTI 1.1" in words(client.post(url, data=old)) for url in (action, campus.tool.login_url))
    assert "LTI 1.1" in words(campus.admin().get("/refusals"))


def test_sakai_gets_its_first_score_and_then_one_read_for_each(new_campus, graded):
    first = graded(new_campus("sakai")).send(40)
    assert (first.outcome, first.grade) == (("delivered", "accepted"), 40)
    first.lms.faults.calls.clear()
    second = graded(first.campus, first.activity).send(60).send(70)
    assert (second.grade, len(first.lms.faults.of("results"))) == (70, 2)
    first.lms.edit_grade(first.column, first.user, 5)
    assert (first.send(50).outcome, second.send(None).grade) == (("conflict", "edited"), None)


def test_brightspace_needs_its_audience_and_names_those_it_cannot_grade(new_campus, graded):
    campus = new_campus("brightspace")
    student = graded(campus).send(10)
    assert student.outcome == ("pending", "token")
    assert "OAuth2 Audience" in words(campus.admin().get(f"/deliveries/{student.deliveries[0].id}"))
    with campus.runtime.transaction() as db:
        db.get(Platform, campus.platform.id).token_audience = quirks.token_audience(
            Platform(token_url="https://auth.brightspace.com/core/connect/token")
        )
    assert student.send(20).grade == 20
    del campus.course.members[student.user.id]
    assert student.send(30).outcome == ("failed", "not_student")
    del campus.lms.records.users[student.user.id]
    assert student.send(40).outcome == ("failed", "not_student")


@pytest.mark.parametrize("mode", ["moodle", "canvas"])
def test_a_platform_that_grants_only_scores_gets_them(new_campus, graded, mode):
    campus = new_campus(mode, scopes=[SCORE_SCOPE])
    student = graded(campus).send(10).send(20)
    assert (student.grade, student.outcome, campus.lms.faults.of("results")) == (20, ("delivered", "unread"), [])
    assert "does not let Keymark read" in words(campus.admin().get(f"/students/{student.person_id}"))
    assert (student.send(None).grade, student.column.cells[student.user.id].submissions <= 1) == (None, True)


def register(campus, lms):
    with campus.runtime.transaction() as db:
        link = f"{campus.url}/lti/register?invite={platforms.invite(db)}"
    return campus.client().get(registration_url(lms, link))


def test_blackboards_issuer_registers_from_its_portal_only(campus, monkeypatch):
    with running_lms("blackboard", "https://blackboard.com") as lms:
        assert register(campus, lms).status_code == 400
        monkeypatch.setattr(quirks, "BLACKBOARD_PORTALS", {lms.url})
        assert "LTI Tool Providers" in words(register(campus, lms))
    assert campus.rows(Platform)[-1].issuer == "https://blackboard.com"


def test_canvas_is_not_told_to_install_a_second_deployment(campus):
    with running_lms("canvas") as lms:
        page = words(register(campus, lms))
    assert ("Availability and Exceptions" in page, "By Client ID" in page) == (True, False)
