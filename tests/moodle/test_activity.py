"""Keymark as an external tool in Moodle, with third-party cookies blocked."""

import itertools
import re
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE
from tests.moodle.quiz import Quiz
from tests.moodle.site import query, wait_for

WEEKS = itertools.count(1)


@dataclass
class Activity:
    id: str
    name: str

    def open(self, visitor):
        return visitor.go("mod/lti/view.php", id=self.id).frame_locator("#contentframe")


def answer(frame, text):
    frame.get_by_label(re.compile("your answer", re.IGNORECASE)).fill(text)
    frame.get_by_role("button", name=re.compile("^(Check|Try again)$")).click()


def fill_editor(frame, title):
    write_new = frame.get_by_role("link", name="Write a new quiz")
    expect(write_new.or_(frame.get_by_label("Title"))).to_be_visible()
    if write_new.count():
        write_new.click()
    frame.get_by_label("Title").fill(title)
    frame.get_by_label("Question", exact=True).fill(ICE.question)
    frame.get_by_label("Model answer", exact=True).fill(ICE.references[0].text)
    expect(frame.locator(".reading")).to_be_visible()  # It moves the Save button when it comes.


@pytest.fixture
def activity(course, teacher, tool_id, picture):
    """Deep linking: the teacher writes a quiz in Moodle's Select content dialog."""
    name = f"Water and ice, week {next(WEEKS)}"
    page = teacher.go("course/modedit.php", add="lti", course=course, section=1, typeid=tool_id)
    teacher.settle()
    page.get_by_role("button", name="Select content").click()
    frame = page.frame_locator("#contentitem-page-iframe")
    fill_editor(frame, name)
    picture(page.locator(".modal.show .modal-content"), "moodle-select-content")
    frame.get_by_role("button", name="Save", exact=True).click()
    frame.get_by_role("button", name="Add to course").click()
    expect(page.locator("#id_name")).to_have_value(name)
    expect(page.locator(".modal.show")).to_have_count(0)
    teacher.press("Save and display")
    return Activity(query(page.url, "id"), name)


def test_the_browser_blocks_third_party_cookies(site, tool):
    page = site.admin.go("user/editor.php")
    page.set_content(f'<iframe src="{tool.url}/"></iframe>')
    kept = page.frames[1].evaluate("document.cookie = 'probe=1; Secure; SameSite=None'; document.cookie")
    assert "probe" not in kept


@pytest.mark.usefixtures("tool_id")
def test_the_connection_test_passes(tool_admin):
    page = tool_admin.go("admin/platforms")
    tool_admin.press(page.locator("tbody a").first)
    tool_admin.press("Test the connection")
    expect(page.get_by_label("Connection test")).to_contain_text("Passed")
    expect(page.get_by_label("Connection test")).not_to_contain_text("Failed")


def test_feedback_appears_and_the_score_reaches_the_gradebook(activity, course, teacher, student, tool_admin, picture):
    frame = activity.open(student)
    answer(frame, HALF_RIGHT)
    expect(frame.locator("li.missing mark.blank").first).to_be_visible()
    assert "lattice" not in frame.locator("body").inner_html()
    picture(student.page, "moodle-feedback")
    wait_for(lambda: teacher.grade(course, activity.name, student), 50)

    answer(activity.open(student), ALL_RIGHT)
    wait_for(lambda: teacher.grade(course, activity.name, student), 100)
    rows = tool_admin.go("admin").get_by_role("row").filter(has_text=activity.name)
    expect(rows).to_contain_text(["Delivered", "Delivered"])

    review = teacher.go("mod/lti/view.php", id=activity.id, action="gradeReport", user=student.id)
    expect(review.frame_locator("#contentframe").locator("main")).to_contain_text(student.name)
    expect(review.frame_locator("#contentframe").locator("main")).to_contain_text("hydrogen bonds")


def test_a_gradebook_override_survives_a_better_score(activity, course, teacher, student, tool_admin):
    answer(activity.open(student), HALF_RIGHT)
    wait_for(lambda: teacher.grade(course, activity.name, student), 50)
    teacher.override_grade(course, activity.name, student, 73)

    answer(activity.open(student), ALL_RIGHT)
    newest = lambda: tool_admin.go("admin").get_by_role("row").filter(has_text=activity.name).first  # noqa: E731
    wait_for(lambda: "Conflict" in newest().inner_text(), True)
    assert teacher.grade(course, activity.name, student) == 73


def test_a_copied_course_has_the_questions_and_its_own_grades(activity, site, course, teacher, student):
    answer(activity.open(student), HALF_RIGHT)
    wait_for(lambda: teacher.grade(course, activity.name, student), 50)

    copy = site.copy_course(course, user_data=False)
    link = student.go("mod/lti/index.php", id=copy).get_by_role("link", name=activity.name).last
    copied = Activity(query(link.get_attribute("href"), "id"), activity.name)
    expect(copied.open(teacher).get_by_role("link", name="Questions", exact=True)).to_be_visible()
    frame = copied.open(student)
    expect(frame.locator("main")).to_contain_text("3 tries left")
    answer(frame, ALL_RIGHT)
    wait_for(lambda: teacher.grade(copy, activity.name, student), 100)
    assert teacher.grade(course, activity.name, student) == 50


def test_an_activity_works_framed_in_a_description_question(activity, site, course, teacher, student):
    quiz = Quiz.create(teacher, course, "Framed", "deferredfeedback")
    embed = f'<iframe src="{site.url}/mod/lti/launch.php?id={activity.id}" width="100%" height="600"></iframe>'
    quiz.add_question("description", "Keymark", embed, {})
    quiz.add_multiple_choice()

    quiz.start(student)
    frame = student.page.frame_locator(".que.description iframe")
    answer(frame, HALF_RIGHT)
    expect(frame.locator("li.missing mark.blank").first).to_be_visible()
    wait_for(lambda: teacher.grade(course, activity.name, student), 50)
    assert quiz.grade(student) is None
