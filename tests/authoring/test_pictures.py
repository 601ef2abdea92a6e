"""Pictures: from an upload or a bank to a student's page, and through copies, exports and the clean-up."""

import base64
import io
import json
import os
import zipfile
from html import escape

import pytest
from bs4 import BeautifulSoup
from PIL import Image
from sqlalchemy import update

from lti_tool.authoring import images, pictures
from lti_tool.authoring.importers import read_bank
from lti_tool.errors import Refused
from lti_tool.tables.base import now
from lti_tool.tables.materials import Picture
from lti_tool.tables.teaching import Draft
from tests.authoring.test_importers import QTI
from tests.campus import HALF_RIGHT, ICE, words
from tests.classroom import send_file, send_json


def picture(colour="red", size=(40, 30), kind="PNG", mode="RGB", **options):
    Image.new(mode, size, colour).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def add(tab, content, description="A floe"):
    return images.reference(description, send_file(tab, "/pictures", "a.png", content).json["address"])


def save(room, **fields):
    draft = room.draft()
    draft["questions"][0]["rubric"] |= fields
    return room.save(draft)


def shown(tab):
    """Each picture on the student's page: its description, and the file that its address gives."""
    page = BeautifulSoup(tab.get("/quiz").text, "html.parser")
    return [(each["alt"], tab.client.get(each["src"]).data) for each in page.select(".question img")]


def test_a_photograph_is_stored_upright_small_and_without_its_place():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A camera's make"
    stored = images.checked(picture(size=(4000, 3000), kind="JPEG", exif=exif))
    assert (Image.open(io.BytesIO(stored.content)).size, b"make" in stored.content) == ((1200, 1600), False)
    assert images.checked(stored.content).digest == stored.digest  # So an export imports as the same picture.
    deep = images.checked(picture(2**15, (2000, 10), mode="I;16"))
    assert Image.open(io.BytesIO(deep.content)).getpixel((0, 0))[0] == pytest.approx(128, abs=3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>', "not a whole PNG"),
        (lambda: picture(size=(400, 300))[:-200], "not a whole PNG"),
        (lambda: picture(kind="TIFF"), "not a whole PNG"),
        (lambda: b"", "not a whole PNG"),
        (lambda: picture(0, (8000, 8000), mode="1"), "50 million pixels"),
        (lambda: picture(size=(1700, 9), kind="GIF", save_all=True, append_images=[Image.new("L", (1700, 9))]), "anim"),
    ],
)
def test_a_file_that_cannot_be_shown_says_why(content, message):
    with pytest.raises(Refused, match=message):
        images.checked(content())


def test_a_picture_is_shown_only_in_its_courses_launches_and_a_hints_only_with_the_hint(room, campus):
    floe, lattice = add(room.teacher, picture(), 'A "floe" [left]'), add(room.teacher, picture("blue"), "A lattice")
    assert add(room.teacher, picture(), 'A "floe" [left]') == floe
    points = [each.model_dump() | {"hint": lattice} for each in ICE.key_points]
    assert save(room, question=f"{ICE.question} {floe} ![far](https://example.org/a.png)", key_points=points).json[
        "next"
    ]
    student = room.student()
    assert shown(student.tab) == [('A "floe" [left]', picture())]
    assert images.ADDRESS.search(lattice)["digest"] not in student.tab.get("/quiz").text
    assert shown(student.answer(HALF_RIGHT).tab)[1:] == [("A lattice", picture("blue"))]

    path = f"/pictures/{images.ADDRESS.search(floe)['digest']}"
    assert (student.tab.get(path).mimetype, campus.client().get(student.tab.base + path).status_code) == (
        "image/png",
        401,
    )
    assert send_file(student.tab, "/pictures", "a.png", picture()).status_code == 403
    other = campus.lms.add_course("Another course")
    for role in ("Learner", "Instructor"):
        outsider = campus.open(campus.lms.add_user("Outsider", other, role), campus.add_quiz(course=other)[1])
        assert outsider.get(path).status_code == 404
    stolen = {"title": "Mine", "questions": [{"rubric": {"question": floe, "references": ["Ice"]}}]}
    assert "does not have" in send_json(outsider, "/quizzes/new", stolen).json["error"]


@pytest.mark.one_database
def test_a_picture_needs_a_description_and_room(room, monkeypatch):
    assert "no description" in save(room, question=add(room.teacher, picture(), " ")).json["error"]
    monkeypatch.setattr(pictures, "MAX_QUIZ_BYTES", 10)
    assert "A quiz holds up to" in save(room, explanation=add(room.teacher, picture())).json["error"]
    monkeypatch.setattr(pictures, "MAX_COURSE_BYTES", 10)
    assert "A course holds up to" in words(send_file(room.teacher, "/pictures", "a.png", picture("blue")))


def test_pictures_survive_a_course_copy_and_an_export(room, campus):
    save(room, question=f"Why? {add(room.teacher, picture())}", explanation=add(room.teacher, picture("blue")))
    next_year = campus.lms.add_course("Next year")
    next_year.members[campus.teacher.id] = "Instructor"
    copy = campus.lms.copy_activity(room.activity, next_year)
    campus.open(campus.teacher, copy)
    assert shown(campus.open(campus.add_student(course=next_year), copy)) == [("A floe", picture())]

    exported = room.teacher.get(f"/quizzes/{room.quiz.id}/questions.jsonl").text
    elsewhere = campus.lms.add_course("Elsewhere")
    quiz, activity = campus.add_quiz(course=elsewhere)
    colleague = campus.open(campus.lms.add_user("Colleague", elsewhere, "Instructor"), activity)
    assert "Imported 1 draft." in words(send_file(colleague, "/library", "questions.jsonl", exported))
    assert "1 question was already" in words(send_file(colleague, "/library", "questions.jsonl", exported))
    [draft] = campus.rows(Draft)
    send_json(colleague, f"/quizzes/{quiz.id}/edit", {"title": "Ice", "questions": [{"rubric": draft.rubric}]})
    assert (shown(colleague), len(campus.rows(Picture))) == ([("A floe", picture())], 6)

    [item] = read_bank("a.jsonl", json.dumps(json.loads(exported) | {"pictures": None}).encode()).items
    assert (item.rubric["question"], item.notes[0]) == (
        "Why? [picture: A floe]",
        "A picture in the question was left out.",
    )


def test_only_a_picture_that_nothing_shows_is_deleted(room, campus):
    answered, replaced, current, _ = (add(room.teacher, picture(each)) for each in ("red", "tan", "blue", "pink"))
    save(room, question=answered)
    room.student(HALF_RIGHT)
    save(room, question=replaced)
    save(room, question=current)
    send_file(room.teacher, "/library", "a.gift", f'[html]<img src="{data_address(picture("gold"))}"> {{=a}}')
    with campus.runtime.transaction() as db:
        db.execute(update(Picture).values(needed_at=now() - 2 * pictures.UNUSED_LIFE))
    add(room.teacher, picture("navy"))
    with campus.runtime.transaction() as db:
        assert [pictures.delete_unused(db), pictures.delete_unused(db)] == [True, False]
    assert [each.content for each in campus.rows(Picture)] == list(map(picture, ("red", "blue", "gold", "navy")))


def data_address(content):
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def moodle(text, form="html"):
    file = f'<file name="a floe.png" path="/week 1/" encoding="base64">{base64.encodebytes(picture()).decode()}</file>'
    parts = "".join(f'<{tag} format="{form}"><text>{escape(text)}</text>{file}</{tag}>' for tag in TEXTS)
    answer = '<answer fraction="100"><text>a</text></answer>'
    return "a.xml", f'<quiz><question type="shortanswer">{parts}{answer}</question></quiz>'.encode()


TEXTS = ("questiontext", "generalfeedback")


def canvas(old, new):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("quiz/quiz.xml", QTI.replace(old, new))
        archive.writestr("web_resources/Other/a floe.png", picture("blue"))
        archive.writestr("web_resources/Uploaded Media/a floe.png", picture())
    return "a.zip", file.getvalue()


CANVAS_FILE = "$IMS-CC-FILEBASE$/Uploaded%20Media/a%20floe.png?canvas_download=1"


@pytest.mark.parametrize(
    "file",
    [
        moodle('<p>Why?</p><img alt="A floe" data-src="b.png" src="@@PLUGINFILE@@/week%201/a%20floe.png?time=1">'),
        moodle("Why?\n\n![A floe](@@PLUGINFILE@@/week%201/a%20floe.png)", "markdown"),
        moodle(f'<p>Why?</p><img src="{data_address(picture())}" alt="A floe">'),
        canvas("&lt;/p&gt;", escape(f'</p><a href="{CANVAS_FILE}"><img src="{CANVAS_FILE}" alt="A floe"></a>')),
        canvas("</mattext>", '</mattext><matimage label="A floe" uri="Uploaded Media/a floe.png"/>'),
    ],
    ids=range(5),
)
def test_an_imported_picture_is_kept(file):
    bank = read_bank(*file)
    [(digest, kept)] = bank.pictures.items()
    item = bank.items[0]
    assert (item.rubric["question"], item.notes, kept.content) == (
        f"Why?\n\n![A floe](picture:{digest})",
        [],
        picture(),
    )
    assert item.rubric["explanation"] == (item.rubric["question"] if file[0] == "a.xml" else "")


def test_an_import_says_what_it_could_not_keep_or_describe():
    [item] = read_bank(
        *moodle(f'<img src="{data_address(os.urandom(90_000))}"><img src="https://example.org/a.png">')
    ).items
    assert item.notes == [f"A picture in the {place} was left out." for place in ("question", "feedback")]
    [item] = read_bank(*moodle(f'<img src="{data_address(picture())}">')).items
    assert item.notes == ["A picture needs a description, for students who cannot see it."]
