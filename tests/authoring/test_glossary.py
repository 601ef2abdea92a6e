"""A course's glossary: which questions it reaches, and how it travels with them."""

import json

import pytest

import grader
from lti_tool.tables.materials import Glossary
from lti_tool.tables.quizzes import QuestionVersion
from lti_tool.tables.teaching import Draft
from tests.campus import ICE, words
from tests.classroom import send_file, send_json

ENZYME = grader.Question(question="Which enzyme cuts it?", key_points=["Flurbinase cuts it."])
ENTRY, ANSWER = ["flurbinase", "ZQX", "wobble factor"], "the wobble factor cuts it"


def write(tab, text):
    return tab.form_on("/glossary", "Save")(entries=text)


def test_an_entry_makes_a_new_version_of_just_the_questions_that_it_bears_on(new_room, campus):
    room = new_room([ENZYME, ICE])
    earlier = room.student(ANSWER)
    page = words(write(room.teacher, "flurbinase = ZQX\twobble  factor\r\n\r\nrust = iron oxide"))
    assert "Saved. It changes 1 question, in “Ice”." in page
    later = room.student(ANSWER)
    [before], [after] = earlier.attempts, later.attempts
    assert (before.score < 1, after.score) == (True, 1)
    assert before.result["rubric_version"] != after.result["rubric_version"]
    assert [each.spec.glossary for each in campus.rows(QuestionVersion)] == [[], [], [ENTRY]]

    stale = room.draft()
    assert campus.add_quiz([ENZYME])[0].questions[0].current.spec.glossary == [ENTRY]
    assert "It changes 2 questions" in words(write(room.teacher, ""))
    room.save(stale)
    assert (room.draft()["questions"][0]["rubric"]["glossary"], campus.rows(Glossary)[0].entries) == ([], [])


@pytest.mark.one_database
def test_a_bad_line_or_a_stale_page_saves_nothing_and_keeps_what_was_typed(room, campus):
    page = words(write(room.teacher, "ice = frozen water\nrust, iron oxide"))
    assert ("Line 2, “rust, iron oxide”, needs from 2" in page, "ice = frozen water" in page) == (True, True)
    send = room.teacher.form_on("/glossary", "Save")
    write(room.assistant(), "rust = iron oxide")
    assert send(entries="ice = frozen water").status_code == 409
    assert campus.rows(Glossary)[0].entries == [["rust", "iron oxide"]]


@pytest.mark.one_database
def test_entries_go_with_a_course_copy_and_an_export(new_room, campus):
    room = new_room([ENZYME])
    write(room.teacher, f"{' = '.join(ENTRY)}\nrust = iron oxide")
    next_year = campus.lms.add_course("Next year")
    next_year.members[campus.teacher.id] = "Instructor"
    assert (
        "rust = iron oxide"
        in campus.open(campus.teacher, campus.lms.copy_activity(room.activity, next_year)).get("/glossary").text
    )

    exported = room.teacher.get(f"/quizzes/{room.quiz.id}/questions.jsonl").text
    elsewhere = campus.lms.add_course("Elsewhere")
    quiz, activity = campus.add_quiz(course=elsewhere)
    colleague = campus.open(campus.lms.add_user("Colleague", elsewhere, "Instructor"), activity)
    write(colleague, "salt = NaCl")
    send_file(colleague, "/library", "questions.jsonl", exported)
    assert (
        "Saving adds \\u201cflurbinase = ZQX"
        in colleague.get(f"/quizzes/{quiz.id}/edit?draft={campus.rows(Draft)[0].id}").text
    )
    send_json(colleague, f"/quizzes/{quiz.id}/edit", {"title": "Ice", "questions": [{"rubric": json.loads(exported)}]})
    assert campus.rows(Glossary)[-1].entries == [["salt", "NaCl"], ENTRY]
