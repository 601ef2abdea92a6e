"""Launching inside an LMS's frame, in a browser that blocks third-party cookies or all of them."""

import pytest
import requests
from playwright.sync_api import expect
from sqlalchemy import update

from lti_tool.launch import platforms
from lti_tool.server import Server
from lti_tool.settings import Settings
from lti_tool.tables.base import now
from lti_tool.tables.courses import Launch
from lti_tool.tables.platforms import Platform
from tests.campus import ICE


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with Server(Settings(data_dir=tmp_path_factory.mktemp("keymark")), port=0, workers=False) as server:
        yield server


@pytest.fixture
def no_framed_cookies(web, monkeypatch):
    """As in a browser without partitioned cookies, which keeps none in a third party's frame."""
    serve = web.app.wsgi_app

    def without(environ, start_response):
        def start(status, headers):
            framed = environ.get("HTTP_SEC_FETCH_DEST") == "iframe"
            return start_response(status, [pair for pair in headers if not (framed and "Partitioned" in pair[1])])

        return serve(environ, start)

    monkeypatch.setattr(web.app, "wsgi_app", without)


def visit(campus, new_page, questions=1):
    student, (_, activity) = campus.add_student(), campus.add_quiz([ICE] * questions)
    return new_page(f"{campus.lms.url}/as/{student.id}/courses/{campus.course.id}/activities/{activity.id}")


def reloads(page):
    expect(page.frame_locator("#tool").get_by_text(ICE.question).first).to_be_visible()
    frame = page.frame("tool")
    with frame.expect_navigation():
        frame.evaluate("location.reload()")
    expect(frame.get_by_text(ICE.question).first).to_be_visible()


def test_moodle_launches_with_a_partitioned_cookie(web, connect, new_page):
    campus = connect(web.runtime)
    page = visit(campus, new_page)
    reloads(page)
    assert not campus.rows(Launch)[-1].storage
    kept = [cookie for cookie in page.context.cookies() if cookie["domain"] == "localhost"]
    assert kept
    assert all(cookie.get("partitionKey") for cookie in kept)  # So third-party cookies really are blocked.


def test_canvas_launches_through_platform_storage_and_fits_the_frame(web, no_framed_cookies, connect, new_page):
    campus = connect(web.runtime, "canvas")
    page = visit(campus, new_page, questions=6)
    reloads(page)
    assert campus.rows(Launch)[-1].storage
    page.frame("tool").wait_for_function(
        "() => innerHeight > 1200 && document.documentElement.scrollHeight <= innerHeight + 4"
    )


def test_with_no_cookie_a_teachers_pages_work_in_their_tab_and_nowhere_else(web, no_framed_cookies, connect, new_page):
    campus = connect(web.runtime, "canvas")
    student, (_, activity) = campus.add_student("Confidential Name"), campus.add_quiz()
    campus.open(student, activity)
    page, used = new_page("about:blank"), []
    page.on("request", lambda request: "/s/" in request.url and used.append((request.method, request.url)))
    page.goto(f"{campus.lms.url}/as/{campus.teacher.id}/courses/{campus.course.id}/activities/{activity.id}")
    tool = page.frame_locator("#tool")
    with page.expect_download() as download:
        tool.get_by_role("link", name="Download marks").click()
    assert student.name in download.value.path().read_text()
    tool.get_by_role("link", name=student.name).click()
    tool.get_by_text("Set the question's mark").click()
    tool.get_by_label("Comment").fill("With no mark")
    tool.get_by_role("button", name="Save mark").click()
    expect(tool.get_by_role("alert")).to_contain_text("Give a mark with the comment")
    tool.get_by_label("Your mark").fill("1")
    tool.get_by_role("button", name="Save mark").click()
    expect(tool.get_by_role("status").filter(has_text="Saved.")).to_be_visible()

    tool.get_by_role("link", name="Questions", exact=True).click()
    tool.get_by_role("link", name="Regrade", exact=True).click()
    tool.get_by_role("button", name="Preview a regrade").click()
    expect(tool.get_by_role("progressbar")).to_be_visible()
    tool.get_by_role("link", name="Test", exact=True).click()
    sheet = b"answer,mark\nIt is light,1\n" + b" " * 100_000 + b"\n" + (b" " * 100_000 + b"\n") * 25
    tool.get_by_label("File", exact=True).set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": sheet})
    tool.get_by_label("Its marks are out of").fill("1")
    tool.get_by_role("button", name="Upload and test").click()
    expect(tool.get_by_text("Read 1 marked answer")).to_be_visible()
    tool.get_by_role("link", name="Preview", exact=True).click()
    tool.get_by_role("textbox").fill("A draft")
    expect(tool.get_by_text("Draft saved")).to_be_visible()

    for method, url in used:
        reply = requests.request(method, url, timeout=10)
        assert (reply.status_code, student.name in reply.text) == (401, False), url
    expect(new_page(page.frame("tool").url).get_by_text("works only where it was first opened")).to_be_visible()


def test_storage_that_never_answers_falls_back_to_the_cookie(web, connect, new_page):
    campus = connect(web.runtime, "canvas")
    page = new_page("about:blank")
    page.route("**/storage", lambda route: route.fulfill(body=""))
    student, (_, activity) = campus.add_student(), campus.add_quiz()
    page.goto(f"{campus.lms.url}/as/{student.id}/courses/{campus.course.id}/activities/{activity.id}")
    reloads(page)


def test_with_neither_a_new_window_is_offered(web, no_framed_cookies, connect, new_page):
    page = visit(connect(web.runtime), new_page)
    with page.expect_popup() as opened:
        page.frame_locator("#tool").get_by_role("button", name="Open in a new window").click()
    expect(opened.value.get_by_text(ICE.question)).to_be_visible()


def test_an_expired_launch_keeps_the_typed_answer(web, connect, new_page):
    page = visit(connect(web.runtime), new_page)
    quiz = page.frame_locator("#tool")
    quiz.get_by_role("textbox").fill("A long and careful answer")
    with web.runtime.transaction() as db:
        db.execute(update(Launch).values(expires_at=now()))
    quiz.get_by_role("button", name="Check").click()
    expect(quiz.get_by_role("alert")).to_contain_text("Open the activity again")
    expect(quiz.get_by_role("textbox")).to_have_value("A long and careful answer")
    page.reload()
    expect(quiz.get_by_role("textbox")).to_have_value("A long and careful answer")


def test_dynamic_registration_finishes_in_the_lmss_dialog(web, connect, new_page):
    campus = connect(web.runtime)
    with web.runtime.transaction() as db:
        link = f"{web.url}/lti/register?invite={platforms.invite(db)}"
    page = new_page(f"{campus.lms.url}/as/{campus.lms.add_user('Site Admin', admin=True).id}/site")
    page.locator("[name=url]").fill(link)
    page.locator("[name=url]").press("Enter")
    finish = page.frame_locator("iframe").get_by_role("button", name="Finish")
    expect(finish).to_be_visible()
    page.evaluate(
        "addEventListener('message', ({data}) => data.subject.endsWith('close') && console.log(data.subject), true)"
    )
    with page.expect_console_message(lambda line: line.text == "org.imsglobal.lti.close"):
        finish.click()
    assert len(campus.rows(Platform, issuer=campus.lms.issuer)) == 2
