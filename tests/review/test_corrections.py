"""Staff's second thoughts, repeats and mistakes, and the figures that they act on."""

import pytest

from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.quizzes import LabelledAnswer, Question
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, words
from tests.classroom import PARAPHRASE, RUSSIAN, decision, send_file

ALREADY = "already done"


def mark(room, student, without=(), **changes):
    form = decision(room.teacher.get(f"/answers?shown={student.attempts[0].id}")) | changes
    return room.teacher.follow(room.teacher.post("/review", **{k: v for k, v in form.items() if k not in without}))


def change_points(room, *texts):
    edited = room.draft()
    edited["questions"][0]["rubric"]["key_points"] = [{"text": text} for text in texts]
    assert room.save(edited).status_code == 200


@pytest.mark.parametrize(("without", "examples"), [((), [0]), (("teach",), [])])
def test_changing_a_mark_changes_or_withdraws_the_example_that_it_taught(room, without, examples):
    student = room.student(PARAPHRASE)
    mark(room, student, marks="1", teach="on")
    mark(room, student, without, marks="0")
    assert [each.score for each in room.campus.rows(LabelledAnswer)] == examples
    assert room.student(PARAPHRASE).grade == 0


@pytest.mark.parametrize("by_override", [False, True])
def test_undoing_a_full_mark_gives_the_tries_back_unless_the_model_answer_was_seen(room, by_override):
    def give(student, marks):
        if by_override:
            return room.teacher.follow(
                room.teacher.post(f"/students/{student.id}/questions/{room.question.id}", marks=marks)
            )
        return mark(room, student, marks=marks)

    away, looking = room.student(WRONG), room.student(HALF_RIGHT)
    give(away, "1"), give(looking, "1")
    assert "lattice" in looking.page
    assert "seen the model answer" not in words(give(away, ""))
    assert "seen the model answer" in words(give(looking, ""))
    assert "2 tries left" in away.page
    assert not looking.can_answer()


def test_the_class_page_ranks_current_points_by_students_and_leaves_held_answers_out(new_room):
    dense, bonds = (point.text for point in ICE.key_points)
    room = new_room([ICE, ICE])
    students = [room.student(text) for text in (WRONG, WRONG, HALF_RIGHT)]
    change_points(room, dense, "Fish survive the winter underneath.")
    room.student(HALF_RIGHT)
    page = words(room.teacher.get(f"/class/{room.question.id}"))
    assert page.index(f"{dense} 2 of 4 missed") < page.index("underneath. 1 of 4 missed")
    assert bonds not in page

    assert "12% mean score" in words(room.teacher.get("/class"))
    for student in students[:2]:
        student.answer(RUSSIAN, number=1)
    assert "25% mean score, leaving out 2 students" in words(room.teacher.get("/class"))


def test_doing_a_thing_twice_has_the_effect_of_once_and_says_that_it_is_done(room):
    student = room.student(WRONG)
    page, regrade = f"/students/{student.id}", f"/regrade/{room.question.id}"

    def twice(path, button, **typed):
        send = room.teacher.form_on(path, button)
        first, second = send(**typed), send(**typed)
        assert (first.status_code, second.status_code) == (200, 200)
        assert (ALREADY in words(first), ALREADY in words(second)) == (False, True)

    twice(page, "Give more tries", question="all")
    assert "3 tries left" in student.page
    twice(regrade, "Preview a regrade")
    room.do_jobs()
    apply, discard = (room.teacher.form_on(regrade, button) for button in ("Apply the regrade", "Discard it"))
    twice(regrade, "Apply the regrade")
    assert ALREADY in words(apply())  # From another tab.
    assert "has since been applied" in words(discard())
    twice(f"/answers?shown={student.attempts[0].id}", "Save", marks="0.25")
    twice(page, "Save mark", marks="0.5")
    assert [each.action for each in room.campus.rows(AuditEntry)] == ["Extension", "Regrade", "Override", "Override"]

    reset = room.teacher.form_on(page, "Reset")
    reset(question="all")
    student.answer(HALF_RIGHT)
    assert ALREADY in words(reset(question="all"))
    assert student.grade == 50


def test_a_refusal_is_shown_on_its_form_with_what_was_typed(room):
    student = room.student(WRONG)
    for path, button, typed, reason in [
        (f"/students/{student.id}", "Give more tries", {"tries": "777", "question": "all"}, "from 1 to 100"),
        (f"/students/{student.id}", "Give more time", {"until": "2001-02-03T04:05:00Z"}, "already passed"),
        (f"/students/{student.id}", "Save mark", {"comment": "Well argued", "marks": "9"}, "from 0 to 1"),
        (f"/answers?shown={student.attempts[0].id}", "Save", {"comment": "Well argued", "marks": "9"}, "from 0 to 1"),
        ("/test", "Upload and test", {"out_of": "17"}, "Choose a file"),
    ]:
        reply = room.teacher.form_on(path, button)(**typed)
        assert reply.status_code == 400
        assert reason in words(reply)
        assert button in words(reply)
        assert f'="{next(iter(typed.values()))}"' in reply.text


def test_review_says_when_a_key_point_has_been_mended(room):
    room.student(HALF_RIGHT).ask()
    before = room.teacher.form_on("/review", "Save")
    change_points(room, HALF_RIGHT, "Its molecules sit further apart.")
    reply = before(comment="Typed before the change")
    assert reply.status_code == 409
    assert 'value="Typed before the change"' in reply.text
    page = words(room.teacher.get("/review"))
    assert "marked by an earlier version" in page
    assert "open lattice. No longer in the question" in page
    assert page.count("No longer in the question") == 1
    assert "Saved 1 answer" in words(room.teacher.form_on("/review", "Save")())


def test_marks_that_look_to_be_out_of_less_teach_nothing_until_confirmed(room):
    def send(sheet=f"answer,mark\n{ALL_RIGHT},1\n{WRONG},0\n", **form):
        return send_file(room.teacher, f"/test/{room.question.id}", "marked.csv", sheet, **form)

    assert "highest mark in marked.csv is 1, and you said that they are out of 2" in words(send(out_of=2))
    assert not room.campus.rows(LabelledAnswer)
    for _ in range(2):
        assert "No answer here has full marks" in words(send(out_of=2, low="on"))
    assert [each.examples_revision for each in room.campus.rows(Question)] == [1]
    assert "No answer here has full marks" not in words(send(out_of=1))
    assert "columns: “answer”" in words(send("words,mark\nCold,0\n", out_of=1))
    assert "columns: “Response 1”" in words(send(out_of=1, column="Response 1"))
