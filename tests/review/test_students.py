"""What a student's page says when it is out of date, and when a question ends without a marked answer."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup

from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Attempt
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, words
from tests.classroom import RUSSIAN


def box(student):
    return BeautifulSoup(student.tab.get("/quiz").text, "html.parser").textarea.text.removeprefix("\n")


def draft(student, text, **edit):
    return student.tab.post(f"/questions/{student.room.question.id}/draft", True, text=text, **edit)


def reword(room, question):
    edited = room.draft()
    edited["questions"][0]["rubric"]["question"] = question
    assert room.save(edited).status_code == 200


def test_a_draft_is_stored_whatever_its_page_knew_unless_that_page_has_sent_something_newer(room):
    student = room.student(HALF_RIGHT)
    assert draft(student, "From a tab that missed the answer", page="a", serial=3, answers=0).json == {"saved": True}
    assert draft(student, "Overtaken", page="a", serial=2).json == {"saved": False}
    assert box(student) == "From a tab that missed the answer"

    draft(student, "Typed while it was on its way", page="b", serial=2)
    student.tab.post(f"/questions/{room.question.id}/answer", text=WRONG, page="b", serial=1)
    room.campus.mark()
    assert (len(student.attempts), box(student)) == (2, "Typed while it was on its way")
    assert draft(student, "x" * 50_001).status_code == 400

    room.save(closes_at=(now() - timedelta(hours=1)).isoformat())
    assert "Your draft, which has not been sent Typed while it was on its way" in student.page


def test_a_stale_page_spends_no_try_and_is_brought_up_to_date(room):
    student = room.student(WRONG)
    stale = student.tab.form_on("/quiz", "Try again")
    student.answer(HALF_RIGHT)
    reply = stale(text="Something new")
    assert reply.status_code == 409
    assert all(each in words(reply) for each in ("out of date", "0.5 of 1 mark", "1 try left", "Something new"))
    assert (stale().status_code, len(student.attempts)) == (409, 2)  # With the text of try 1.
    assert "same as try 1" in words(student.tab.form_on("/quiz", "Try again")(text=WRONG))

    again = student.tab.post(f"/questions/{room.question.id}/answer", True, text=HALF_RIGHT, seen_answers=0).json
    assert "already had that answer" in again["notice"]
    assert "1 try left" in again["question"]
    assert len(student.attempts) == 2


def test_a_reworded_question_uses_no_try_until_it_has_been_seen(new_room):
    room = new_room(mode="assessed")
    student = room.student()
    stale = student.tab.form_on("/quiz", "Submit")
    reword(room, "Why do icebergs float?")
    page = words(stale(text=HALF_RIGHT))
    assert all(each in page for each in ("question has changed", "Why do icebergs float?", HALF_RIGHT))
    assert not room.campus.rows(Attempt)

    fresh, edited = student.tab.form_on("/quiz", "Submit"), room.draft()
    edited["questions"][0]["rubric"]["key_points"].pop()  # Students cannot see this change.
    room.save(edited)
    assert fresh().status_code == 200
    assert student.attempts[0].text == HALF_RIGHT


def test_the_same_words_may_answer_a_reworded_question(room):
    student = room.student(HALF_RIGHT)
    reword(room, "Why do icebergs float?")
    assert len(student.answer(HALF_RIGHT).attempts) == 2


def test_release_shows_the_model_answer_of_a_skipped_or_unmarkable_question(new_room):
    room = new_room(mode="assessed")
    students = room.student(), room.student(RUSSIAN)
    assert not any("lattice" in student.page for student in students)
    room.teacher.post("/release")
    assert all(student.page.count(ICE.references[0].text) == 1 for student in students)


@pytest.mark.parametrize("texts", [[RUSSIAN], [HALF_RIGHT, RUSSIAN]])
def test_ending_the_tries_shows_the_model_answer_after_an_unmarkable_one(room, texts):
    student = room.student(*texts)
    assert "lattice" not in student.page
    assert ICE.references[0].text in words(student.tab.form_on("/quiz", "End my tries")())


def test_a_sum_is_written_out_only_if_its_rounded_parts_add_up(new_room):
    points = [*(point.text for point in ICE.key_points), "Fish survive the winter underneath."]
    room = new_room([ICE.model_validate({"question": ICE.question, "key_points": points})])
    student = room.student(HALF_RIGHT)
    assert "0.33 + 0 + 0 = 0.33 of 1 mark" in student.page
    page = student.answer(ALL_RIGHT).page
    assert "0.33 + 0.33" not in page
    assert "0.67 of 1 mark" in page
    assert "Up 0.34 on try 1" in page


def test_only_the_teachers_mark_is_shown_once_it_replaces_the_tries(room):
    student = room.student(WRONG, HALF_RIGHT)
    room.teacher.post(f"/students/{student.id}/questions/{room.question.id}", marks="0.8")
    assert "gave this question 0.8 of 1 mark . That replaces the marks of your tries." in student.page
    assert "0.5" not in student.page
    assert "Try 2: 0.5 of 1 Replaced by" in words(room.teacher.get(f"/students/{student.id}"))
