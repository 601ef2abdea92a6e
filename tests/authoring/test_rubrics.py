"""A model answer is read once, and what was read stays with the question."""

import json

import pytest

import grader
from lti_tool.grading import readings
from lti_tool.grading.model import LazyGrader
from lti_tool.tables.quizzes import QuestionVersion
from lti_tool.tables.teaching import Draft
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, words
from tests.classroom import decision, send_file

BARE = grader.Question(question=ICE.question, references=ICE.references)


@pytest.fixture
def reader(shared_grader, monkeypatch):
    """Reads every model answer as `reader.rubric`, and counts how often, so that no test depends on the real one."""

    def read(question):
        asked = grader.Question.model_validate(question)
        if asked.rubrics:
            return asked
        read.count += 1
        derived = [grader.Rubric(**read.rubric, reference=place) for place in range(len(asked.references))]
        return asked.model_copy(update={"derived": derived})

    read.count, read.rubric = 0, {"key_points": ICE.key_points}
    monkeypatch.setattr(shared_grader, "read", read)
    return read


def points_of(question):
    return [[point.text for point in rubric.key_points] for rubric in question.rubrics]


def stored(room):
    return [version.spec for version in room.campus.rows(QuestionVersion)]


@pytest.mark.parametrize("first", ["saving", "marking"])
def test_a_model_answer_is_read_once_and_a_new_reader_changes_nothing(new_room, reader, first):
    room = new_room([BARE])
    student = room.student(*[HALF_RIGHT] * (first == "marking"))
    room.do_jobs()
    reader.rubric = {"key_points": [{"text": WRONG}]}
    student.answer(HALF_RIGHT)
    assert student.grade == 50
    form = decision(room.teacher.get(f"/answers?shown={student.attempts[0].id}"))
    room.teacher.post("/review", **form | {"point-1": "covered", "teach": "on"})
    assert student.grade == 100
    assert "open lattice" in words(room.teacher.get("/class"))

    draft = room.draft()
    draft["questions"][0] = {"id": room.question.id, "rubric": BARE.model_dump() | {"misconceptions": ["It is air."]}}
    assert room.save(draft).status_code == 200
    [copied] = room.campus.lms.activities(room.campus.lms.copy_course(room.campus.course, "Next year"))
    room.campus.open(room.campus.teacher, copied)
    exported = room.teacher.get(f"/quizzes/{room.quiz.id}/questions.jsonl").data
    send_file(room.teacher, "/library", "questions.jsonl", exported)
    room.do_jobs()
    kept = [
        *stored(room),
        grader.Question(**json.loads(exported)),
        grader.Question(**room.campus.rows(Draft)[0].rubric),
    ]
    assert [points_of(question) for question in kept] == [points_of(ICE)] * 5
    assert reader.count == 1


@pytest.mark.parametrize("change", [{"question": "Why does an iceberg float?"}, {"references": [ALL_RIGHT]}])
def test_new_words_are_read_anew_and_a_doubt_is_reported(new_room, reader, change):
    room = new_room([BARE])
    room.do_jobs()
    assert "nothing to warn of" in words(room.teacher.get(f"/quizzes/{room.quiz.id}/checks"))
    reader.rubric = {"key_points": [{"text": HALF_RIGHT}], "unsure": True}
    draft = room.draft()
    draft["questions"][0]["rubric"] |= change
    room.save(draft)
    room.do_jobs()
    assert [points_of(question) for question in stored(room)] == [points_of(ICE), [[HALF_RIGHT]]]
    assert "unsure how to read the model answer" in words(room.teacher.get(f"/quizzes/{room.quiz.id}/checks"))


@pytest.mark.one_database
def test_a_stated_language_is_read_anew_and_goes_wherever_the_question_does(new_room, reader):
    room = new_room([BARE])
    room.do_jobs()
    draft = room.draft()
    draft["questions"][0] = {"id": room.question.id, "rubric": BARE.model_dump() | {"language": "cy-GB"}}
    room.save(draft)
    room.do_jobs()
    assert reader.count == 2
    assert "Keymark cannot mark Welsh" in words(room.teacher.get(f"/quizzes/{room.quiz.id}/checks"))
    assert room.student(ALL_RIGHT).attempts[0].result["review_reason"] == "language"

    [copied] = room.campus.lms.activities(room.campus.lms.copy_course(room.campus.course, "Next year"))
    room.campus.open(room.campus.teacher, copied)
    exported = room.teacher.get(f"/quizzes/{room.quiz.id}/questions.jsonl").data
    send_file(room.teacher, "/library", "questions.jsonl", exported)
    assert [question.language for question in stored(room)] == [None, "cy", "cy"]
    assert room.campus.rows(Draft)[0].rubric["language"] == "cy"


def test_of_two_workers_that_read_at_once_both_use_the_first_reading(new_room, reader, shared_grader):
    room = new_room([BARE])
    [slow] = room.campus.rows(QuestionVersion)
    room.do_jobs()
    reader.rubric = {"key_points": [{"text": WRONG}]}
    readings.ensure_stored(room.campus.runtime, shared_grader, slow)
    assert [points_of(question) for question in (slow.spec, *stored(room))] == [points_of(ICE)] * 2


@pytest.mark.parametrize(("strict", "mark"), [(False, 0.75), (True, 0.5)])
def test_staff_can_say_nearly_and_the_page_shows_the_mark_that_it_will_give(new_room, strict, mark):
    points = [ICE.key_points[0], ICE.key_points[1].model_copy(update={"all_or_nothing": strict})]
    room = new_room([ICE.model_copy(update={"key_points": points})])
    student, verdicts = room.student(HALF_RIGHT), {"point-0": "covered", "point-1": "partly"}
    attempt = student.attempts[0]
    assert room.teacher.get(f"/answers/{attempt.id}/mark", query_string=verdicts).json == {"mark": str(mark)}
    room.teacher.post("/review", **decision(room.teacher.get(f"/answers?shown={attempt.id}")) | verdicts)
    assert student.grade == mark * 100
    assert "Nearly" in student.page
    assert "lattice" not in student.page
    assert "nearly" in words(room.teacher.get("/class"))


SHEET = 'id,question,model answer,key points\nx,Name any two gases.,Neon and argon.,"Neon (2)\nArgon\nXenon\nWeek 4"\n'
CHOICE = {
    "key_points": [{"text": text, "group": "g", "weight": 2} for text in ("Neon", "Argon", "Xenon")],
    "groups": [{"id": "g", "needed": 2}],
    "parts": [{"start": 0, "end": 25, "role": "point", "text": "Neon", "point": 0}],
    "unsure": True,
}


def test_imported_key_points_and_model_answers_are_read_and_a_doubt_is_noted(room, reader):
    reader.rubric = CHOICE
    send_file(room.teacher, "/library", "bank.csv", SHEET + "y,Name a gas.,Neon or argon,\nz,Why?,,\n")
    edit = f"/quizzes/{room.quiz.id}/edit?draft={room.campus.rows(Draft)[0].id}"
    assert "is reading the new drafts" in room.teacher.get("/library").text
    assert room.teacher.get(edit).status_code == 409
    room.campus.read_drafts()
    listed, bare = (grader.Question(**each.rubric) for each in room.campus.rows(Draft)[:2])
    assert [question.rubrics[0].groups[0].needed for question in (listed, bare)] == [2, 2]
    assert (listed.references[0].text, listed.key_points[0].weight) == ("Neon and argon.", 2)
    page = words(room.teacher.get("/library/drafts"))
    assert "unsure how to read its key points. Check them. “Week 4” was set aside" in page
    assert "unsure how to read the model answer" in page
    assert (room.teacher.get(edit).status_code, reader.count) == (200, 2)


def test_a_draft_that_the_reader_fails_on_holds_up_no_other(room, reader):
    send_file(room.teacher, "/library", "bank.csv", SHEET)
    send_file(room.teacher, "/library", "bank.jsonl", ICE.model_dump_json())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LazyGrader, "works", lambda _: True)
        reader.rubric = {"key_points": []}
        room.campus.read_drafts()
    assert [draft.notes for draft in room.campus.rows(Draft)] == [
        ["Keymark could not read it, so check its key points."],
        ["“Ice” already asks this question."],
    ]
