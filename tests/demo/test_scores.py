"""The score rules that the passback tests lean on, restated from each LMS's documented behaviour."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from lti_tool.demo.records import RESULT_SCOPE
from lti_tool.demo.services import RESULTS_TYPE, ROSTER_TYPE, SCORE_TYPE

START = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=5)
EXTENSION = "https://canvas.instructure.com/lti/submission"
in_canvas = pytest.mark.parametrize("campus", ["canvas"], indirect=True)
in_both = pytest.mark.parametrize("campus", ["moodle", "canvas"], indirect=True)


def url(campus, service):
    return f"/courses/{campus.course.id}/lineitems/{campus.column.id}/{service}"


def post(campus, given, second=0, headers=None, **fields):
    score = {
        "userId": campus.student.id,
        "scoreGiven": given,
        "scoreMaximum": 100,
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
        "timestamp": (START + timedelta(seconds=second)).isoformat(),
    }
    headers = campus.bearer() | {"Content-Type": SCORE_TYPE} | (headers or {})
    return campus.client.post(url(campus, "scores"), data=json.dumps(score | fields), headers=headers).status_code


def cell(campus):
    return campus.column.cells[campus.student.id]


def result(campus):
    query = {"user_id": campus.student.id}
    headers = campus.bearer() | {"Accept": RESULTS_TYPE}
    (found,) = campus.client.get(url(campus, "results"), query_string=query, headers=headers).json
    return found["resultScore"] / found["resultMaximum"]


@in_both
def test_a_score_is_rescaled_to_the_column(campus):
    assert post(campus, 75) == 200
    assert (cell(campus).score, result(campus)) == (7.5, 0.75)


@in_both
def test_a_post_without_a_score_erases_the_grade(campus):
    post(campus, 75)
    assert post(campus, None, 1) == 200
    assert cell(campus).score is None


@in_both
def test_a_token_without_the_scope_is_refused(campus):
    assert post(campus, 75, headers=campus.bearer([RESULT_SCOPE])) == 401


@pytest.mark.parametrize(
    ("campus", "statuses"), [("moodle", [409, 409, 409, 200]), ("canvas", [400, 200, 200, 200])], indirect=["campus"]
)
def test_stamps_must_move_on(campus, statuses):
    post(campus, 10)
    assert [post(campus, 20, second) for second in (-5, 0, 0.5, 1)] == statuses


@pytest.mark.parametrize(("campus", "status"), [("moodle", 400), ("canvas", 422)], indirect=["campus"])
def test_a_teacher_cannot_be_graded(campus, status):
    assert post(campus, 10, userId=campus.teacher.id) == status


def test_moodle_clamps_and_wants_the_media_type(campus):
    assert post(campus, 150, headers={"Content-Type": "application/json"}) == 400
    assert post(campus, 150) == 200
    assert cell(campus).score == 10


def test_moodle_erases_on_a_pending_score(campus):
    post(campus, 75)
    post(campus, 80, 1, gradingProgress="PendingManual")
    assert cell(campus).score is None


@pytest.mark.parametrize(("tool_created", "share"), [(False, 0.9), (True, 0.2)])
def test_moodle_protects_an_edit_on_an_activity_column_only(campus, tool_created, share):
    campus.column.tool_created = tool_created
    campus.lms.edit_grade(campus.column, campus.student, 9)
    assert [post(campus, 20), post(campus, 20, 3600)] == [409, 200]
    assert result(campus) == share


def test_moodle_fails_on_a_locked_column(campus):
    campus.column.locked = True
    assert post(campus, 20) == 500


@in_canvas
def test_canvas_overwrites_an_edit_that_its_results_showed(campus):
    post(campus, 50)
    campus.lms.edit_grade(campus.column, campus.student, 9)
    assert result(campus) == 0.9
    assert post(campus, 20, 1) == 200
    assert cell(campus).score == 2


@in_canvas
def test_canvas_counts_attempts_only_for_new_submissions(campus):
    campus.column.allowed_attempts = 1
    assert [post(campus, 10, comment="a"), post(campus, 20, 1)] == [200, 422]
    assert post(campus, 30, 2, comment="a", **{EXTENSION: {"new_submission": False}}) == 200
    assert (cell(campus).submissions, cell(campus).score, cell(campus).comments) == (1, 3, ["a", "a"])


@in_canvas
def test_canvas_judges_lateness_by_the_submission_time(campus):
    campus.column.due_at, campus.column.late_penalty = START + timedelta(minutes=1), 0.1
    post(campus, 80, submission={"submittedAt": START.isoformat()})
    assert result(campus) == 0.8
    post(campus, 80, 1)
    assert (cell(campus).score, result(campus)) == (7, 0.8)  # Results hold the score before the penalty.
    assert post(campus, 80, 2, submission={"submittedAt": (START + timedelta(hours=1)).isoformat()}) == 400


@in_canvas
def test_canvas_holds_an_unpublished_assignment(campus):
    campus.column.published = False
    assert post(campus, 80) == 422


@in_canvas
def test_canvas_pages_its_lists(campus):
    for number in range(15):
        campus.lms.add_user(f"Student {number}", campus.course)
    headers = campus.bearer() | {"Accept": ROSTER_TYPE}
    first = campus.client.get(f"/courses/{campus.course.id}/members", headers=headers)
    second = campus.client.get(first.headers["Link"].split(">")[0][1:], headers=headers)
    assert [len(page.json["members"]) for page in (first, second)] == [10, 7]
    assert "Link" not in second.headers
