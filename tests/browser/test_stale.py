"""A student's page with a lost reply, a second tab, a slow network and a question that changes."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from lti_tool.demo.messages import login_fields
from tests.campus import HALF_RIGHT, WRONG
from tests.classroom import Classroom


@pytest.fixture
def sitting(campus, shared_grader, new_page):
    room = Classroom(campus)
    student = room.student()
    login = login_fields(campus.lms, campus.launch(student.user, room.activity))
    page = new_page("about:blank")
    page.goto(f"{campus.tool.login_url}?{urlencode(login)}")
    return room, student, page


def test_a_lost_reply_another_tab_and_a_changed_question_lose_no_words_and_no_try(sitting):
    room, student, page = sitting
    box, alert, send = page.get_by_role("textbox"), page.get_by_role("alert"), page.locator(".answer-form button")
    page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
    box.fill(WRONG)
    send.click()
    expect(alert).to_contain_text("cannot be reached")
    room.campus.mark()
    send.click()
    expect(alert).to_contain_text("already had that answer")
    expect(page.locator(".question")).to_contain_text("2 tries left")
    expect(page.locator(".outcome")).to_contain_text("Missing")

    student.answer(HALF_RIGHT)  # In another tab.
    box.fill("Typed in the stale tab")
    expect(page.get_by_text("Draft saved")).to_be_visible()
    assert "Typed in the stale tab" in student.page
    send.click()
    expect(alert).to_contain_text("out of date")
    expect(page.locator(".question")).to_contain_text("1 try left")
    expect(box).to_have_value("Typed in the stale tab")

    edited = room.draft()
    edited["questions"][0]["rubric"]["question"] = "Why do icebergs float?"
    room.save(edited)
    send.click()
    expect(alert).to_contain_text("This question has changed")
    expect(page.locator(".prompt")).to_have_text("Why do icebergs float?")
    page.reload()
    expect(box).to_have_value("Typed in the stale tab")
    assert len(student.attempts) == 2


def test_a_slow_send_shows_has_a_limit_and_keeps_words_typed_meanwhile(sitting):
    room, student, page = sitting
    box, send, held = page.get_by_role("textbox"), page.locator(".answer-form button"), []
    page.route("**/answer", lambda route: held.append(route))
    page.evaluate(
        "() => { window.limit = AbortSignal.timeout; AbortSignal.timeout = () => limit.call(AbortSignal, 300) }"
    )
    box.fill(WRONG)
    send.click()
    expect(page.get_by_role("alert")).to_contain_text("did not reply in time")

    page.evaluate("() => { AbortSignal.timeout = window.limit }")
    with page.expect_request("**/answer"):
        send.click()
    expect(page.get_by_text("Sending…")).to_be_visible()
    box.press("End")
    page.keyboard.type(" And")
    held[-1].continue_()
    expect(page.locator(".marking")).to_be_visible()
    page.keyboard.type(" then")
    room.campus.mark()
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    page.keyboard.type(" tea.")
    expect(box).to_have_value(f"{WRONG} And then tea.")
    expect(page.get_by_text("Draft saved")).to_be_visible()
    assert [each.text for each in student.attempts] == [WRONG]
    assert f"{WRONG} And then tea." in student.page
