"""A teacher's cell stays theirs, a withdrawn grade leaves the gradebook, and the pages say what is so."""

import pytest
from sqlalchemy import text

from lti_tool import database as databases
from lti_tool.attempts import submissions
from lti_tool.authoring import quizzes
from lti_tool.passback import pauses
from lti_tool.settings import Settings
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.courses import Link
from lti_tool.tables.passback import Cell
from lti_tool.tables.quizzes import Question, Quiz
from tests.campus import ICE, words


def cell_of(student):
    return student.column.cells[student.user.id]


def just_after_the_next_post(student, act):
    faults = student.lms.faults
    serve = faults.app

    def app(environ, start_response):
        reply = list(serve(environ, start_response))
        if environ["PATH_INFO"].endswith("/scores"):
            faults.app = serve
            act()
        return reply

    faults.app = app


@pytest.mark.parametrize("keep", [True, False])
def test_a_cell_stays_the_teachers_when_they_type_what_keymark_once_sent(new_campus, graded, keep):
    student = graded(new_campus("canvas")).send(0)
    student.lms.edit_grade(student.column, student.user, 70)
    student.send(20)
    if keep:
        student.decide("keep")
    student.lms.edit_grade(student.column, student.user, 0)
    assert (student.send(50).outcome, student.grade) == (("conflict", "edited"), 0)
    student.decide("send")
    student.campus.deliver()
    assert student.send(60).grade == 60


@pytest.mark.parametrize(("typed", "cause"), [(40, "edited"), (10, "edited"), (None, "emptied")])
def test_a_canvas_grade_typed_just_after_a_post_is_a_conflict(new_campus, graded, typed, cause):
    student = graded(new_campus("canvas")).send(10)
    just_after_the_next_post(student, lambda: student.lms.edit_grade(student.column, student.user, typed))
    assert student.send(50).outcome == ("conflict", cause)
    assert (student.send(80).outcome, student.grade) == (("conflict", cause), typed)


def test_an_excused_or_emptied_cell_is_a_conflict(either, graded):
    student = graded(either).send(30)
    either.lms.excuse(student.column, student.user)
    assert student.send(50).outcome == ("conflict", "emptied")
    either.admin().form_on(f"/deliveries/{student.deliveries[-1].id}", "Keep it empty")()
    assert (student.send(60).outcome, student.grade, cell_of(student).excused) == (("kept", "kept"), None, True)
    student.decide("send")
    either.deliver()
    assert (student.grade, cell_of(student).submissions <= 1) == (60, True)


def test_a_withdrawn_grade_is_cleared_and_the_next_is_sent(either, graded):
    student = graded(either).send(30).send(None)
    assert (student.outcome, student.grade) == (("delivered", "accepted"), None)
    assert "withdrawn" in cell_of(student).comments[-1]
    assert "Withdrawn" in words(either.admin().get(f"/students/{student.person_id}"))
    assert student.send(30).grade == 30
    either.lms.faults.fail_next("scores", "lost")
    assert (student.send(None).send(70).grade, cell_of(student).submissions <= 1) == (70, True)


@pytest.mark.parametrize("change", ["reset", "remove the question", "hold an answer"])
def test_every_way_to_lose_a_total_clears_it(campus, graded, change):
    student = graded(campus, rubrics=[ICE, ICE], mode="assessed").send(100)
    assert student.grade == 50
    first, second = campus.rows(Question, quiz_id=student.link.quiz_id)
    if change == "hold an answer":
        student.tab.answer(second, "An answer that waits")
    with campus.runtime.transaction() as db:
        quiz, link = db.get(Quiz, student.link.quiz_id), db.get(Link, student.link.id)
        if change == "reset":
            submissions.reset(db, link, student.person_id, quiz.questions)
        elif change == "remove the question":
            draft = quizzes.draft_of(quiz)
            del draft.questions[0]
            quizzes.update(db, quiz, draft)
        else:
            submissions.override(db, link, student.person_id, db.get(Question, first.id), 1, "")
    campus.deliver()
    assert (student.grade, "until every answer" in cell_of(student).comments[-1]) == (None, change == "hold an answer")


def test_a_withdrawal_never_clears_a_teachers_grade(new_campus, graded):
    student = graded(new_campus("canvas")).send(30)
    student.lms.edit_grade(student.column, student.user, 80)
    assert (student.send(None).outcome, student.grade, len(student.posts)) == (("conflict", "edited"), 80, 1)


@pytest.mark.parametrize("refuses", [False, True])
def test_where_the_lms_will_not_clear_staff_and_the_comment_say_so(new_campus, graded, refuses):
    student = graded(new_campus("blackboard")).send(30)
    student.column.clearable = False
    student.lms.faults.fail_next("scores", *["422"] * refuses)
    assert (student.send(None).outcome, student.grade) == (("failed", "not_cleared"), 30)
    assert "no longer stands" in cell_of(student).comments[-1]
    page = words(student.campus.open(student.campus.teacher, student.activity).get("/gradebook"))
    assert ("still in the gradebook" in page, "1 to check" in page) == (True, True)
    assert "no longer stands" not in cell_of(student.send(30)).comments[-1]


def test_a_pause_is_shown_and_the_admin_can_end_it(campus, graded):
    student, admin = graded(campus).queue(10), campus.admin()
    with campus.runtime.transaction() as db:
        pauses.pause(db, campus.platform.id, 900)
    staff, delivery = campus.open(campus.teacher, student.activity), student.deliveries[0]
    paths = ["", f"/students/{student.person_id}", f"/deliveries/{delivery.id}"]
    pages = [
        *map(admin.get, [*paths, f"/platforms/{campus.platform.id}"]),
        *(staff.get(f"/gradebook{p}") for p in paths),
    ]
    pages.append(admin.form_on(paths[2], "Resend")())
    assert all("paused for up to 15 min" in words(page) and "worker" not in words(page) for page in pages)
    assert "Send them now" not in words(staff.get("/gradebook"))
    admin.form_on("", "Send them now")()
    campus.deliver()
    assert student.grade == 10


def test_a_claim_about_the_gradebook_is_dated_or_read_afresh(new_campus, graded):
    student = graded(new_campus("canvas")).send(30)
    admin = student.campus.admin()
    student.lms.edit_grade(student.column, student.user, None)
    assert "As of 20" in words(admin.get(f"/students/{student.person_id}"))
    assert "the gradebook is empty" in words(admin.get(f"/deliveries/{student.deliveries[-1].id}"))

    student.lms.edit_grade(student.column, student.user, 70)
    path = f"/deliveries/{student.send(50).deliveries[-1].id}"
    keep = admin.form_on(path, "Keep the gradebook's 70")
    student.lms.edit_grade(student.column, student.user, 85)
    refused = keep()
    assert (refused.status_code, "Keep the gradebook's 85" in words(refused)) == (409, True)
    admin.form_on(path, "Keep")()
    assert student.campus.rows(AuditEntry)[-1].detail == "Gradebook 85, Keymark 50"
    assert student.send(60).outcome == ("kept", "kept")


def test_the_first_releases_decisions_and_penalties_are_migrated(tmp_path, new_database_url):
    at = "'2027-01-31 12:00:00.000000'"
    rows = [
        "platform (id, name, issuer, client_id, auth_url, token_url, jwks_url, token_audience, family, enabled, "
        f"created_at) VALUES (1, '', '', '', '', '', '', '', 'canvas', true, {at})",
        "course (id, platform_id, lms_id, title, deployment, line_items_url, scopes, roster_url) "
        "VALUES (1, 1, '', '', '', '', '[]', '')",
        "link (id, course_id, lms_id, title, content_id, grading, line_item_url, column_leased_until) "
        f"VALUES (1, 1, '', '', '', 'activity', '', {at})",
    ]
    for number, shown, kept, state in ((1, "NULL", 70, "kept"), (2, 40, "NULL", "delivered")):
        rows += [
            f"person (id, platform_id, lms_id, name, email) VALUES ({number}, 1, '{number}', '', '')",
            "cell (id, link_id, person_id, leased_until, lease, sent_score, sent_comment, shown_score, unconfirmed, "
            f"kept_score) VALUES ({number}, 1, {number}, {at}, 0, 50, '', {shown}, '[]', {kept})",
            "delivery (cell_id, platform_id, latest, score, comment, submitted_at, state, cause, failures, created_at, "
            f"queued_at, due_at) VALUES ({number}, 1, true, 50, '', {at}, '{state}', '', 0, {at}, {at}, {at})",
        ]
    settings = Settings(data_dir=tmp_path, database_url=new_database_url())
    with databases.opened(settings) as engine:
        with databases.altering(engine, tmp_path) as connection:
            databases.upgrade(connection, "0005")
            for row in rows:
                connection.execute(text(f"INSERT INTO {row}"))
        databases.migrate(engine, tmp_path)
        with engine.connect() as connection:
            kept, penalised = connection.execute(Cell.__table__.select().order_by(Cell.id))
    assert (kept.edited, kept.decision, kept.decided_score, kept.sent_score) == (True, "keep", 70, None)
    assert (penalised.edited, penalised.shown_score, penalised.submitted_at.day) == (False, None, 31)
