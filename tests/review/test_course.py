"""Staff's pages across a course's quizzes."""

import csv
import io
import re
from urllib.parse import urlencode

import pytest
from bs4 import BeautifulSoup

import grader
from lti_tool.admin import privacy
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.courses import GroupMembership, Link, Person
from lti_tool.tables.quizzes import Progress
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, contents, words
from tests.classroom import RUSSIAN, Classroom, decision

RUST = grader.Question(question="Why does a nail rust?", key_points=["Iron reacts with oxygen and café water."])
DENSE, BONDS = (point.text for point in ICE.key_points)


@pytest.fixture
def weeks(new_room):
    return new_room(title="Week 1"), new_room([RUST, ICE], title="Week 2")


def soup(reply):
    return BeautifulSoup(reply.text, "html.parser")


def follow(tab, reply, text):
    """The page behind the first link that starts with `text`."""
    found = next(each for each in soup(reply).select("a") if each.text.strip().startswith(text))
    return tab.client.get(tab.base.partition("/s/")[0] + found["href"].partition("#")[0])


def table(reply):
    return [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in soup(reply).select("tr")]


def sheet(reply):
    return list(csv.reader(io.StringIO(reply.text.removeprefix("\ufeff"))))


def save(tab, page, **changes):
    query = soup(page).select_one("#decision")["action"].partition("?")[2]
    return tab.follow(tab.post(f"/review?{query}", **decision(page) | changes))


def offered(reply):
    return [each["value"] for each in soup(reply).select("[data-fills] optgroup option")]


def test_one_queue_serves_every_quiz_and_each_mark_goes_to_its_own_activity(weeks):
    first, second = weeks
    ada = first.student(HALF_RIGHT)
    first.doubt()
    bo = second.student(WRONG).ask("About the nail")
    tab = first.teacher

    page = tab.get("/review")
    assert "Review (1)" in words(page)
    assert "1 answer waits in the course's other quizzes" in words(page)
    page = follow(tab, page, "Take all quizzes")
    assert all(each in words(page) for each in ("Review (2)", "Week 1 · Question 1"))
    page = save(tab, page, marks="1")
    assert all(each in words(page) for each in ("Review (1)", "Week 2 · Question 1", "About the nail"))
    assert "Nothing is waiting" in words(save(tab, page, marks="0.5"))
    assert (ada.grade, bo.grade) == (100, 25)
    links = {each.id: each.title for each in first.campus.rows(Link)}
    assert [links[each.link_id] for each in first.campus.rows(AuditEntry, action="Override")] == ["Week 1", "Week 2"]


def test_one_table_adds_up_the_quizzes_and_holds_what_an_assessed_one_holds(weeks, new_room):
    first, second = weeks
    exam, tab = new_room([ICE, ICE], title="Exam", mode="assessed"), first.teacher
    ada, bo = first.student(WRONG, ALL_RIGHT, name="Ada"), first.student(HALF_RIGHT, name="Bo")
    ada.move_to(second).answer(HALF_RIGHT, number=1)
    bo.move_to(exam).answer(ALL_RIGHT).answer(RUSSIAN, number=1)
    first.student(name="Cy")
    tab.answer(first.question, ALL_RIGHT)  # A preview.

    page = follow(tab, tab.get("/teach"), "All quizzes")
    assert [[re.sub(" To review", "", cell) for cell in row] for row in table(page)] == [
        ["Student", "Week 1 of 1", "Week 2 of 2", "Exam of 2", "Total of 5"],
        ["Ada", "1", "0.5", "–", "1.5"],
        ["Bo", "0.5", "–", "–", "–"],
        ["Cy", "–", "–", "–", "–"],
    ]
    assert [row[2:] for row in sheet(follow(tab, page, "Download marks"))] == [
        ["Week 1 of 1", "Week 2 of 2", "Exam of 2", "total of 5"],
        ["1.0", "0.5", "", "1.5"],
        ["0.5", "", "", ""],
        ["", "", "", ""],
    ]
    answers = sheet(follow(tab, page, "Download every answer"))
    assert [(row[0], row[-1], row[2], row[4]) for row in answers[1:]] == [
        *(("Ada", "Week 1", "1", "1"), ("Ada", "Week 1", "1", "2"), ("Ada", "Week 2", "2", "1")),
        *(("Bo", "Week 1", "1", "1"), ("Bo", "Exam", "1", "1"), ("Bo", "Exam", "2", "1")),
    ]
    form = {each["name"]: each["value"] for each in soup(page).select("[role=search] input")}
    assert [row[0] for row in table(tab.get(f"/teach?{urlencode(form)}&show=unanswered"))] == ["Student", "Cy"]

    term = follow(tab, page, "Ada")
    assert [[row[0].replace(" To review", ""), *row[1:]] for row in table(term)[1:]] == [
        ["Week 1 1 of 1 answered · 1 of 1 mark", "0% to 100%", "75%"],
        ["Week 2 1 of 2 answered · 0.5 of 2 marks", "25% to 25%", "25%"],
        ["Exam 0 of 2 answered", "–", "–"],
    ]
    assert f"{BONDS} Made Week 1, Q1 Missed Week 2, Q2" in words(term)
    assert DENSE not in words(term)
    assert BONDS not in words(follow(tab, page, "Bo"))  # Missed in the first week, and made in the exam.

    report = follow(tab, page, "Class")
    assert "50% mean score in the quizzes taken, leaving out a quiz for 1 student" in words(report)
    assert [(row[0], row[2]) for row in table(report)[1:4]] == [
        (f"Week 1, Q1 {BONDS}", "1 of 2 missed"),
        ("Week 2, Q2 The same point, asked again", "1 of 1 missed"),
        ("Exam, Q1 The same point, asked again", "0 of 1 missed"),
    ]


def test_any_quiz_of_the_course_can_be_run_from_any_activity(weeks):
    first, second = weeks
    student, tab = second.student(WRONG, name="Ada"), first.teacher
    page = follow(tab, tab.get("/teach"), "Week 2")
    work = follow(tab, page, "Ada")
    assert RUST.question in work.text
    seen = words(tab.get(f"/students/{student.id}/questions/{second.question.id}/feedback"))
    assert WRONG in seen
    assert seen in student.page
    tab.form_on(f"/students/{student.id}?quiz={second.quiz.id}", "Save mark")(marks="1")
    assert student.grade == 50
    editor = follow(tab, work, "Questions")
    for name in ("Edit", "Preview", "Test", "Regrade"):
        assert RUST.question in follow(tab, editor, name).text, name
    assert RUST.question not in follow(tab, editor, "Week 1").text

    assert tab.answer(second.question, WRONG).status_code == 303
    [link] = first.campus.rows(Link, quiz_id=second.quiz.id)
    assert {each.link_id for each in first.campus.rows(Progress)} == {link.id}


def test_a_student_stays_in_their_activity_and_staff_in_their_course(weeks):
    (first, second), campus = weeks, weeks[0].campus
    student = first.student(HALF_RIGHT, name="Ada")
    assert RUST.question not in student.tab.get(f"/quiz?quiz={second.quiz.id}").text
    assert student.tab.answer(second.question, WRONG).status_code == 404

    course = campus.lms.add_course("Another course")
    course.members |= {campus.teacher.id: "Instructor", student.user.id: "Learner"}
    _, activity = campus.add_quiz([ICE.model_copy(update={"question": "Other"})], course=course, title="Other")
    campus.open(student.user, activity)
    first.doubt()
    save(first.teacher, first.teacher.get(f"/answers?shown={student.attempts[0].id}"), comment="Week 1 was good")
    tab = campus.open(campus.teacher, activity)
    for path in ("/teach", "/review", "/class", "/bank", f"/students/{student.id}", "/results/answers.csv"):
        assert tab.get(f"{path}?quiz={first.quiz.id}").status_code == 404, path
        page = tab.get(f"{path}?quiz=all")
        assert page.status_code == 200, path
        assert not any(each in page.text for each in ("Week 1", DENSE if path != "/bank" else RUST.question)), path
    assert "Week 1" not in tab.get(f"/students/{student.id}").text
    assert tab.get(f"/answers?shown={student.attempts[0].id}&quiz=all").status_code == 404


@pytest.mark.one_database
def test_work_on_a_quiz_that_an_activity_no_longer_shows_is_left_out(weeks):
    first, second = weeks
    first.student(ALL_RIGHT, name="Ada").ask()
    with first.campus.runtime.transaction() as db:
        one, two = (db.get(Link, each.id) for each in first.campus.rows(Link))
        one.quiz_id = two.quiz_id = None
        db.flush()
        one.quiz_id, two.quiz_id = second.quiz.id, first.quiz.id
    assert table(first.teacher.get("/teach?quiz=all"))[1] == ["Ada", "–", "–", "–"]
    assert "Nothing is waiting" in first.teacher.get("/review?quiz=all").text


def test_review_names_no_student_until_asked(room):
    room.student(HALF_RIGHT, name="Ada").ask("Please look"), room.student(WRONG, name="Grace").ask()
    tab = room.teacher
    page = tab.get("/review")
    assert "A student asks for a person" in words(page)
    assert not any(each in page.text for each in ("Ada", "/students/"))
    page = follow(tab, page, "Show names")
    assert "Ada asks for a person" in words(page)
    page = save(tab, page)
    assert "Grace" in page.text
    assert "Grace" not in follow(tab, page, "Hide names").text


def test_comments_are_offered_again_and_go_when_their_student_is_erased(weeks):
    first, second = weeks
    campus, tab, assistant = first.campus, first.teacher, first.assistant()
    students = [first.student(WRONG) for _ in range(5)]

    def form(visitor, student):
        return visitor.get(f"/answers?shown={student.attempts[0].id}")

    for student, comment in zip(students, ["A <b>quokka</b> is no reason.", "Say why.", "Say why."], strict=False):
        save(tab, form(tab, student), comment=comment)
    tab.post(f"/students/{students[3].id}/questions/{first.question.id}", marks="0", comment="See me.")
    everyones = ["Say why.", "A <b>quokka</b> is no reason.", "See me."]
    assert offered(form(assistant, students[4])) == offered(tab.get(f"/students/{students[4].id}")) == everyones
    later = second.student(WRONG)
    assert (offered(form(tab, later)), offered(form(assistant, later))) == (everyones[:2], [])

    with campus.runtime.transaction() as db:
        privacy.erase(db, db.get(Person, students[0].id))
    assert offered(form(tab, later)) == ["Say why."]
    assert "quokka" not in str(contents(campus.runtime))


def test_the_bank_searches_every_quiz_and_copies_into_any(weeks):
    first, second = weeks
    tab = second.teacher

    def found(search):
        return [int(each["value"]) for each in soup(tab.get(f"/bank?search={search}")).select("[name=reuse]")]

    rust, ice = (each.id for each in second.quiz.questions)
    assert found("") == [rust, ice, first.question.id]
    assert (found("CAFE+nail"), found("lattice+week+1"), found("%25")) == ([rust], [first.question.id], [])
    form = soup(tab.get("/bank")).select_one("form.bank")
    assert [each.text for each in form.select("option")] == ["Week 1", "Week 2"]
    reply = tab.get(f"/quizzes/new?reuse={rust}&quiz={first.quiz.id}")
    editor = tab.client.get(first.campus.url + reply.headers["Location"])
    assert all(each in editor.text for each in ("Week 1", RUST.question, f'"source_id": {rust}', "1 question added"))
    assert f"/quizzes/{first.quiz.id}/edit" in reply.headers["Location"]

    second.save(questions=second.draft()["questions"][1:])
    assert found("nail") == []
    assert tab.get("/bank?course=999").status_code == 404


@pytest.mark.usefixtures("shared_grader")
def test_a_tutor_can_keep_to_their_groups(either):
    campus, room = either, Classroom(either, mode="assessed")
    ada, bo = (room.student(RUSSIAN, name=name) for name in ("Ada", "Bo"))
    assert "my groups" not in room.teacher.get("/teach").text

    def regroup(**groups):
        campus.course.groups = {name[1:]: [user.id for user in users] for name, users in groups.items()}
        return [campus.open(user, room.activity) for user in (ada.user, bo.user, campus.teacher)][-1]

    def listed(tab):
        return [row[0] for row in table(tab.get("/teach?quiz=all"))[1:]]

    assert "my groups" not in regroup(g1=[ada.user, bo.user, campus.teacher]).get("/teach").text
    tab = regroup(g1=[bo.user, campus.teacher], g11=[ada.user], g2=[bo.user, campus.teacher])
    page = words(tab.form_on("/review", "Keep to my groups")())
    assert all(each in page for each in ("Only your groups: 1 student.", "Review (1)", "1 held"))
    assert decision(tab.get("/review"))["shown"] == [str(bo.attempts[0].id)]
    assert listed(campus.open(campus.teacher, room.activity)) == ["Bo"]
    assert [row[0] for row in sheet(tab.get("/results/marks.csv"))[1:]] == ["Bo"]
    assert "1 of 1 student answered" in words(tab.get("/class"))
    assert "2 answers are held" in words(tab.get("/teach"))  # Releasing them reaches everyone.
    assert tab.get(f"/students/{ada.id}").status_code == 200
    assert listed(room.assistant()) == ["Ada", "Bo"]

    assert listed(regroup(g1=[bo.user], g11=[ada.user])) == ["Ada", "Bo"]
    assert listed(regroup(g1=[bo.user], g11=[ada.user, campus.teacher])) == ["Ada"]
    tab.form_on("/teach", "Show everyone")()
    assert listed(tab) == ["Ada", "Bo"]

    with campus.runtime.transaction() as db:
        person = db.get(Person, bo.id)
        assert [row["lms_id"] for row in privacy.export(db, person)["records"]["group_membership"]] == ["1"]
        privacy.erase(db, person)
    assert [each.lms_id for each in campus.rows(GroupMembership)] == ["11", "11"]
