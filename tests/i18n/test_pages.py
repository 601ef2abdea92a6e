"""What a student reads follows their launch's locale, and users' text keeps its own language."""

import json
import shutil

import pytest
from babel.messages.pofile import write_po
from bs4 import BeautifulSoup

import grader
from lti_tool.i18n import catalogues, extraction
from tests.campus import HALF_RIGHT, words
from tests.lms import launch_form

pytestmark = pytest.mark.one_database

ARABIC = grader.Question(
    question="DNA: ما وظيفة هذا الجزيء في الخلية؟",
    key_points=[{"text": "يحمل المعلومات الوراثية في الخلية.", "hint": "فكر في الصفات."}],
    references=["يحمل المعلومات الوراثية في الخلية."],
)


def relaunch(student, campus, activity, locale):
    student.user.locale = locale
    student.tab = campus.open(student.user, activity)
    return student


def student_in(room, locale):
    return relaunch(room.student(), room.campus, room.activity, locale)


def soup(reply):
    return BeautifulSoup(reply.text, "html.parser")


def test_the_page_its_scripts_and_its_refusals_follow_the_launch(room):
    student = student_in(room, "es").answer(HALF_RIGHT)
    page = soup(student.tab.get("/quiz", headers={"Accept-Language": "de"}))
    assert (page.html["lang"], page.select_one(".prompt")["lang"]) == ("es", "en")
    assert page.select_one(".sum").text.split() == "0,5 + 0 = 0,5 de 1 punto".split()  # noqa: SIM905
    assert "Quedan 2 intentos" in page.text
    assert json.loads(page.select_one("meta[name=messages]")["content"])["Draft saved"] == "Borrador guardado"

    refused = student.tab.answer(room.question, "x" * 12_345, script=True).json
    assert refused["error"].startswith("Tu respuesta tiene 12.345 caracteres")
    assert "Mejora tu respuesta" in refused["question"]
    assert "Esta página es para los docentes" in words(student.tab.get("/teach"))
    assert "Esta dirección solo funciona" in words(room.campus.client().get(student.tab.base + "/quiz"))

    for locale, shown in {"es_mx": "0.5 de 1 punto", "de_du": "0,5 von 1 Punkt", "nl": "0.5 of 1 mark"}.items():
        assert shown in relaunch(student, room.campus, room.activity, locale).page


def test_users_text_stays_text_in_a_translated_page(room):
    typed = "<b>100%</b> %(time)s"
    student = student_in(room, "fr").answer(f"{HALF_RIGHT} {typed}").ask(typed)
    page = soup(student.tab.get("/quiz"))
    assert page.select_one("q").text == typed
    assert typed in page.select_one(".text").text
    assert (page.b, page.select_one(".notice time").has_attr("datetime")) == (None, True)


def test_a_refused_launch_is_in_its_own_language_or_else_the_browsers(campus):
    student, client = campus.add_student(), campus.client()
    student.locale = "pt-BR"
    form = launch_form(campus.lms, campus.launch(student, campus.add_quiz()[1]), client)
    assert client.post(campus.tool.launch_url, data=form).status_code == 303
    assert "Este acesso expirou" in words(client.post(campus.tool.launch_url, data=form))
    german = {"Accept-Language": "nl, de-AT;q=0.8, en;q=0.5"}
    assert "Öffnen Sie die Aktivität" in words(client.get(campus.tool.launch_url, headers=german))
    assert soup(client.get("/admin/login", headers=german)).html["lang"] == "en"
    assert client.get("/api/v1/nothing", headers=german).json == {"error": "There is nothing at this address."}


def test_staff_read_english_and_preview_their_students_language(room):
    student = student_in(room, "es").answer(HALF_RIGHT)
    room.campus.teacher.locale = "es"
    teacher = room.campus.open(room.campus.teacher, room.activity)
    assert "0.5 of 1 mark" in words(teacher.get(f"/students/{student.id}"))
    preview = soup(teacher.get("/quiz"))
    assert "Comprobar" in preview.main.text
    assert preview.nav.find_parent(lang=True)["lang"] == "en"


@pytest.fixture
def staff_in_spanish(tmp_path, monkeypatch):
    """A catalogue for staff, started as a translator would, that puts each message in guillemets."""
    shutil.copytree(catalogues.FOLDER / "student", tmp_path / "student")
    monkeypatch.setattr(catalogues, "FOLDER", tmp_path)
    catalogue = extraction.update("staff", "es", extraction.extract("staff"))
    for message in (each for each in catalogue if each.id):
        forms = [f"«{each}»" for each in catalogues.forms(message.id)]
        message.string = [forms[0], *forms[1:] * (catalogue.num_plurals - 1)] if message.pluralizable else forms[0]
    with catalogues.path("staff", "es").open("wb") as file:
        write_po(file, catalogue)
    caches = catalogues.languages, catalogues.translations, catalogues.for_scripts, catalogues._all_of
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


def test_a_catalogue_is_all_that_staffs_pages_need(room, staff_in_spanish):
    student = room.student(HALF_RIGHT)
    room.campus.teacher.locale = "es"
    teacher = room.campus.open(room.campus.teacher, room.activity)
    page = teacher.get(f"/students/{student.id}")
    assert all(each in words(page) for each in ("«Results»", "«Their answer»", "0,5 de 1 punto"))
    assert "«Loading…»" in soup(page).select_one("meta[name=messages]")["content"]
    assert "«The score is queued." in words(teacher.get(f"/gradebook/students/{student.id}"))
    refusals = room.campus.admin()
    room.campus.client().get(room.campus.tool.launch_url)
    assert "«Usually a bookmark." in words(refusals.get("/refusals", headers={"Accept-Language": "es"}))


def test_right_to_left_text_has_its_language_and_direction(new_room):
    room = new_room([ARABIC])
    student = student_in(room, "fr").answer("DNA يحمل المعلومات الوراثية في الخلية")
    shown = soup(student.tab.get("/quiz")).select(".prompt, .text, .wording, textarea")
    assert len(shown) >= 2
    for path in (f"/students/{student.id}", f"/answers?shown={student.attempts[0].id}"):
        shown += [soup(room.teacher.get(path)).select_one(each) for each in (".prompt", ".text")]
    assert {(each["lang"], each["dir"]) for each in shown} == {("ar", "rtl")}


def test_a_gradebook_comment_is_in_the_students_language_and_a_new_language_posts_nothing(new_campus, graded):
    campus = new_campus("blackboard")
    student = graded(campus)
    relaunch(student, campus, student.activity, "de").send(50)
    assert [post["comment"] for post in student.posts] == ["Keymark: 0,5 von 1 Punkt."]

    relaunch(student, campus, student.activity, "pt_br").send(50)
    assert (len(student.posts), student.outcome[0]) == (1, "delivered")
    student.send(75)
    assert student.posts[-1]["comment"] == "Keymark: 0,75 de 1 ponto."

    student.column.clearable = False
    student.send(None)
    assert student.posts[-1]["comment"].endswith(
        "conta. O livro de notas não permitiu remover a nota anterior, que já não é válida."
    )
