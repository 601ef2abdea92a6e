"""The delivery log, the student lookup, and comparing with the gradebook."""

import csv
import html
import io
import re

from lti_tool import courses
from lti_tool.passback import log
from lti_tool.review import lookup
from lti_tool.tables.courses import Course
from lti_tool.tables.passback import DeliveryTry
from lti_tool.tables.quizzes import Attempt
from tests.campus import words


def listed(page):
    return sorted(re.findall(r'/students/\d+" dir="auto">([^<]+)', page.text))


def test_the_log_filters_searches_sums_up_and_pages(campus, graded, monkeypatch):
    done = graded(campus, name="Élodie 100%").send(10)
    gone = graded(campus, done.activity, "Gone")
    del campus.course.members[gone.user.id]
    gone.send(20)
    graded(campus, name="Queued", title="Osmosis").queue(30)
    admin = campus.admin()

    assert "1 Waiting 1 Failing 0 In conflict" in words(admin.get())
    cases = {
        "view=failing": ["Gone"],
        "view=waiting": ["Queued"],
        "q=éLODIE": ["Élodie 100%"],
        "q=%25": ["Élodie 100%"],
        "q=chemistry+osmo": ["Queued"],
        f"activity={done.link.id}&view=delivered": ["Élodie 100%"],
        "until=2020-01-01": [],
        "q=%00": [],
    }
    for query, names in cases.items():
        assert listed(admin.get(f"?{query}")) == names, query
    for query in ("since=soon", "until=9999-12-31", "student=99999999999", "view=other"):
        assert admin.get(f"?{query}").status_code == 400

    monkeypatch.setattr(log, "PAGE_SIZE", 2)
    first = admin.get()
    older = html.unescape(re.search(r'href="/admin([^"]+)" rel="next"', first.text)[1])
    assert (listed(first), listed(admin.get(older))) == (["Gone", "Queued"], ["Élodie 100%"])


def test_a_search_ignores_accents_and_shows_every_match(campus, monkeypatch):
    names = ["Elodie Plain", "E\u0301lodie Łukasz", "Élodie Søren"]
    with campus.runtime.transaction() as db:
        for number, name in enumerate(names):
            courses.person_for(db, campus.platform, str(number), name)
    admin = campus.admin()
    for search, found in {"elodie": names, "ÉLODIE": names, "soren": names[2:], "lukasz": names[1:2]}.items():
        assert listed(admin.get(f"/students?q={search}")) == found, search
    monkeypatch.setattr(lookup, "PAGE_SIZE", 2)
    first, second = (admin.get(f"/students?q=elodie&page={page}") for page in (0, 1))
    assert ("1 to 2 of 3 Next" in words(first), sorted(listed(first) + listed(second))) == (True, names)


def test_each_try_shows_the_reply_the_cause_and_the_remedy(campus, graded):
    student = graded(campus)
    del campus.course.members[student.user.id]
    page = words(campus.admin().get(f"/deliveries/{student.send(20).deliveries[0].id}"))
    assert "400 Incorrect score received" in page
    assert "enrol them as a student, then resend" in page


def test_the_export_has_every_try_and_no_formula(campus, graded):
    campus.lms.faults.fail_next("scores", "503")
    graded(campus, name='=1+1, "x"').send(20)
    campus.retry()
    rows = list(csv.DictReader(io.StringIO(campus.admin().get("/deliveries.csv").data.decode("utf-8-sig"))))
    assert [(row["student"], row["status"]) for row in rows] == [('\'=1+1, "x"', "503"), ('\'=1+1, "x"', "200")]


def test_no_token_is_logged_even_if_the_lms_echoes_it(campus, graded, caplog):
    student, serve, secrets = graded(campus).send(10), campus.lms.faults.app, []

    def echo(environ, start_response):
        sent = environ.get("HTTP_AUTHORIZATION") or environ["wsgi.input"].read().decode()
        secrets.append(re.search(r"(?:Bearer |client_assertion=)([^&]+)", sent)[1])
        start_response("500 Error", [])
        return [f"could not handle {sent}".encode()]

    campus.lms.faults.app = echo
    student.send(20)
    campus.runtime.services._tokens.clear()
    campus.retry()
    campus.lms.faults.app = serve
    logged = caplog.text + " ".join(each.reply for each in campus.rows(DeliveryTry))
    assert logged.count("could not handle") == len(secrets) == 2
    assert not any(secret[-20:] in logged for secret in secrets)


def test_resending_many_takes_only_those_that_match(campus, graded):
    first = graded(campus).send(10)
    second, other = graded(campus, first.activity).send(20), graded(campus).send(30)
    campus.admin().post(f"/deliveries/resend?activity={first.link.id}", all="yes")
    assert [each.outcome[0] for each in (first, second, other)] == ["pending", "pending", "delivered"]


def test_comparing_finds_and_mends_differences(either, graded):
    first = graded(either, name="Agrees").send(10)
    lost, edited, typed = (graded(either, first.activity, name) for name in ("Lost", "Edited", "Typed"))
    either.lms.faults.fail_next("scores", "400")
    lost.send(20)
    edited.send(30)
    either.lms.edit_grade(first.column, edited.user, 35)
    either.lms.edit_grade(first.column, typed.user, 99)

    admin = either.admin()
    page = admin.get(f"/activities/{first.link.id}/compare")
    for line in ("1 grade agrees", "Lost 20 – ✕ Missing", "Edited 30 35 ! Edited", "Typed – 99 – Only in the LMS"):
        assert line in words(page)
    admin.post("/deliveries/resend", id=re.findall(r'name="id" value="(\d+)"', page.text))
    either.deliver()
    assert (lost.grade, edited.grade, typed.grade, edited.outcome[0]) == (20, 35, 99, "conflict")


def test_a_lookup_says_why_each_grade_is_missing(campus, graded):
    def student(name):
        return graded(campus, activity, name)

    quiz, activity = campus.add_quiz()
    student("delivered").send(10)
    conflicted, failing = student("conflict"), student("failing")
    campus.lms.edit_grade(conflicted.column, conflicted.user, 5)
    conflicted.send(10)
    campus.lms.faults.fail_next("scores", "400")
    failing.send(10)
    student("waiting").queue(10)
    student("not answered")
    student("held").tab.answer(quiz.questions[0], "An answer")
    with campus.runtime.transaction() as db:
        db.get(Attempt, campus.rows(Attempt)[0].id).state = "unmarkable"
        course = db.get(Course, quiz.course_id)
        listed_only = courses.person_for(db, course.platform, "from the roster", "never launched")
        courses.membership_for(db, course, listed_only).role = "student"
    student("awaiting marking").tab.answer(quiz.questions[0], "An answer")

    admin = campus.admin()
    states = "delivered, conflict, failing, waiting, not answered, held, never launched, awaiting marking"
    for state in states.split(", "):
        [path] = re.findall(
            rf'href="/admin(/students/\d+)" dir="auto">{state}<', admin.get(f"/students?q={state}").text
        )
        assert f"</span> {state.capitalize()}</span>" in admin.get(path).text, state


def test_teachers_see_and_resend_only_their_own_course(campus, graded):
    ours = graded(campus, name="Ours").send(10)
    theirs = graded(campus, campus.add_quiz(course=campus.lms.add_course("Other"))[1], "Theirs").send(20)
    teacher, other_course = campus.open(campus.teacher, ours.activity), f"course={theirs.link.course_id}"
    assert listed(teacher.get(f"/gradebook?{other_course}")) == ["Ours"]
    assert "Theirs" not in teacher.get(f"/gradebook/deliveries.csv?{other_course}").text
    assert listed(teacher.get("/gradebook/students?q=Theirs")) == []
    teacher.post(f"/gradebook/deliveries/resend?{other_course}", id=theirs.deliveries[0].id)
    teacher.post(f"/gradebook/deliveries/resend?{other_course}", all="yes")
    assert (ours.outcome[0], theirs.outcome[0]) == ("pending", "delivered")
