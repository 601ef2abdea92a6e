"""Writing a quiz, its rules and times, the test bench, and the class's results."""

import csv
import io
import json
from datetime import timedelta

import pytest
from sqlalchemy import update

import grader
from lti_tool.grading import checks, recounts
from lti_tool.grading.model import LazyGrader
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import LabelledAnswer, QuestionVersion, Quiz
from lti_tool.tables.teaching import Draft
from lti_tool.views.markup import formatted
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, words
from tests.classroom import PARAPHRASE, send_file, send_json


def hours(count):
    return (now() + timedelta(hours=count)).isoformat()


def test_only_an_edit_makes_a_version_and_a_bad_or_stale_save_changes_nothing(room):
    stale, draft = room.draft(), room.draft()
    assert room.save(title="Renamed").status_code == 200
    assert room.save(stale).status_code == 409
    draft["questions"][0]["rubric"]["key_points"][1]["weight"] = 0
    assert room.save(draft, revision=1).json["error"].startswith("Question 1, key point 2, weight: ")
    assert "must close after it opens" in room.save(opens_at=hours(2), closes_at=hours(1)).json["error"]
    assert len(room.campus.rows(QuestionVersion)) == 1

    student = room.student(HALF_RIGHT)
    draft["questions"][0]["rubric"]["key_points"][1]["weight"] = 3
    room.save(draft, revision=1)
    assert len(room.campus.rows(QuestionVersion)) == 2
    assert (student.grade, room.student(HALF_RIGHT).grade) == (50, 25)


def test_totals_follow_which_try_counts(room, monkeypatch):
    monkeypatch.setattr(recounts, "PEOPLE_PER_STEP", 1)
    students = room.student(WRONG, HALF_RIGHT), room.student(HALF_RIGHT, WRONG)
    for counts, grades in [("last", [50, 0]), ("first", [0, 50]), ("best", [50, 50])]:
        room.save(counts=counts)
        room.do_jobs()
        assert [student.grade for student in students] == grades


def test_a_quiz_opens_and_closes_and_one_student_can_have_longer(room):
    room.save(opens_at=hours(1))
    student, other = room.student(), room.student()
    assert ICE.question not in student.page
    assert student.tab.get(f"/questions/{room.question.id}").status_code == 409
    assert ICE.question in room.teacher.get("/quiz").text

    room.save(opens_at=None, closes_at=hours(-1))
    assert student.tab.answer(room.question, HALF_RIGHT).status_code == 409
    room.teacher.post(f"/students/{student.id}/time", until=hours(1))
    assert (student.answer(HALF_RIGHT).grade, other.can_answer()) == (50, False)

    room.activity.custom["lock_at"] = hours(1)  # As Canvas sends it.
    assert "<textarea" in room.campus.open(other.user, room.activity).get("/quiz").text
    [copied] = room.campus.lms.activities(room.campus.lms.copy_course(room.campus.course, "Next year"))
    room.campus.open(room.campus.teacher, copied)
    assert room.campus.rows(Quiz)[1].closes_at is None


def test_released_feedback_stays_hidden_from_a_student_with_more_time(new_room):
    room = new_room(mode="assessed", tries=2)
    late, punctual = room.student(HALF_RIGHT), room.student(HALF_RIGHT)
    room.teacher.post(f"/students/{late.id}/time", until=hours(1))
    room.teacher.post("/release")
    assert [("lattice" in each.page, each.can_answer()) for each in (late, punctual)] == [(False, True), (True, False)]
    assert room.save(mode="practice").status_code == 409
    assert not punctual.can_answer()


def test_an_unchanged_answer_uses_no_try(room):
    student = room.student(HALF_RIGHT)
    assert "did not use a try" in student.tab.answer(room.question, f" {HALF_RIGHT}\n", script=True).json["notice"]
    assert "2 tries left" in student.page


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({}, None),
        ({"references": [HALF_RIGHT]}, "would not earn full marks"),
        ({"references": [], "key_points": ["Ice floats."]}, "only repeats the question"),
        ({"references": ["for (i = 0; i < n; i++) { total += x[i]; }"]}, "program code"),
        ({"question": "In your opinion, is ice nice?"}, "an opinion"),
        ({"references": [], "key_points": [{"text": "It is less dense.", "tolerance": 1}]}, "no number"),
    ],
)
def test_saving_warns(trained_grader, change, warning):
    found = checks.warnings(grader.Question(**ICE.model_dump() | change), trained_grader)
    assert [warning in each for each in found] == ([True] if warning else [])


def test_question_text_takes_basic_formatting_and_no_markup():
    html = formatted("**Why** is 2*3*4 < 25? <b>x</b> [a](javascript:alert(1)) ![b](https://example.org/b.png)\n- one")
    assert "<strong>Why</strong> is 2*3*4 &lt; 25? &lt;b&gt;" in html
    assert "<li>one</li>" in html
    assert "<img" not in html
    assert 'href="javascript' not in html


def test_the_bench_never_scores_an_answer_with_a_grader_that_was_given_it(room, shared_grader, monkeypatch):
    rows = [(ALL_RIGHT, 2), (HALF_RIGHT, 2), (PARAPHRASE, 2), (WRONG, 0), ("No idea.", 0), (f"Well, {ALL_RIGHT}", 0)]
    rows += [(ICE.references[0].text, 2), (WRONG.lower(), 0), ("Too high", 3)]
    sheet = "name,answer,mark\n" + "".join(f'Private Name,"{text}",{mark}\n' for text, mark in rows)
    page = words(send_file(room.teacher, f"/test/{room.question.id}", "marked.csv", sheet, out_of=2))
    assert "Read 7 marked answers. Skipped (1) Line 10" in page

    room.campus.runtime.singleton(LazyGrader).get()
    grade, asked = shared_grader.grade, []
    monkeypatch.setattr(shared_grader, "grade", lambda *call: asked.append(call) or grade(*call))
    room.do_jobs()
    assert any(rubric.examples for rubric, _ in asked)
    for rubric, texts in asked:
        assert not {each.text for each in (*rubric.examples, *rubric.references)} & set(texts)
    page = words(room.teacher.get("/test"))
    assert "The key points alone. 50% 3 of 6 33% 1 of 3 67% 2 of 3" in page
    assert f"{PARAPHRASE} 1 0 False rejection" in page
    assert "Private Name" not in page

    with room.campus.runtime.transaction() as db:
        db.execute(update(LabelledAnswer).filter_by(text=PARAPHRASE).values(taught=True))
    assert room.student(PARAPHRASE).grade == 100
    room.teacher.post(f"/test/{room.question.id}/remove", every="")
    assert room.student(PARAPHRASE).grade == 0


def test_the_class_pages_and_spreadsheets_add_up(new_room):
    room = new_room([ICE, ICE])
    room.student(WRONG, ALL_RIGHT, name="=Ada").answer("=1+1", number=1)
    room.student(WRONG, HALF_RIGHT, name="Bo"), room.student(name="Cy")
    page = words(room.teacher.get(f"/class/{room.question.id}"))
    assert "2 of 3 students answered 1 answered nothing in the quiz: see who 75% mean score" in page
    assert "open lattice. 2 of 2 missed 1 of 2 missed" in page
    assert f"2 answers {WRONG}" in page
    assert "2 students 0% to 75%" in page
    listed = {show: words(room.teacher.get(f"/teach?show={show}")) for show in ("unanswered", "unfinished")}
    assert [[name for name in ("Ada", "Bo", "Cy") if name in page] for page in listed.values()] == [
        ["Cy"],
        ["Bo", "Cy"],
    ]

    marks, answers = (
        list(csv.reader(io.StringIO(room.teacher.get(f"/results/{name}.csv").text))) for name in ("marks", "answers")
    )
    assert [[row[0], *row[2:]] for row in marks[1:]] == [
        ["'=Ada", "1.0", "0.0", "1.0"],
        ["Bo", "0.5", "", "0.5"],
        ["Cy", "", "", ""],
    ]
    assert [row[6] for row in answers[1:]] == [WRONG, ALL_RIGHT, "'=1+1", WRONG, HALF_RIGHT]


def test_an_export_imports_again_unchanged(new_room):
    full = grader.Question(
        question="Give **two** facts:\n- “quoted” ✓ \u2028",
        references=["It is 9.8 m/s².", "Another."],
        key_points=[
            {"text": "It is 9.8 m/s².", "weight": 2.5, "tolerance": 0, "wordings": ["About 10 N/kg."], "group": "g"},
            {"text": "It points down.", "hint": "Which way?", "group": "g"},
        ],
        groups=[{"id": "g", "needed": 1}],
        misconceptions=[{"text": "Heavy things fall faster.", "feedback": "Think of the Moon."}],
    )
    room = new_room([full, ICE])
    exported = room.teacher.get(f"/quizzes/{room.quiz.id}/questions.jsonl").data
    assert "Imported 2 drafts" in send_file(room.teacher, "/library", "questions.jsonl", exported).text
    questions = [{"draft_id": each.id, "marks": each.marks, "rubric": each.rubric} for each in room.campus.rows(Draft)]
    send_json(room.teacher, "/quizzes/new", {"title": "Again", "questions": questions})
    assert room.teacher.get(f"/quizzes/{room.campus.rows(Quiz)[1].id}/questions.jsonl").data == exported
    assert grader.Question(**json.loads(exported.split(b"\n")[0]) | {"id": ""}) == full
    assert not room.campus.rows(Draft)
    assert send_file(room.teacher, "/library", "big.csv", b"x" * 10_100_000).status_code == 413


def test_questions_are_reused_only_from_the_teachers_own_courses(room):
    campus = room.campus
    course = campus.lms.add_course("Another course")
    course.members[campus.teacher.id] = "Instructor"
    body = {"title": "Reused", "questions": [{"source_id": room.question.id, "rubric": ICE.model_dump()}]}
    for user, status in [(campus.lms.add_user("Stranger", course, "Instructor"), 404), (campus.teacher, 200)]:
        tab = campus.open(user, course=course)
        assert (ICE.question in tab.get("/bank?course=all").text) == (status == 200)
        assert tab.get(f"/quizzes/new?reuse={room.question.id}").status_code == status
        assert send_json(tab, "/quizzes/new", body).status_code == status
