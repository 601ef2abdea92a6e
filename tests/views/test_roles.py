"""Every route, for every role, and from another course and another platform. A new route is tested unasked."""

from functools import partial
from types import SimpleNamespace

import pytest

from lti_tool.admin import accounts
from lti_tool.app import MAX_REQUEST_BYTES
from lti_tool.tables.courses import CopyRequest
from lti_tool.tables.platforms import Refusal
from lti_tool.tables.quizzes import Attempt
from lti_tool.tables.teaching import BackgroundJob
from tests.campus import ICE, PASSWORD, Visitor, contents, csrf
from tests.lms import open_launch

pytestmark = pytest.mark.one_database
SECRET = "Confidential"
PUBLIC = {
    "/": 200,
    "/healthz": 200,
    "/readyz": 503,
    "/metrics": 401,
    "/static/<path:filename>": 404,
    "/lti/jwks": 200,
    "/lti/canvas.json": 200,
    "/lti/login": 400,
    "/lti/launch": 400,
    "/lti/register": 403,
    "/admin/": 302,
    "/api/v1/openapi.json": 200,
}


@pytest.fixture
def world(campus, graded, server):
    """One course with something of everything in it, each marked with `SECRET`."""
    quiz, activity = campus.add_quiz([ICE.model_copy(update={"question": SECRET})], title=SECRET)
    student = graded(campus, activity, SECRET)
    student.tab.answer(quiz.questions[0], f"{SECRET} answer")
    campus.lms.edit_grade(student.column, student.user, 5)
    student.send(50)
    asking = campus.lms.add_course("Asking course")
    campus.open(campus.lms.add_user("Asker", asking, "Instructor"), campus.lms.copy_activity(activity, asking))
    known, campus.tool.deployment_id = campus.tool.deployment_id, "unknown"
    open_launch(campus.lms, campus.launch(campus.teacher), campus.client())
    campus.tool.deployment_id = known
    ids = {
        "quiz_id": quiz.id,
        "question_id": quiz.questions[0].id,
        "person_id": student.person_id,
        "attempt_id": campus.rows(Attempt)[0].id,
        "link_id": student.link.id,
        "delivery_id": student.deliveries[0].id,
        "request_id": campus.rows(CopyRequest)[0].id,
        "platform_id": campus.platform.id,
        "plugin": "qtype_keymark",
        "job_id": campus.rows(BackgroundJob)[0].id,
        "refusal_id": campus.rows(Refusal)[0].id,
    }

    def routes(prefix):
        """Rule, method and the path after `prefix`, reads before writes, naming this course's things."""
        urls = server.app.url_map.bind("localhost")
        for method in ("GET", "POST"):
            for rule in server.app.url_map.iter_rules():
                if method in rule.methods and rule.rule.startswith(prefix):
                    values = {name: "TOKEN" if name == "token" else ids.get(name, 1) for name in rule.arguments}
                    path = urls.build(rule.endpoint, values, method=method)
                    yield rule, method, path.removeprefix(prefix.replace("<token>", "TOKEN"))

    snapshot = partial(contents, campus.runtime)
    return SimpleNamespace(campus=campus, activity=activity, student=student, routes=routes, snapshot=snapshot)


def call(visitor, method, path):
    return visitor.get(path) if method == "GET" else visitor.post(path, decision="keep", all="yes", text="Typed")


def test_without_a_launch_or_a_login_only_the_public_routes_answer(world):
    client = world.campus.client()
    for rule, method, path in world.routes(""):
        reply = client.open(path, method=method)
        if rule.rule in PUBLIC:
            assert reply.status_code == PUBLIC[rule.rule], rule
        elif rule.rule == "/admin/login":
            assert reply.status_code == (200 if method == "GET" else 403)
        elif rule.rule.startswith("/admin"):
            assert reply.headers.get("Location") == "/admin/login", rule
        else:
            assert reply.status_code == 401, rule
        assert SECRET not in reply.text, rule


def test_a_student_reaches_only_the_students_pages_and_only_their_own_work(world):
    classmate = world.campus.open(world.campus.add_student(), world.activity)
    before = world.snapshot()
    for rule, method, path in world.routes("/s/<token>"):
        reply = call(classmate, method, path)
        if rule.endpoint.startswith(("student.", "tickets.", "pictures.")):
            assert reply.status_code < 500, rule
            assert reply.status_code not in (401, 403), rule
        else:
            assert reply.status_code == 403, rule
        assert f"{SECRET} answer" not in reply.text, rule
    assert all(rows <= after for rows, after in zip(before.values(), world.snapshot().values(), strict=True))


@pytest.mark.parametrize("choosing_content", [False, True])
def test_a_teacher_reaches_every_page_of_their_course(world, choosing_content):
    teacher = world.campus.open(world.campus.teacher, None if choosing_content else world.activity)
    for rule, method, path in world.routes("/s/<token>"):
        status = call(teacher, method, path).status_code
        assert status < 500, rule
        assert status not in (401, 403), rule
        if method == "GET" and rule.endpoint.startswith("deep_linking.c" if choosing_content else "gradebook."):
            assert status == 200, rule


@pytest.mark.parametrize("role", ["Instructor", "Learner"])
@pytest.mark.parametrize("origin", ["another course", "another platform"])
def test_an_outsider_sees_and_changes_nothing(world, new_campus, origin, role):
    before = world.snapshot()
    # The other platform has the same issuer, and the same ids for its course, activity and people.
    campus = world.campus if origin == "another course" else new_campus(issuer=world.campus.lms.issuer)
    course = campus.lms.add_course("Theirs") if campus is world.campus else campus.course
    user, (_, activity) = campus.lms.add_user("Outsider", course, role), campus.add_quiz(course=course)
    visitors = [campus.open(user, activity)] + ([campus.open(user, course=course)] if role == "Instructor" else [])
    for visitor in visitors:
        for rule, method, path in world.routes("/s/<token>"):
            reply = call(visitor, method, path)
            assert SECRET not in reply.text, rule
            assert reply.status_code < 500, rule
            if any(name.endswith("_id") for name in rule.arguments):
                assert reply.status_code in (403, 404), rule
    after = world.snapshot()
    assert not [name for name in before if not before[name] <= after[name]]


def test_a_launch_is_no_admin_login_and_an_admin_login_is_no_launch(world):
    campus = world.campus
    site_admin = campus.open(campus.lms.add_user("Site Admin", admin=True), world.activity)
    for tab in (site_admin, world.student.tab):
        for rule, method, path in world.routes("/admin"):
            if rule.endpoint not in ("admin.login", "admin.slash"):
                reply = call(Visitor(tab.client, f"{campus.url}/admin"), method, path)
                assert reply.headers.get("Location") == "/admin/login", rule
    admin = Visitor(campus.admin().client, site_admin.base)
    for rule, method, path in world.routes("/s/<token>"):
        assert call(admin, method, path).status_code == 401, rule


def test_the_admin_reaches_every_page_but_not_without_the_csrf_token(world):
    admin = world.campus.admin()
    forged = Visitor(admin.client, admin.base)
    for rule, method, path in world.routes("/admin"):
        if method == "POST":
            assert call(forged, method, path).status_code == 403, rule
        if rule.endpoint not in ("admin.login", "admin.logout", "admin.slash"):
            reply = call(admin, method, path)
            assert reply.status_code in ((200,) if method == "GET" else (200, 303, 400, 404, 409)), rule
            assert reply.headers.get("Location") != "/admin/login", rule
            assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_no_form_of_a_launch_is_taken_from_another_site(world):
    teacher = world.campus.open(world.campus.teacher, world.activity)
    for rule, method, path in world.routes("/s/<token>"):
        if method == "POST":
            assert (
                teacher.client.post(teacher.base + path, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
            ), rule


def test_there_is_no_default_password_and_guessing_is_throttled(campus):
    client = campus.client()
    guest = Visitor(client, f"{campus.url}/admin", form=csrf(client.get("/admin/login")))
    assert "No password has been set" in guest.post("/login", password="").text
    with campus.runtime.transaction() as db:
        accounts.set_password(db, PASSWORD)
    assert [guest.post("/login", password="a guess").status_code for _ in range(5)] == [403] * 5
    assert guest.post("/login", password=PASSWORD).status_code == 429


def test_signing_out_or_a_new_password_ends_a_login(campus):
    first = campus.admin()
    second = campus.admin()  # This sets the password again.
    cookie = second.client.get_cookie("keymark_admin", path="/admin").value
    assert (first.get().status_code, second.get().status_code) == (303, 200)
    second.post("/logout")
    second.client.set_cookie("keymark_admin", cookie, path="/admin")
    assert second.get().status_code == 303


def test_an_oversized_request_is_refused(campus):
    assert campus.client().post("/lti/login", data={"iss": "x" * MAX_REQUEST_BYTES}).status_code == 413
