"""Copying the largest quiz that there can be."""

from sqlalchemy import event, func, insert, select

from grader import MAX_EXAMPLES
from lti_tool.authoring import quizzes
from lti_tool.grading import examples
from lti_tool.tables.courses import Course
from lti_tool.tables.quizzes import LabelledAnswer, Quiz
from lti_tool.tables.teaching import BackgroundJob
from tests.campus import ICE
from tests.classroom import Classroom


def contents(db, question):
    marked = examples.of_question(db, question)
    return question.current.content, [
        (each.person_id, each.text, each.score, each.points, each.taught) for each in marked
    ]


def add_examples(campus, questions, count, author=None):
    rows = [
        {"question_id": question.id, "person_id": author, "text": f"{question.id} {n}", "score": n / count}
        | {"points": {"A point": "covered"}, "taught": n % 3 > 0}
        for question in questions
        for n in range(count)
    ]
    with campus.runtime.transaction() as db:
        db.execute(insert(LabelledAnswer), rows)


def test_it_takes_a_few_queries_and_each_question_keeps_its_own_examples(campus):
    rubrics = [ICE.model_copy(update={"question": f"Why {n}?"}) for n in range(quizzes.MAX_QUESTIONS)]
    room, statements = Classroom(campus, rubrics), []
    add_examples(campus, room.quiz.questions, MAX_EXAMPLES, campus.person_id(campus.teacher))
    with campus.runtime.transaction() as db:
        source, course = db.get(Quiz, room.quiz.id), db.get(Course, room.quiz.course_id)
        event.listen(db.connection(), "before_cursor_execute", lambda *call: statements.append(call[2]))
        copy = quizzes.copy(db, source, course)
        assert len(statements) <= 13

        assert db.scalar(select(func.count(LabelledAnswer.id))) == 2 * len(rubrics) * MAX_EXAMPLES
        for place in (0, 17, -1):
            assert contents(db, copy.questions[place]) == contents(db, source.questions[place])
        checked = db.scalars(select(BackgroundJob.version_id).filter_by(quiz_id=copy.id, kind="check"))
        assert set(checked) == {question.current.id for question in copy.questions}


def test_a_question_that_is_reused_twice_gives_its_examples_to_both(campus):
    room = Classroom(campus)
    add_examples(campus, [room.question], 3)
    [own] = room.draft()["questions"]
    reused = own | {"id": None, "source_id": own["id"]}
    assert room.save(questions=[reused, own, own | {"id": None}, reused]).status_code == 200
    with campus.runtime.sessions() as db:
        questions = db.get(Quiz, room.quiz.id).questions
        assert [len(examples.of_question(db, each)) for each in questions] == [3, 3, 0, 3]
        assert questions[1].id == own["id"]
