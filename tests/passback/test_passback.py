"""One score's way to the gradebook, against each LMS's rules."""

import random
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from lti_tool.jobs.pools import KeyedThreadPool
from lti_tool.passback import dispatch
from lti_tool.tables.base import now
from lti_tool.tables.passback import Cell, Delivery, DeliveryTry
from lti_tool.tables.platforms import Platform
from tests.lms import FAULTS
from tests.services import eventually


def test_rapid_totals_arrive_in_order_as_one_submission_on_one_token(either, graded):
    student = graded(either, maximum=7)
    for score in (100 / 3, 0, 90):
        assert student.send(score).grade == pytest.approx(score * 0.07, abs=1e-4)
    stamps = [datetime.fromisoformat(post["timestamp"]) for post in student.posts]
    assert all(later - earlier >= timedelta(seconds=1) for earlier, later in pairwise(stamps))
    assert [each.state for each in student.deliveries] == ["delivered"] * 3
    assert len(either.lms.faults.of("token")) == 1
    assert student.column.cells[student.user.id].submissions == (either.lms.mode == "canvas")


def test_only_the_latest_total_is_sent_and_a_withdrawn_one_is_not(campus, graded):
    student = graded(campus).queue(40).send(None).queue(10).queue(20).send(30)
    assert [post["scoreGiven"] for post in student.posts] == [30]
    assert [each.state for each in student.deliveries] == ["superseded", "superseded", "superseded", "delivered"]


def test_a_delayed_score_carries_the_time_of_the_answer(new_campus, graded):
    student = graded(new_campus("canvas")).queue(50)
    answered = now().replace(microsecond=0) - timedelta(days=2)
    with student.campus.runtime.transaction() as db:
        db.get(Delivery, student.deliveries[0].id).submitted_at = answered
    student.campus.deliver()
    assert student.column.cells[student.user.id].submitted_at == answered


def test_a_lost_reply_is_settled_by_reading_and_not_posted_again(either, graded):
    either.lms.faults.fail_next("scores", "lost")
    student = graded(either).send(60)
    assert student.outcome == ("pending", "lms_error")
    either.retry()
    assert (student.outcome, student.grade, len(student.posts)) == (("delivered", "present"), 60, 1)


def test_a_post_whose_reply_was_lost_is_not_taken_for_a_teachers_edit(either, graded):
    either.lms.faults.fail_next("scores", "lost", "503", "lost")
    student = graded(either).send(10).send(20).send(30).send(40)
    assert (student.outcome, student.grade) == (("delivered", "accepted"), 40)
    assert student.column.cells[student.user.id].submissions <= 1


def test_any_run_of_totals_faults_and_edits_ends_with_the_last_edit_or_else_the_last_total(either, graded):
    draw, faults = random.Random(4), either.lms.faults
    faults.stall_seconds = 0
    activity = either.add_quiz()[1]
    for seed in range(6):
        student, edit = graded(either, activity), None
        faults.fail_randomly(0.4, FAULTS, seed=seed)
        for _ in range(5):
            total = draw.choice([0, 25, 50, 100])
            student.queue(total).campus.retry()
            if draw.random() < 0.12:
                edit = draw.choice([10, 90])
                either.lms.edit_grade(student.column, student.user, edit)
        faults.heal()
        either.retry()
        assert student.grade == (total if edit is None else edit), seed
        assert student.outcome[0] in ("delivered", "conflict"), seed
        assert student.column.cells[student.user.id].submissions <= 1, seed


def test_a_409_is_settled_by_reading_again(campus, graded):
    student = graded(campus).send(10)
    campus.lms.faults.fail_next("scores", "409")
    assert student.send(20).outcome == ("pending", "stale")
    student.column.cells[student.user.id].stamp += timedelta(seconds=5)
    campus.retry()
    assert student.grade == 20


def test_a_teachers_edit_is_kept_through_new_totals_and_resends(either, graded):
    student = graded(either, maximum=10).send(50)
    either.lms.edit_grade(student.column, student.user, 8)
    assert student.send(60).outcome == ("conflict", "edited")
    either.admin().post("/deliveries/resend", all="yes")
    either.deliver()
    assert (student.outcome, student.deliveries[-1].lms_score) == (("conflict", "edited"), 80)
    assert (either.rows(DeliveryTry)[-1].status, '"resultScore": 8' in either.rows(DeliveryTry)[-1].reply) == (
        200,
        True,
    )
    student.decide("keep")
    assert student.send(70).outcome == ("kept", "kept")
    assert (student.grade, len(student.posts)) == (8, 1)


def test_a_grade_typed_before_any_post_is_kept_even_if_it_matches(either, graded):
    student = graded(either)
    either.lms.edit_grade(student.column, student.user, 50)
    assert student.send(50).outcome == ("delivered", "present")
    assert student.send(60).outcome == ("conflict", "edited")
    assert not student.posts


def test_sending_keymarks_replaces_only_the_value_that_staff_saw(new_campus, graded):
    student = graded(new_campus("canvas"))
    student.lms.edit_grade(student.column, student.user, 80)
    student.send(60).decide("send")
    student.lms.edit_grade(student.column, student.user, 85)
    student.campus.deliver()
    assert (student.outcome, student.grade) == (("conflict", "edited"), 85)

    stale = {"decision": "send", "seen": "80.0"}
    assert student.campus.admin().post(f"/deliveries/{student.deliveries[-1].id}", **stale).status_code == 409
    student.decide("send")
    student.campus.deliver()
    assert (student.outcome, student.grade) == (("delivered", "accepted"), 60)


def test_moodles_override_is_reported_when_it_outlasts_a_post(campus, graded):
    student = graded(campus)
    campus.lms.edit_grade(student.column, student.user, 80)
    cell = student.column.cells[student.user.id]
    cell.stamp -= timedelta(minutes=1)
    student.send(60).decide("send")
    campus.deliver()
    assert (student.outcome, student.grade) == (("conflict", "overridden"), 80)
    cell.edited = False
    student.decide("send")
    campus.deliver()
    assert student.grade == 60


def test_a_late_penalty_is_not_a_conflict(new_campus, graded):
    student = graded(new_campus("canvas"))
    student.column.due_at, student.column.late_penalty = now() - timedelta(days=1), 0.1
    assert (student.send(50).outcome, student.grade) == (("delivered", "accepted"), 40)
    assert (student.send(90).outcome, student.grade) == (("delivered", "accepted"), 80)


def test_moodles_multiplier_is_not_a_conflict(campus, graded):
    student = graded(campus)
    student.column.multiplier = 0.5
    assert (student.send(50).outcome, student.grade) == (("delivered", "adjusted"), 25)
    assert (student.send(90).outcome, student.grade) == (("delivered", "adjusted"), 45)


def test_nothing_is_posted_when_the_gradebook_cannot_be_read(either, graded):
    either.lms.faults.fail_next("results", "503")
    student = graded(either).send(50)
    assert (student.outcome, student.posts) == (("pending", "lms_error"), [])


def test_an_expired_token_is_replaced_within_the_try(either, graded):
    student = graded(either).send(10)
    either.lms.tickets.revoke("access")
    assert student.send(20).grade == 20


def test_retries_back_off_for_days_and_can_be_resent_after(campus, graded):
    campus.lms.faults.fail_randomly(1, faults=("503",))
    student, waits = graded(campus).send(50), []
    for _ in range(13):
        waits.append((student.deliveries[0].due_at - now()).total_seconds())
        campus.retry()
    assert all(earlier < later for earlier, later in pairwise(waits[:11]))
    assert 2000 < waits[-1] <= 3600
    assert len(campus.rows(DeliveryTry)) == 14

    with campus.runtime.transaction() as db:
        db.get(Delivery, student.deliveries[0].id).queued_at -= timedelta(days=7)
    campus.retry()
    assert student.outcome == ("failed", "gave_up")
    campus.lms.faults.heal()
    campus.admin().post("/deliveries/resend", id=student.deliveries[0].id)
    campus.deliver()
    assert student.grade == 50


@pytest.mark.parametrize("fault", ["429", "throttle"])
def test_throttling_pauses_the_whole_lms(campus, graded, monkeypatch, fault):
    monkeypatch.setattr(campus.runtime.settings, "retry_first_seconds", 600)
    first = graded(campus).queue(10)
    second = graded(campus, first.activity).queue(20)
    campus.lms.faults.fail_next("results", fault)
    campus.deliver()
    assert len(campus.lms.faults.of("results")) == 1
    campus.retry()
    assert (first.grade, second.grade) == (10, 20)


def test_retry_after_is_honoured(campus, graded, monkeypatch):
    def busy(_, start_response):
        start_response("429 Too Many Requests", [("Retry-After", "900")])
        return []

    student = graded(campus)
    monkeypatch.setattr(campus.lms.faults, "app", busy)
    student.send(10)
    assert campus.rows(Platform)[0].paused_until > now() + timedelta(seconds=800)


@pytest.mark.parametrize(
    ("mode", "spoil", "outcome"),
    [
        ("moodle", lambda it: it.campus.course.members.pop(it.user.id), ("failed", "not_student")),
        ("canvas", lambda it: it.campus.course.members.pop(it.user.id), ("failed", "not_student")),
        ("moodle", lambda it: it.lms.records.columns.clear(), ("failed", "gone")),
        ("moodle", lambda it: setattr(it.column, "locked", True), ("pending", "lms_error")),
        ("canvas", lambda it: setattr(it.column, "published", False), ("pending", "unpublished")),
        ("canvas", lambda it: setattr(it.column, "allowed_attempts", 0), ("failed", "attempts")),
        ("canvas", lambda it: setattr(it.column, "client_id", "another"), ("failed", "other_tool")),
    ],
)
def test_each_refusal_gets_its_cause(new_campus, graded, mode, spoil, outcome):
    student = graded(new_campus(mode))
    spoil(student)
    assert student.send(50).outcome == outcome


def test_canvass_test_student_posts_nothing(new_campus, graded):
    student = graded(new_campus("canvas"), custom={"student_view": "true"}).send(50)
    assert (student.campus.rows(Cell), student.posts) == ([], [])


def test_scores_follow_when_an_activity_gains_a_column(campus, graded):
    student = graded(campus, maximum=None).send(50)
    assert student.outcome == ("skipped", "no_column")
    line_item = {"label": "Ice", "scoreMaximum": 100, "resourceLinkId": student.activity.id}
    campus.lms.add_column(campus.course, campus.tool, line_item)
    campus.open(campus.teacher, student.activity)
    campus.deliver()
    assert student.grade == 50


def test_the_column_is_found_when_moodle_leaves_it_out_of_the_launch(campus, graded):
    _, activity = campus.add_quiz()
    second = {"label": "Extra", "scoreMaximum": 5, "resourceLinkId": activity.id}
    campus.lms.add_column(campus.course, campus.tool, second, tool_created=True)
    assert graded(campus, activity).send(50).grade == 50


def test_a_worker_that_was_overtaken_posts_nothing(campus, graded):
    student = graded(campus).queue(10)
    [cell] = campus.rows(Cell)
    stalled = dispatch._claim(campus.runtime, (student.deliveries[0].id, cell.id, cell.lease))
    assert student.send(20).grade is None  # The cell is leased.
    with campus.runtime.transaction() as db:
        db.get(Cell, cell.id).leased_until = now()
    campus.deliver()
    stalled.run()
    assert [post["scoreGiven"] for post in student.posts] == [20]


def test_one_slow_lms_holds_up_no_other(campus, new_campus, graded):
    slow = [graded(campus, campus.add_quiz()[1]).queue(10) for _ in range(campus.runtime.settings.lms_connections + 1)]
    quick, serve, waiting = graded(new_campus()).queue(20), campus.lms.faults.app, [True]
    campus.lms.faults.app = lambda *call: eventually(lambda: not waiting) and serve(*call)
    dispatch.deliver_due(campus.runtime)
    eventually(lambda: quick.grade == 20)
    assert not any(each.grade for each in slow)
    waiting.clear()
    campus.runtime.singleton(KeyedThreadPool).join(30)
    assert all(each.grade == 10 for each in slow)
