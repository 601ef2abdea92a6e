"""`keymark demo`, as someone trying Keymark meets it."""

import re
import socket
import stat
from contextlib import contextmanager

import pytest
import requests
from playwright.sync_api import expect

from lti_tool.demo.installation import Demo
from lti_tool.demo.sample import QUIZ
from lti_tool.settings import Settings
from tests.services import eventually, free_port, keymark, listening

expect.set_options(timeout=30_000)


@contextmanager
def running_demo(folder):
    demo = Demo(Settings(data_dir=folder), port=0)
    with demo.server:
        yield demo


def enter(page, demo, name):
    page.goto(demo.url)
    page.get_by_role("link", name=f"Enter as {name}").click()


def answer_first_question(page, demo, text, grade):
    enter(page, demo, "Demo Student")
    page.get_by_role("link", name=QUIZ.title).click()
    question = page.frame_locator("#tool").locator(".question").first
    question.get_by_role("textbox").fill(text)
    question.get_by_role("button", name=re.compile("^(Check|Try again)$")).click()
    (column,) = demo.lms.records.columns.values()
    [student] = [user for user in demo.lms.records.users.values() if user.name == "Demo Student"]
    eventually(lambda: (cell := column.cells.get(student.id)) and round(cell.score or 0) == grade)
    return question


def register_again(page, demo):
    page.get_by_role("link", name="Platforms").click()
    page.get_by_role("button", name="invitation link").click()
    invitation = page.locator("#invitation").input_value()
    page.goto(demo.url)
    page.get_by_role("link", name="tool settings").click()
    page.get_by_label("Registration link").fill(invitation)
    page.get_by_role("button", name="Register").click()
    page.frame_locator("#tool").get_by_role("button", name="Finish").click()
    expect(page.get_by_text("Client id")).to_have_count(2)


@pytest.mark.usefixtures("shared_grader")
def test_all_three_roles_and_a_restart_on_another_port(tmp_path, chromium):
    with chromium.new_context() as browser:
        page = browser.new_page()
        with running_demo(tmp_path) as first:
            question = answer_first_question(page, first, "It is less dense than water.", 10)
            expect(question.locator("li.missing mark.blank").first).to_be_visible()
            enter(page, first, "Demo Admin")
            expect(page.get_by_role("row").filter(has_text="Demo Student")).to_contain_text("Delivered")
            register_again(page, first)

        with running_demo(tmp_path) as second:
            assert second.password == first.password
            answer_first_question(page, second, QUIZ.questions[0].rubric.references[0].text, 20)
            enter(page, second, "Demo Teacher")
            page.get_by_role("link", name="Gradebook").click()
            expect(page.get_by_role("row").filter(has_text="Demo Student")).to_contain_text("2 of 10")
            page.get_by_role("link", name="Course", exact=True).click()
            page.get_by_role("link", name="Add a Keymark activity").nth(1).click()
            expect(page.frame_locator("#tool").get_by_label("Title")).to_be_visible()


def test_the_sample_quiz_marks_as_a_visitor_would_expect(trained_grader):
    for question in QUIZ.questions:
        results = trained_grader.grade(question.rubric, [question.rubric.references[0].text, "I do not know."])
        assert [result.score for result in results] == [1, 0]


def test_the_command_keeps_to_loopback_and_to_its_own_data(tmp_path):
    port, log, real = free_port(), tmp_path / "log", tmp_path / "real"
    settings = {"data_dir": real, "public_url": "https://keymark.example", "database_url": f"sqlite:///{real}/real.db"}
    with keymark("demo", "--port", port, settings=settings, log=log) as process:
        process.until(lambda: listening(port) and "Ctrl+C" in log.read_text())
        url = f"http://localhost:{port}"
        assert "Enter as Demo Student" in requests.get(url).text
        assert requests.get(f"{url}/admin").url == f"{url}/admin/login"
        assert requests.get(f"{url}/lms/enter-admin", headers={"Host": "rebound.example"}).status_code == 421
        socket.create_server(("127.0.0.2", port)).close()  # Refused if the demo listened on every address.
    password = real / "demo" / "admin-password"
    assert [path.name for path in real.iterdir()] == ["demo"]
    assert password.read_text() in log.read_text()
    assert stat.S_IMODE(password.stat().st_mode) == 0o600
    assert process.child.returncode == 0
