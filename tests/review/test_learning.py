"""Staff's marks teach the grader, which marks the rest again. A student's own words are sure to get a taught mark."""

import pytest

from lti_tool.grading import examples, remarks, runner
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.quizzes import LabelledAnswer, Progress
from lti_tool.tables.teaching import BackgroundJob
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, words
from tests.classroom import PARAPHRASE


def mark(room, student, **typed):
    """With the form's boxes as they come."""
    return room.teacher.form_on(f"/answers?shown={student.attempts[-1].id}", "Save")(**typed)


def lessons(room):
    return f"/learning/{room.question.id}"


def queued(room):
    return [each.person_id for each in room.campus.rows(Progress) if each.review in (0, 1, 2)]


@pytest.fixture
def graded(shared_grader, monkeypatch):
    """The texts that the grader is given from now on."""
    texts, grade_many = [], type(shared_grader).grade_many

    def noting(self, pairs):
        pairs = list(pairs)
        texts.extend(text for _, text in pairs)
        return grade_many(self, pairs)

    monkeypatch.setattr(type(shared_grader), "grade_many", noting)
    return texts


def test_a_mark_teaches_unasked_and_empties_the_queue_and_can_be_withdrawn(room):
    taught, other, overridden = (room.student(PARAPHRASE) for _ in range(3))
    room.teacher.form_on(f"/students/{overridden.id}", "Save mark")(marks="0.1", teach=[])
    room.doubt()
    open_meanwhile = room.teacher.form_on(f"/answers?shown={other.attempts[0].id}", "Save")
    assert "Keymark learns from it" in words(mark(room, taught, marks="1"))
    assert queued(room) == [other.id]
    room.remark()
    assert queued(room) == []
    assert [each.grade for each in (taught, other, overridden)] == [100, 100, 10]
    assert "earlier version" not in room.teacher.get("/teach").text

    room.teacher.form_on(lessons(room), "Withdraw")()
    room.remark()
    assert not room.campus.rows(LabelledAnswer)
    assert [each.grade for each in (taught, other)] == [100, 100]
    assert "Saved 1 answer" in words(open_meanwhile(teach=[]))
    assert "2 tries left" in other.page  # They had not looked at the full mark, so saw no model answer.


@pytest.mark.parametrize(("button", "grade", "action"), [("Lower", 0, "Regrade"), ("Keep", 50, "Release")])
def test_a_mark_that_was_seen_goes_down_only_when_staff_apply_it(room, button, grade, action):
    taught, other = room.student(HALF_RIGHT), room.student(HALF_RIGHT)
    room.doubt()
    mark(room, taught, marks="0.25")
    room.remark()
    assert (other.grade, queued(room)) == (50, [])
    assert "1 mark that students have seen would go down" in words(room.teacher.get("/review"))
    assert "1 would go down" in words(room.teacher.get("/learning"))

    decide = room.teacher.form_on(lessons(room), button)
    mark(room, taught, marks="0")
    room.remark()
    assert (decide().status_code, other.grade) == (409, 50)
    assert "From 0.5 to 0 of 1" in words(room.teacher.get(lessons(room)))
    room.teacher.form_on(lessons(room), button)()
    assert (other.grade, "marked again after" in other.page) == (grade, button == "Lower")
    assert (room.campus.rows(AuditEntry)[-1].action, room.campus.rows(AuditEntry)[-1].person_id) == (action, other.id)
    mark(room, room.student(WRONG))
    room.remark()
    assert "would go down" not in words(room.teacher.get(lessons(room)))


def test_a_held_score_may_fall_and_one_that_was_shown_is_not_held_again(new_room, shared_grader, monkeypatch):
    room = new_room(mode="assessed")
    shown, taught, held = room.student(ALL_RIGHT), room.student(), room.student()
    grade_many = type(shared_grader).grade_many

    def unsure_of(text):
        def doubting(self, pairs):
            pairs = list(pairs)
            results = zip(pairs, grade_many(self, pairs), strict=True)
            return [result.model_copy(update={"needs_review": pair[1] == text}) for pair, result in results]

        monkeypatch.setattr(type(shared_grader), "grade_many", doubting)

    unsure_of(HALF_RIGHT)
    taught.answer(HALF_RIGHT), held.answer(HALF_RIGHT)
    assert held.grade is None
    unsure_of(ALL_RIGHT)
    mark(room, taught, marks="0")
    room.remark()
    assert (held.grade, shown.grade, queued(room)) == (0, 100, [shown.id])
    assert "Unsure after your marks" in words(room.teacher.get("/review"))


@pytest.mark.one_database
def test_many_decisions_cost_one_pass_which_takes_the_queue_first_and_waits_for_students(room, graded):
    doubted = room.student(PARAPHRASE)
    room.doubt()
    room.student(HALF_RIGHT), room.student(HALF_RIGHT)
    decided = [room.student(f"It is {word}.") for word in ("cold", "white", "hard", "wet")]
    room.do_jobs()
    for student in decided:
        mark(room, student)
    assert len(room.campus.rows(BackgroundJob, kind="remark")) == 1
    graded.clear()
    room.remark(quiet=remarks.QUEUED_AFTER)
    assert graded == [PARAPHRASE]

    doubted.tab.answer(room.question, WRONG)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(room, "do_jobs", lambda: runner.step(room.campus.runtime))
        room.remark()
    assert graded == [PARAPHRASE]
    room.campus.mark()
    room.remark()
    assert graded == [PARAPHRASE, WRONG, HALF_RIGHT]
    assert [job.state for job in room.campus.rows(BackgroundJob, kind="remark")] == ["done"]


@pytest.mark.one_database
def test_marking_again_brings_in_no_edit(room):
    taught, other, untouched = room.student(PARAPHRASE), room.student(PARAPHRASE), room.student(HALF_RIGHT)
    edited = room.draft()
    edited["questions"][0]["rubric"]["key_points"].pop()
    room.save(edited)
    mark(room, taught, marks="0.25")
    room.remark()
    assert (other.grade, untouched.grade) == (25, 50)


def test_the_questions_mark_teaches_until_it_is_removed(room):
    student = room.student(PARAPHRASE)
    for marks, taught in [("1", [1]), ("0.5", [0.5]), ("", [])]:
        room.teacher.form_on(f"/students/{student.id}", "Save mark")(marks=marks)
        assert [each.score for each in room.campus.rows(LabelledAnswer)] == taught


@pytest.mark.one_database
def test_a_full_question_forgets_its_oldest_mark_and_keeps_what_was_uploaded(room, monkeypatch):
    monkeypatch.setattr(examples, "MAX_EXAMPLES", 2)
    with room.campus.runtime.transaction() as db:
        db.add(LabelledAnswer(question_id=room.question.id, text="Uploaded", score=1, taught=True))
    for text in (WRONG, HALF_RIGHT):
        assert "Saved 1 answer" in words(mark(room, room.student(text)))
    assert [each.text for each in room.campus.rows(LabelledAnswer)] == ["Uploaded", HALF_RIGHT]


def mend(room, heading, **typed):
    """Previews the page's first mend, and gives the preview's words."""
    assert heading in words(room.teacher.get(lessons(room)))
    room.teacher.form_on(lessons(room), "Preview this mend")(**typed)
    room.do_jobs()
    return words(room.teacher.get(f"/regrade/{room.question.id}"))


def save_mend(room):
    stale = room.draft()
    room.teacher.form_on(f"/regrade/{room.question.id}", "Save the mend")()
    room.do_jobs()
    assert room.save(stale).status_code == 409
    assert "None so far" in words(room.teacher.get(lessons(room)))
    return room.draft()["questions"][0]["rubric"]


def test_words_that_staff_credited_are_offered_as_a_wording(room):
    taught, other = room.student(PARAPHRASE), room.student(f"A {PARAPHRASE[4:-1]}, I think.")
    assert "None so far" in words(room.teacher.get(lessons(room)))
    mark(room, taught, **{"point-0": "covered"})
    preview = mend(room, "2 students say this. Accept it as a wording?")
    assert "1 would go up 0 would go down" in preview
    assert (other.grade, room.draft()["questions"][0]["rubric"]["key_points"][0]["wordings"]) == (0, [])
    assert save_mend(room)["key_points"][0]["wordings"] == [PARAPHRASE[:-1]]
    assert other.grade >= 50


@pytest.mark.one_database
def test_a_point_that_full_marks_did_not_need_is_offered_to_be_set_aside(room):
    texts = [HALF_RIGHT, "Ice is less dense than liquid water, you see.", "The ice is less dense than the water."]
    *taught, other = map(room.student, texts)
    for student in taught:
        mark(room, student, marks="1")
    assert ICE.key_points[1].text in mend(room, "You gave full marks without this key point")
    assert [point["text"] for point in save_mend(room)["key_points"]] == [ICE.key_points[0].text]
    assert other.grade == 100


@pytest.mark.one_database
def test_a_common_wrong_idea_is_offered_to_be_answered_or_dismissed(room):
    student, *_ = [room.student(text) for text in ["Ice has air trapped inside it."] * 3 + ["I don't know"] * 3]
    assert room.teacher.form_on(lessons(room), "Preview this mend")(feedback=" ").status_code == 400
    assert "wrong idea in 3 answers" in mend(room, "This wrong idea is common", feedback="Clear ice floats too.")
    save_mend(room)
    assert "Clear ice floats too." in student.page

    for _ in range(3):
        room.student(PARAPHRASE)
    room.teacher.form_on(lessons(room), "No thanks")()
    assert "None so far" in words(room.teacher.get(lessons(room)))
