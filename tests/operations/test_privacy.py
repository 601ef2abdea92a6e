"""Export, erasure, retention, the audit trail, and each student's rate."""

import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from lti_tool.admin import cleanup, privacy
from lti_tool.grading import examples
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.base import now
from lti_tool.tables.courses import Membership, Person
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Quiz
from lti_tool.views.access import RateLimiter
from tests.campus import HALF_RIGHT, contents, words
from tests.graded import Graded
from tests.lms import open_launch


@pytest.fixture
def pair(campus, shared_grader):
    """The admin, and two students who each have something of everything."""
    quiz, activity = campus.add_quiz()
    students = [Graded(campus, activity, name) for name in ("Zanzibar", "Quokka")]
    known, campus.tool.deployment_id = campus.tool.deployment_id, "unknown"
    for each in students:
        each.tab.answer(quiz.questions[0], f"{HALF_RIGHT} So says {each.user.name}.")
        open_launch(campus.lms, campus.launch(each.user, activity), campus.client())
    campus.tool.deployment_id = known
    campus.mark()
    campus.deliver()
    admin = campus.admin()
    admin.post("/deliveries/resend", all="yes")
    return admin, *students


def test_an_export_has_all_of_one_students_data_and_nobody_elses(pair):
    admin, student, _ = pair
    reply = admin.post(f"/students/{student.person_id}/export")
    records = reply.json["records"]
    assert {"person", "membership", "visit", "launch", "progress", "delivery", "delivery_try", "refusal"} < set(records)
    [attempt] = records["attempt"]
    assert attempt["text"].endswith("So says Zanzibar.")
    assert reply.json["question_versions"][str(attempt["version_id"])] == "Why does ice float?"
    assert "Quokka" not in reply.text
    assert "digest" not in reply.text


def test_erasing_leaves_no_trace_of_one_student_and_all_of_the_other(campus, pair, database):
    admin, student, other = pair
    theirs = admin.post(f"/students/{other.person_id}/export").json["records"]
    assert admin.post(f"/students/{student.person_id}/erase", lms_id=other.user.id).status_code == 400
    assert admin.post(f"/students/{student.person_id}/erase", lms_id=student.user.id).status_code == 303
    assert "Zanzibar" not in repr(contents(campus.runtime))
    assert student.tab.get("/quiz").status_code == 401
    kept = admin.post(f"/students/{other.person_id}/export").json["records"]
    assert kept | {"audit_entry": kept["audit_entry"][:-1]} == theirs
    assert "Erase a person" in words(admin.get("/audit"))
    if database == "sqlite":
        stored = b"".join(file.read_bytes() for file in campus.runtime.settings.data_dir.glob("keymark.db*"))
        assert (b"Zanzibar" in stored, b"Quokka" in stored) == (False, True)


def test_someone_known_only_from_refused_launches_is_found_exported_and_erased(campus):
    (_, activity), admin = campus.add_quiz(), campus.admin()
    campus.tool.deployment_id = "unknown"
    user, other = campus.add_student("Zanzibar"), campus.add_student("Quokka")
    for each in (user, user, other):
        open_launch(campus.lms, campus.launch(each, activity), campus.client())
    [path] = re.findall(r'href="/admin(/refusals/[^"]+)"', admin.get("/students?q=zanzibar").text)
    exported = admin.form_on(path, "Export")().json["records"]
    assert (list(exported), [each["person"] for each in exported["refusal"]]) == (["refusal"], ["Zanzibar"] * 2)
    admin.form_on(path, "Erase")(lms_id=user.id)
    assert [name in repr(contents(campus.runtime)) for name in ("Zanzibar", "Quokka")] == [False, True]


def test_erasing_a_student_removes_their_example_from_a_copied_course_too(campus):
    student = Graded(campus)
    with campus.runtime.transaction() as db:
        [question] = db.get(Quiz, student.link.quiz_id).questions
        authors = {"The student's": student.person_id, "The teacher's": None}
        taught = [LabelledAnswer(text=text, person_id=author, score=1, taught=True) for text, author in authors.items()]
        examples.add(db, question, taught)
    next_year = campus.lms.add_course("Next year")
    next_year.members[campus.teacher.id] = "Instructor"
    campus.open(campus.teacher, student.activity)
    campus.open(campus.teacher, campus.lms.copy_activity(student.activity, next_year))
    assert len(campus.rows(LabelledAnswer, text="The student's")) == 2
    campus.admin().post(f"/students/{student.person_id}/erase", lms_id=student.user.id)
    assert [each.text for each in campus.rows(LabelledAnswer)] == ["The teacher's"] * 2


def test_retention_clears_students_from_idle_courses_only(campus, pair, monkeypatch):
    _, gone, staying = pair
    campus.open(campus.teacher, gone.activity)
    with campus.runtime.transaction() as db:
        db.execute(update(Membership).values(launched_at=now() - timedelta(days=400)))
    current = campus.lms.add_course("This year's")
    current.members[staying.user.id] = "Learner"
    quiz, activity = campus.add_quiz(course=current)
    campus.open(staying.user, activity).answer(quiz.questions[0], "This year's answer")
    monkeypatch.setattr(cleanup, "EVERY_SECONDS", 0)
    monkeypatch.setattr(privacy, "STUDENTS_AT_ONCE", 1)

    def answers_kept(days):
        monkeypatch.setattr(campus.runtime.settings, "retention_days", days)
        for _ in range(3):
            cleanup.clean_up(campus.runtime)
        return [each.text for each in campus.rows(Attempt)]

    assert [len(answers_kept(days)) for days in (None, 401)] == [3, 3]
    assert answers_kept(365) == ["This year's answer"]
    assert {each.name for each in campus.rows(Person)} == {"Quokka", "Test Teacher"}
    assert len(campus.rows(Quiz)) == 2
    assert "Zanzibar" not in repr(contents(campus.runtime))


def test_the_audit_trail_says_who_did_what_to_whom(campus):
    student, admin = Graded(campus, name="Quokka"), campus.admin()
    campus.lms.edit_grade(student.column, student.user, 5)
    student.send(50).decide("keep")
    admin.post("/deliveries/resend", all="yes")
    admin.post(f"/platforms/{campus.platform.id}/switch", enabled="no")
    assert admin.post("/platforms/new", issuer="refused").status_code == 400
    assert [(each.role, each.action, each.person_id) for each in campus.rows(AuditEntry)] == [
        ("administrator", "Sign in", None),
        ("staff", "Keep the gradebook's grade", student.person_id),
        ("administrator", "Resend", student.person_id),
        ("administrator", "Switch a platform off", None),
    ]
    found = words(admin.get("/audit?q=teacher"))
    assert "Gradebook 5, Keymark 50 Test Teacher Quokka Ice" in found
    assert "Resend" not in found


def test_a_students_rate_is_limited_across_tabs_and_slows_nobody_else(campus, monkeypatch):
    monkeypatch.setattr(campus.runtime.settings, "student_posts_per_minute", 2)
    campus.runtime.singleton(RateLimiter).__init__(campus.runtime)
    (quiz, activity), hasty = campus.add_quiz(), campus.add_student()
    tabs = [campus.open(user, activity) for user in (hasty, hasty, hasty, campus.add_student())]
    assert [tab.answer(quiz.questions[0], HALF_RIGHT).status_code for tab in tabs] == [303, 303, 429, 303]
    assert tabs[0].get("/quiz").status_code == 200
