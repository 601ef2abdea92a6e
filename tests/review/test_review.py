"""The review queue, staff's marks, and regrades."""

from concurrent.futures import ThreadPoolExecutor

import requests
from sqlalchemy import delete

from lti_tool.attempts import standing
from lti_tool.grading import recounts, runner
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.courses import Person
from lti_tool.tables.quizzes import LabelledAnswer
from lti_tool.tables.teaching import BackgroundJob
from tests.campus import ALL_RIGHT, HALF_RIGHT, WRONG, contents, words
from tests.classroom import PARAPHRASE, RUSSIAN, decision


def settle(tab, page=None, **changes):
    return tab.post("/review", **decision(page or tab.get("/review")) | changes)


def test_like_answers_are_settled_together_and_the_gradebook_follows(room):
    alike = [room.student(text) for text in (HALF_RIGHT, HALF_RIGHT, "Ice is less dense than water.")]
    other = room.student(WRONG)
    room.doubt()
    other.ask("Please look")

    page = room.teacher.get("/review")
    assert "Please look" in words(page)  # A request comes first.
    settle(room.teacher, page, comment="That is about toast.")
    assert "kept its mark, 0 of 1 mark . That is about toast." in other.page
    page = room.teacher.get("/review")
    assert "3 like answers" in words(page)
    settle(room.teacher, page, **{"point-1": "covered"})

    assert [student.grade for student in (*alike, other)] == [100, 100, 100, 0]
    assert "0.5 + 0.5 = 1 of 1 mark" in alike[0].page
    assert other.can_answer()
    assert "Nothing is waiting" in room.teacher.get("/review").text
    assert len(room.campus.rows(AuditEntry, action="Override")) == 4


def test_assistants_get_different_groups_and_a_skipped_one_comes_last(room):
    room.student(HALF_RIGHT), room.student(WRONG)
    room.doubt()
    page = room.teacher.get("/review")
    room.teacher.post("/review", **decision(page), skip="")
    assert "toast" in room.teacher.get("/review").text
    assert decision(room.assistant().get("/review"))["shown"] == decision(page)["shown"]
    assert "open with your colleagues" in room.assistant().get("/review").text


def test_of_saves_made_at_once_one_wins_and_the_rest_are_told(room):
    student = room.student(HALF_RIGHT)
    tab = room.campus.open(room.campus.teacher, room.activity, client=requests.Session())
    form = decision(tab.get(f"/answers?shown={student.attempts[0].id}"))

    def save(mark):
        return tab.post("/review", **form | {"marks": mark / 10, "comment": f"Comment {mark}"})

    with ThreadPoolExecutor(4) as pool:
        replies = dict(enumerate(pool.map(save, range(4))))
    [winner] = [mark for mark, reply in replies.items() if reply.ok]
    assert (student.grade, student.attempts[0].staff_comment) == (winner * 10, f"Comment {winner}")
    for mark in replies.keys() - {winner}:
        assert replies[mark].status_code == 409
        assert f'value="Comment {mark}"' in replies[mark].text
        assert f"Comment {winner}" in words(replies[mark])


def test_a_stale_form_changes_nothing_after_a_reset_or_another_override(room):
    student = room.student(HALF_RIGHT).ask()
    page, path = room.teacher.get("/review"), f"/students/{student.id}"
    room.teacher.post(f"{path}/reset", question="all")
    student.answer(WRONG)
    assert settle(room.teacher, page, marks="1").status_code in (404, 409)
    override = f"{path}/questions/{room.question.id}"
    assert [room.teacher.post(override, marks=marks, seen=1).status_code for marks in (0.25, 1)] == [303, 409]
    assert student.grade == 25


def test_a_lowered_mark_gives_no_tries_to_one_who_saw_the_model_answer(room):
    student = room.student(ALL_RIGHT).ask()
    settle(room.teacher, marks="0.5")
    assert (student.grade, student.can_answer()) == (50, False)
    room.teacher.post(f"/students/{student.id}/tries", question="all", tries=1)
    assert "1 try left" in student.page


def test_held_scores_are_released_but_unjudged_text_still_needs_a_mark(new_room, monkeypatch):
    monkeypatch.setattr(recounts, "PEOPLE_PER_STEP", 1)
    room = new_room(mode="assessed")
    students = [room.student(text) for text in (HALF_RIGHT, ALL_RIGHT, RUSSIAN)]
    room.doubt()
    assert [student.grade for student in students] == [None] * 3
    assert "0.5" not in students[0].page
    room.teacher.post("/release/scores")
    room.do_jobs()
    assert [student.grade for student in students] == [50, 100, None]
    assert settle(room.teacher).status_code == 400
    settle(room.teacher, marks="0.75")
    assert (students[2].grade, students[2].can_answer()) == (75, False)


def test_a_sure_answer_can_be_drawn_for_the_sample_but_a_preview_cannot(room, monkeypatch):
    monkeypatch.setattr(standing, "SAMPLE_ONE_IN", 1)
    room.teacher.answer(room.question, WRONG)
    room.student(ALL_RIGHT)
    assert "1 sampled" in words(room.teacher.get("/review"))
    settle(room.teacher)
    assert "Nothing is waiting" in room.teacher.get("/review").text


def test_an_edit_reaches_earlier_answers_by_a_regrade_that_keeps_staffs_marks(room):
    taught, waiting, overridden, marked = (room.student(PARAPHRASE) for _ in range(4))
    regrade = f"/regrade/{room.question.id}"
    room.teacher.post(f"/students/{overridden.id}/questions/{room.question.id}", marks="0.1")
    settle(room.teacher, room.teacher.get(f"/answers?shown={taught.attempts[0].id}"), marks="1", teach="on")
    edited = room.draft()
    edited["questions"][0]["rubric"]["key_points"][0]["hint"] = "Weigh equal volumes."
    room.save(edited)
    assert "marked by an earlier version" in room.teacher.get("/teach").text
    assert room.student(PARAPHRASE).grade == 100

    room.teacher.post(regrade, action="preview")
    assert "<progress" in room.teacher.get(regrade).text
    room.do_jobs()
    preview = room.teacher.get(regrade)
    assert "2 would go up 0 would go down 3 would stay the same" in words(preview)
    assert waiting.grade == 0

    settle(room.teacher, room.teacher.get(f"/answers?shown={marked.attempts[0].id}"), marks="0.2", teach=[])
    applied = [room.teacher.post(regrade, action="apply", **decision(preview)).status_code for _ in range(2)]
    assert applied == [303, 303]
    room.do_jobs()
    assert [student.grade for student in (taught, waiting, overridden, marked)] == [100, 100, 10, 20]
    assert "marked by an earlier version" not in room.teacher.get("/teach").text


def test_a_regrade_stands_aside_for_students_and_an_edit_voids_its_preview(room):
    student, regrade, runtime = room.student(HALF_RIGHT), f"/regrade/{room.question.id}", room.campus.runtime
    room.do_jobs()
    room.teacher.post(regrade, action="preview")
    student.tab.answer(room.question, WRONG)
    assert runner.step(runtime)
    assert [job.done for job in room.campus.rows(BackgroundJob, kind="regrade")] == [0]
    room.campus.mark()
    room.do_jobs()
    preview, draft = room.teacher.get(regrade), room.draft()
    draft["questions"][0]["rubric"]["key_points"].pop()
    room.save(draft)
    assert room.teacher.post(regrade, action="apply", **decision(preview)).status_code == 409
    assert student.grade == 50


def test_a_copy_carries_examples_an_export_does_not_and_erasure_reaches_them_all(room):
    campus, student = room.campus, room.student(PARAPHRASE).ask()
    settle(room.teacher, marks="1", teach="on")
    [copied] = campus.lms.activities(campus.lms.copy_course(campus.course, "Next year"))
    page = campus.open(campus.teacher, copied).get("/test").text
    assert PARAPHRASE in page
    assert student.user.name not in page
    assert PARAPHRASE not in room.teacher.get(f"/quizzes/{room.quiz.id}/questions.jsonl").text
    assert len(campus.rows(LabelledAnswer)) == 2
    with campus.runtime.transaction() as db:
        db.execute(delete(Person).filter_by(id=student.id))
    assert "giraffe" not in str(contents(campus.runtime))
