"""From a teacher's question to a score in the gradebook, in Chromium, with the trained model."""

import pytest
from playwright.sync_api import expect

from lti_tool.admin import accounts
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, PASSWORD
from tests.services import eventually


@pytest.mark.parametrize("deployment", ["embedded", "split"])
def test_a_student_improves_an_answer_and_the_score_reaches_the_gradebook(deployment, request, connect, new_page):
    campus = connect(request.getfixturevalue(deployment))
    lms, course, student = campus.lms, campus.course, campus.add_student("Sample Student")

    teacher = new_page(f"{lms.url}/as/{campus.teacher.id}/courses/{course.id}")
    teacher.get_by_role("link", name="Add a Keymark activity").click()
    tool = teacher.frame_locator("#tool")
    tool.get_by_label("Title").fill("Ice")
    tool.get_by_label("Question", exact=True).fill(ICE.question)
    tool.get_by_label("Model answer", exact=True).fill(ICE.references[0].text)
    tool.get_by_role("button", name="Save").click()
    tool.get_by_role("button", name="Add to course").click()
    expect(teacher.get_by_role("link", name="Ice")).to_be_visible()
    [activity] = lms.activities(course)

    page = new_page(f"{lms.url}/as/{student.id}/courses/{course.id}/activities/{activity.id}")
    quiz = page.frame_locator("#tool")
    quiz.get_by_label("Your answer").fill(HALF_RIGHT)
    quiz.get_by_role("button", name="Check").click()
    expect(quiz.locator(".text mark.covered").first).to_be_visible()
    expect(quiz.locator("li.missing mark.blank").first).to_be_visible()
    expect(quiz.locator(".sum")).to_contain_text("0.5 + 0 = 0.5 of 1 mark")
    assert "lattice" not in quiz.locator("body").inner_html()
    eventually(lambda: campus.grade(activity, student) == 50)

    quiz.get_by_label("Improve your answer").fill(ALL_RIGHT)
    quiz.get_by_role("button", name="Try again").click()
    expect(quiz.locator("li.covered")).to_have_count(2)
    expect(quiz.locator(".text.model")).to_contain_text("open lattice")
    expect(quiz.locator("#total")).to_contain_text("Total 1 of 1")
    eventually(lambda: campus.grade(activity, student) == 100)

    teacher.get_by_role("link", name="Gradebook").click()
    expect(teacher.locator(f"#cell-{lms.column_of(activity).id}-{student.id} .grade")).to_have_text("100")

    with campus.runtime.transaction() as db:
        accounts.set_password(db, PASSWORD)
    log = new_page(f"{campus.url}/admin")
    log.get_by_label("Password").fill(PASSWORD)
    log.get_by_role("button", name="Sign in").click()
    rows = log.get_by_role("row").filter(has_text="Sample Student")
    expect(rows).to_contain_text(["100 of 100", "50 of 100"])
    expect(rows).to_contain_text(["Delivered", "Delivered"])
