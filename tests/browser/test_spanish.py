"""A Spanish question and a Spanish launch, from paste to gradebook, in Chromium, with the multilingual model."""

from playwright.sync_api import expect

from tests.services import eventually

QUESTION = "¿Por qué flota el hielo en el agua?"
DENSITY = "El hielo es menos denso que el agua líquida."
LATTICE = "Los puentes de hidrógeno mantienen las moléculas en una red abierta."


def test_a_spanish_question_goes_from_paste_to_gradebook(embedded, shared_grader, connect, new_page):
    # The first use of the model may download and export it, which no page should be timed on.
    shared_grader.grade({"question": QUESTION, "references": [DENSITY]}, [DENSITY])
    campus = connect(embedded)
    lms, course, student = campus.lms, campus.course, campus.add_student("Sample Student")
    student.locale = "es"

    teacher = new_page(f"{lms.url}/as/{campus.teacher.id}/courses/{course.id}")
    teacher.get_by_role("link", name="Add a Keymark activity").click()
    tool = teacher.frame_locator("#tool")
    tool.get_by_label("Title").fill("Hielo")
    tool.get_by_label("Question", exact=True).fill(QUESTION)
    tool.get_by_label("Model answer", exact=True).fill(f"{DENSITY} {LATTICE}")
    tool.get_by_role("button", name="Save").click()
    tool.get_by_role("button", name="Add to course").click()
    expect(teacher.get_by_role("link", name="Hielo")).to_be_visible()
    [activity] = lms.activities(course)

    page = new_page(f"{lms.url}/as/{student.id}/courses/{course.id}/activities/{activity.id}")
    quiz = page.frame_locator("#tool")
    expect(quiz.locator(".prompt")).to_have_attribute("lang", "es")
    quiz.get_by_label("Tu respuesta").fill("Porque el hielo es menos denso que el agua líquida.")
    expect(quiz.locator(".draft")).to_have_text("Borrador guardado")
    quiz.get_by_role("button", name="Comprobar").click()
    expect(quiz.locator(".sum")).to_contain_text("0,5 + 0 = 0,5 de 1 punto")
    expect(quiz.locator("li.missing")).to_contain_text("Falta")
    assert "hidrógeno" not in quiz.locator("body").inner_html()
    eventually(lambda: campus.grade(activity, student) == 50)

    quiz.get_by_label("Mejora tu respuesta").fill(f"{DENSITY} Además, {LATTICE.lower()}")
    quiz.get_by_role("button", name="Intentar de nuevo").click()
    expect(quiz.locator("#total")).to_contain_text("Total 1 de 1")
    eventually(lambda: campus.grade(activity, student) == 100)
    assert lms.column_of(activity).cells[student.id].comments == ["Keymark: 1 de 1 punto."]
