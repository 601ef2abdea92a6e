"""A question in Spanish, from the teacher's paste to the gradebook, in Chromium."""

from playwright.sync_api import expect

from tests.services import eventually


def test_a_spanish_question_goes_from_paste_to_gradebook(embedded, shared_grader, connect, new_page):
    shared_grader.read({"language": "es", "references": ["Hola"]})  # A download would outlast the editor's wait.
    campus = connect(embedded)
    lms, course, student = campus.lms, campus.course, campus.add_student("Sample Student")

    teacher = new_page(f"{lms.url}/as/{campus.teacher.id}/courses/{course.id}")
    teacher.get_by_role("link", name="Add a Keymark activity").click()
    tool = teacher.frame_locator("#tool")
    tool.get_by_label("Title").fill("Hielo")
    tool.get_by_label("Question", exact=True).fill("¿Por qué flota el hielo?")
    tool.get_by_label("Model answer", exact=True).fill(
        "El hielo es menos denso que el agua. Sus moléculas forman una red abierta."
    )
    expect(tool.locator("li.is-point")).to_have_count(2)
    expect(tool.locator("[data-field=language] option:checked")).to_have_text("Automatic: Spanish")
    tool.get_by_role("button", name="Save").click()
    tool.get_by_role("button", name="Add to course").click()
    expect(teacher.get_by_role("link", name="Hielo")).to_be_visible()
    [activity] = lms.activities(course)

    quiz = new_page(f"{lms.url}/as/{student.id}/courses/{course.id}/activities/{activity.id}").frame_locator("#tool")
    quiz.get_by_label("Your answer").fill("Porque es menos denso que el agua.")
    quiz.get_by_role("button", name="Check").click()
    expect(quiz.locator("[lang=es] mark.covered").first).to_contain_text("menos denso")
    assert "abierta" not in quiz.locator("body").inner_html()
    eventually(lambda: campus.grade(activity, student) == 50)

    quiz.get_by_label("Improve your answer").fill("sus moleculas forman una red abierta y es menos denso que el agua")
    quiz.get_by_role("button", name="Try again").click()
    eventually(lambda: campus.grade(activity, student) == 100)
