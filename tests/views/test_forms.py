"""A post is safe to repeat, and a refusal is shown on its form."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from bs4 import BeautifulSoup
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from lti_tool.tables.api import ApiKey
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.quizzes import Attempt
from lti_tool.views import receipts
from lti_tool.views.receipts import ALREADY
from tests.campus import contents, words


def new_key(page):
    return re.search(r'id="new-key" value="([^"]+)"', page.text)[1]


def refused_form(reply):
    """The refusal, and the element that it stands above."""
    alert = BeautifulSoup(reply.text, "html.parser").select_one("[role=alert]")
    return alert.text, alert.find_next_sibling()


def test_a_form_sent_twice_makes_one_key_and_shows_it_both_times(campus):
    admin = campus.admin()
    create = admin.form_on("/api", "Create a key")
    first, second = create(name="Robot"), create(name="Robot")
    assert (ALREADY in words(first), ALREADY in words(second)) == (False, True)
    assert (new_key(first), len(campus.rows(ApiKey))) == (new_key(second), 1)
    assert new_key(first) not in repr(contents(campus.runtime))

    assert new_key(create(name="Another robot")) != new_key(first)
    assert ALREADY not in words(admin.form_on("/api", "Create a key")(name="Robot"))
    assert new_key(first) not in campus.admin().client.get(first.request.url).text


def test_a_secret_is_shown_only_for_a_while(campus, monkeypatch):
    monkeypatch.setattr(receipts, "SECRET_LIFE", timedelta())
    assert "new-key" not in campus.admin().form_on("/api", "Create a key")(name="Robot").text


def test_a_scripts_posts_at_the_same_moment_have_the_effect_of_one(campus):
    admin, headers = campus.admin(), {"X-Requested-With": "fetch", "Idempotency-Key": "one"}

    def create(_):
        return admin.client.post(f"{admin.base}/api", data=admin.form | {"name": "Robot"}, headers=headers).json["next"]

    with ThreadPoolExecutor(4) as pool:
        assert sorted("again" in each for each in pool.map(create, range(4))) == [False, True, True, True]
    assert len(campus.rows(ApiKey)) == len(campus.rows(AuditEntry, action="Create an API key")) == 1


def test_a_repeat_that_the_view_would_refuse_says_that_it_is_done(campus, graded):
    student = graded(campus)
    campus.lms.edit_grade(student.column, student.user, 5)
    delivery, staff = student.send(50).deliveries[-1], campus.open(campus.teacher, student.activity)
    send = staff.form_on(f"/gradebook/deliveries/{delivery.id}", "Send Keymark's")
    erase = campus.admin().form_on(f"/students/{student.person_id}", "Erase")
    assert [ALREADY in words(send()) for _ in range(2)] == [False, True]
    assert [ALREADY in words(erase(lms_id=student.user.id)) for _ in range(2)] == [False, True]


def test_a_refusal_is_shown_on_its_form_with_what_was_typed(campus, graded):
    student, admin, typed = graded(campus).send(50), campus.admin(), '"><b>&amp; é'
    reply = admin.form_on(f"/students/{student.person_id}", "Erase")(lms_id=typed)
    message, form = refused_form(reply)
    assert (reply.status_code, form.select_one("[name=lms_id]")["value"]) == (400, typed)
    assert "nothing was erased" in message

    reply = admin.form_on(f"/platforms/{campus.platform.id}", "Save")(jwks_url="keys", deployments="</textarea>\n8")
    _, form = refused_form(reply)
    assert (form.select_one("[name=jwks_url]")["value"], form.textarea.text) == ("keys", "\n</textarea>\n8")

    staff = campus.open(campus.teacher, student.activity)
    message, form = refused_form(staff.form_on("/gradebook?view=delivered", "Resend selected")())
    assert (message, "Test Student" in form.text) == ("Tick the deliveries to resend.", True)
    reply = staff.get("/gradebook?since=soon&view=kept", headers={"Referer": f"{staff.base}/gradebook"})
    assert refused_form(reply)[1].select_one("[selected]")["value"] == "kept"


def test_a_link_that_is_refused_leaves_a_way_back(campus, graded):
    student, admin = graded(campus).send(50), campus.admin()
    campus.lms.faults.fail_next("results", "503")
    reply = admin.get(f"/activities/{student.link.id}/compare", headers={"Referer": admin.base})
    assert (reply.status_code, "Scores sent to the gradebook" in words(reply)) == (502, True)
    assert "The LMS had an error" in refused_form(reply)[0]
    assert 'href="/admin"' in admin.get("/deliveries/999999").text


def test_values_from_another_site_are_never_put_in_a_form(campus):
    admin = campus.admin()
    reply = admin.form_on("/platforms/new", "Save")(csrf="wrong", issuer="https://elsewhere.example")
    assert (reply.status_code, "elsewhere.example" in reply.text) == (403, False)


def test_a_write_that_loses_the_database_is_explained(campus, request):
    quiz, activity = campus.add_quiz()
    tab = campus.open(campus.add_student(), activity)

    def lose(*_):
        raise OperationalError("INSERT", None, ConnectionError())

    event.listen(Attempt, "before_insert", lose)
    request.addfinalizer(lambda: event.remove(Attempt, "before_insert", lose))
    reply = tab.answer(quiz.questions[0], "It is less dense.")
    assert (reply.status_code, "cannot use its database" in words(reply)) == (503, True)
