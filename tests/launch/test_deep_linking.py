"""Deep linking, and which questions a link shows after it is copied."""

import jwt
import pytest

from lti_tool.authoring import quizzes
from lti_tool.lti.names import DEEP_LINKING
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.courses import CopyRequest, Link
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt, Quiz
from tests.campus import ICE, words
from tests.lms import hidden_fields, open_launch

pytestmark = pytest.mark.one_database


def sees_questions(campus, user, activity):
    return ICE.question in campus.open(user, activity).get("/quiz").text


def trust_history(campus):
    campus.admin().form_on("/copies", "Trust its course history")()


def rename(campus, quiz_id, title):
    with campus.runtime.transaction() as db:
        db.get(Quiz, quiz_id).title = title


def test_an_assignment_gets_a_column_out_of_100(either, graded):
    activity = either.place(either.open(either.teacher), either.add_quiz()[0])
    assert either.lms.column_of(activity).maximum == 100
    assert graded(either, activity).send(25).grade == 25


def test_cancelling_returns_no_items_and_no_null_data(campus):
    token = hidden_fields(campus.open(campus.teacher).post("/choose/cancel").text)[1]["JWT"]
    claims = jwt.decode(token, options={"verify_signature": False})
    assert claims[DEEP_LINKING + "content_items"] == []
    assert DEEP_LINKING + "data" not in claims


def test_a_student_cannot_deep_link(campus):
    assert open_launch(campus.lms, campus.launch(campus.add_student()), campus.client()).status_code == 403


@pytest.mark.parametrize("grading", ["none", "own"])
def test_from_canvass_editor_a_quiz_gives_feedback_only_or_makes_one_column(new_campus, graded, grading):
    campus = new_campus("canvas")
    quiz, teacher = campus.add_quiz(maximum=None)[0], campus.open(campus.teacher, placement="editor_button")
    assert teacher.post(f"/choose/{quiz.id}", grading="activity").status_code == 400
    activity = campus.place(teacher, quiz, grading=grading)
    campus.lms.faults.fail_next("lineitems", None, "lost")
    students = [graded(campus, activity).send(score) for score in (30, 60)]
    campus.retry()
    if grading == "none":
        assert (campus.lms.columns(campus.course), campus.rows(Delivery)) == ([], [])
        return
    [column] = campus.lms.columns(campus.course)
    assert [column.cells[each.user.id].score for each in students] == [30, 60]

    trust_history(campus)
    copy = campus.lms.copy_course(campus.course, "Next year")
    later = graded(campus, campus.lms.activities(copy)[-1]).send(90)
    [copied] = campus.lms.columns(copy)
    assert {user: cell.score for user, cell in copied.cells.items()} == {later.user.id: 90}
    graded(campus, campus.lms.copy_activity(activity, campus.course)).send(10)
    assert len(campus.lms.columns(campus.course)) == 2


def test_a_copied_course_gets_its_own_questions_and_column_and_no_attempts(either, graded):
    quiz, activity = either.add_quiz(mode="assessed")
    first = graded(either, activity)
    first.tab.answer(quiz.questions[0], "Last year's answer")
    with either.runtime.transaction() as db:
        db.get(Quiz, quiz.id).released_at = quiz.created_at
    [copied] = either.lms.activities(either.lms.copy_course(either.course, "Next year"))

    trust_history(either)
    page = either.open(first.user, copied).first_page().text  # A student gets there before any teacher.
    assert ICE.question in page
    assert "Last year" not in page
    assert [each.released_at for each in either.rows(Quiz)] == [quiz.created_at, None]
    assert len(either.rows(Attempt)) == 1
    assert graded(either, copied).send(80).grade == 80
    assert not first.column.cells


def test_a_copy_of_a_copy_starts_from_the_copy(campus):
    _, activity = campus.add_quiz(title="Original")
    campus.open(campus.teacher, activity)
    second = campus.lms.copy_course(campus.course, "Second year")
    campus.open(campus.teacher, campus.lms.activities(second)[0])
    rename(campus, campus.rows(Link)[-1].quiz_id, "Improved")
    third = campus.lms.copy_course(second, "Third year")
    assert "Improved" in campus.open(campus.teacher, campus.lms.activities(third)[0]).first_page().text


def test_a_duplicate_is_independent(campus, graded):
    original = graded(campus, title="Original").send(50)
    duplicate = campus.lms.copy_activity(original.activity, campus.course)
    assert sees_questions(campus, original.user, duplicate)
    rename(campus, campus.rows(Link)[-1].quiz_id, "Changed")
    assert "Original" in original.tab.get("/quiz").text
    assert not campus.lms.column_of(duplicate).cells


def test_an_import_works_once_a_teacher_of_the_source_opens_it(campus):
    _, activity = campus.add_quiz()
    campus.open(campus.teacher, activity)
    target = campus.lms.add_course("Another course")
    target.members[campus.teacher.id] = "Instructor"
    student, imported = campus.add_student(course=target), campus.lms.copy_activity(activity, target)
    assert not sees_questions(campus, student, imported)
    assert sees_questions(campus, campus.teacher, imported)
    assert sees_questions(campus, student, imported)


@pytest.mark.parametrize("decision", ["approve", "decline"])
def test_anyone_else_needs_the_sources_approval(campus, decision):
    _, activity = campus.add_quiz()
    # A student here, who read the content id and teaches another course.
    visitor, target = campus.add_student("Visiting Teacher"), campus.lms.add_course("Their course")
    campus.open(visitor, activity)
    target.members[visitor.id] = "Instructor"
    imported = campus.lms.copy_activity(activity, target)
    theirs = campus.open(visitor, imported)
    assert "belong to another course" in words(theirs.first_page())

    [asked] = campus.rows(CopyRequest)
    path = f"/copy-requests/{asked.id}"
    assert theirs.post(path, decision="approve").status_code == 404
    owner = campus.open(campus.teacher, activity)
    assert "Visiting Teacher asks for a copy" in words(owner.first_page())
    owner.post(path, decision=decision)
    assert sees_questions(campus, visitor, imported) == (decision == "approve")
    assert "asks for a copy" not in words(owner.first_page())


@pytest.mark.parametrize("by_title", [False, True])
@pytest.mark.parametrize("approver", ["staff", "administrator"])
def test_a_typed_course_history_only_asks(campus, by_title, approver):
    quiz, activity = campus.add_quiz()
    owner = campus.open(campus.teacher, activity)
    if by_title:
        with campus.runtime.transaction() as db:
            db.get(Link, campus.rows(Link)[0].id).content_id = ""
    other = campus.lms.add_course("Their course")
    outsider = campus.lms.add_user("Other Teacher", other, "Instructor")
    custom = {"context_history": campus.course.id} | ({} if by_title else {"keymark_quiz": quiz.content_id})
    theirs = campus.lms.add_activity(other, campus.tool, {"title": activity.title, "custom": custom})
    assert "belong to another course" in words(campus.open(outsider, theirs).first_page())
    assert not sees_questions(campus, campus.add_student(course=other), theirs)
    assert len(campus.rows(Quiz)) == 1

    tab, path = (owner, "/teach") if approver == "staff" else (campus.admin(), "/copies")
    assert "Other Teacher" in words(tab.get(path))
    tab.form_on(path, "Share a copy")()
    assert sees_questions(campus, outsider, theirs)
    assert campus.rows(AuditEntry, action="Approve a copy")[0].detail == "Ice, from Chemistry 101 to Their course"


def test_questions_never_cross_to_another_registration(campus, new_campus):
    quiz, activity = campus.add_quiz()
    campus.open(campus.teacher, activity)
    other = new_campus(issuer=campus.lms.issuer)  # The same issuer, and the same course and user ids.
    theirs = other.lms.add_activity(other.course, other.tool, {"custom": {"keymark_quiz": quiz.content_id}})
    assert "questions are not here" in words(other.open(other.teacher, theirs).first_page())
    assert (len(campus.rows(Quiz)), campus.rows(CopyRequest)) == (1, [])


def test_choosing_other_content_for_an_activity_switches_it(campus):
    (_, activity), (second, _) = campus.add_quiz(title="First"), campus.add_quiz(title="Second")
    campus.open(campus.teacher, activity)
    activity.custom["keymark_quiz"] = second.content_id
    assert "Second" in campus.open(campus.add_student(), activity).first_page().text


def test_an_activity_added_without_deep_linking_survives_a_course_copy(campus):
    quiz, activity = campus.add_quiz()
    activity.custom.clear()
    student = campus.add_student()
    assert "no questions yet" in words(campus.open(student, activity).first_page())
    with campus.runtime.transaction() as db:
        link = db.get(Link, campus.rows(Link)[0].id)
        link.quiz_id = quizzes.in_course(db, link.course_id, quiz.id).id
    [copied] = campus.lms.activities(campus.lms.copy_course(campus.course, "Next year"))
    assert not sees_questions(campus, student, copied)
    campus.open(campus.teacher, activity)
    assert sees_questions(campus, campus.teacher, copied)
    assert sees_questions(campus, student, copied)
    assert [each.actor_id for each in campus.rows(AuditEntry)] == [campus.person_id(campus.teacher)]
