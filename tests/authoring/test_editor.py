"""Saving from the editor: copies, repeats, and questions that were removed."""

import html
import json
import re

import pytest

from lti_tool.tables.quizzes import Question, Quiz
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, words
from tests.classroom import send_file, send_json


def opened(tab, path):
    """What the editor's page would send if it were saved untouched."""
    return json.loads(re.search(r"data-quiz='([^']*)'", tab.get(path).text)[1])


def save(tab, path, draft, key):
    headers = {"X-Requested-With": "fetch", "Idempotency-Key": key}
    return tab.client.post(tab.base + path, data=json.dumps(draft), headers=headers)


def test_editing_a_quiz_that_is_being_copied_leaves_the_original_alone(new_room):
    room = new_room([ICE, ICE])
    student, path = room.student(ALL_RIGHT), f"/quizzes/{room.quiz.id}/edit"
    before, choosing = room.draft(), room.campus.open(room.campus.teacher)
    assert "Edit a copy" in words(choosing.get(f"/choose/{room.quiz.id}"))
    for draft in (opened(choosing, path), room.draft()):  # The second as from a page opened before it was in use.
        reply = send_json(choosing, path, draft | {"questions": draft["questions"][1:]})
        copy = room.campus.rows(Quiz)[-1]
        assert f"/choose/{copy.id}?" in reply.json["next"]
        assert len(room.campus.rows(Question, quiz_id=copy.id)) == 1
    choosing.post("/choose/cancel")
    assert (room.draft(), student.grade) == (before, 50)


def test_a_quiz_is_edited_in_place_only_until_it_is_added_to_the_course(campus):
    teacher = campus.open(campus.teacher)
    send_json(teacher, "/quizzes/new", {"title": "First", "questions": [{"rubric": ICE.model_dump()}]})
    [quiz] = campus.rows(Quiz)
    path = f"/quizzes/{quiz.id}/edit"
    send_json(teacher, path, opened(teacher, path) | {"title": "Mended"})
    campus.place(teacher, quiz)  # Nobody has opened it yet.
    send_json(teacher, path, opened(teacher, path) | {"title": "Second"})
    assert [each.title for each in campus.rows(Quiz)] == ["Mended", "Second"]


def test_a_removed_question_comes_back_with_its_marks(new_room):
    room = new_room([ICE, ICE])
    student, path = room.student(ALL_RIGHT).answer(HALF_RIGHT, number=1), f"/quizzes/{room.quiz.id}/edit"
    room.save(questions=room.draft()["questions"][1:])
    assert student.grade == 50
    removed = json.loads(html.unescape(re.search(r"data-removed='([^']*)'", room.teacher.get(path).text)[1]))
    room.save(questions=[*room.draft()["questions"], removed])
    assert (student.grade, len(room.campus.rows(Question))) == (75, 2)
    assert "Removed questions" not in room.teacher.get(path).text


@pytest.mark.parametrize("new", [True, False])
def test_saving_again_after_a_lost_reply_neither_doubles_the_quiz_nor_blames_a_colleague(room, new):
    tab = room.campus.open(room.campus.teacher) if new else room.teacher
    path = "/quizzes/new" if new else f"/quizzes/{room.quiz.id}/edit"
    draft, stale = (
        opened(tab, path) | {"title": "Once", "questions": [{"rubric": ICE.model_dump()}]} for _ in range(2)
    )
    save(tab, path, draft, "key")
    assert "That was already done" in words(tab.client.get(save(tab, path, draft, "key").json["next"]))
    assert save(tab, path, draft | {"title": "Typed on"}, "key").status_code == 200
    assert [quiz.title for quiz in room.campus.rows(Quiz)] == ["Ice"] * new + ["Typed on"]
    assert new or save(tab, path, stale, "another").status_code == 409


def test_an_activity_that_has_its_quiz_offers_no_second(room):
    assert room.teacher.get("/quizzes/new").location.endswith(f"/quizzes/{room.quiz.id}/edit")


@pytest.mark.one_database
def test_refusals_are_shown_on_the_library_and_placing_pages(room):
    page = words(send_file(room.teacher, "/library", "notes.docx", "Text"))
    assert "Keymark imports" in page
    assert "Import as drafts" in page
    choosing = room.campus.open(room.campus.teacher)
    page = words(choosing.post(f"/choose/{room.quiz.id}", grading="own"))
    assert "does not offer that kind of grading" in page
    assert "Add to course" in page
