"""What a page about the class covers: one quiz or all of a course's, and which students. Each query takes a `Scope`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqlalchemy import ColumnElement, Select, func, select, tuple_
from sqlalchemy.orm import Session, lazyload

from lti_tool.tables.courses import Link, Person
from lti_tool.tables.quizzes import Progress, Question, Quiz


@dataclass(frozen=True)
class Activity:
    link: Link
    quiz: Quiz
    title: str


@dataclass(frozen=True)
class Part:
    """What a scope is tabulated by: a question of the quiz, or a quiz of the course."""

    key: int
    """Its value of `Scope.part_key`."""
    title: str
    quiz: Quiz
    questions: Sequence[Question]

    @property
    def marks(self) -> float:
        return sum(question.marks for question in self.questions)


@dataclass(frozen=True)
class Scope:
    activities: Sequence[Activity]
    students: Select
    """Their ids, from `Membership`."""
    whole_course: bool = False
    question_id: int | None = None
    person_ids: Sequence[int] | None = None

    def of_question(self, question: Question) -> Self:
        return replace(self, question_id=question.id)

    def of_students(self, people: Sequence[Person]) -> Self:
        return replace(self, person_ids=[each.id for each in people])

    @property
    def work(self) -> list[ColumnElement[bool]]:
        """Picks its rows of `Progress`. A link that once showed another quiz still has work on that, which is left out.

        Adding 0 keeps a column's indexes out of the plan. SQLite would otherwise look up every pair of a question and
        a student, which takes several times as long as reading through a link's rows.
        """
        asked = select(Link.id, Question.id).join(Question, Question.quiz_id == Link.quiz_id).where(*self._asked)
        return [
            Progress.link_id.in_([each.link.id for each in self.activities]),
            *([] if self.question_id is None else [Progress.question_id == self.question_id]),
            *([] if self.person_ids is None else [Progress.person_id.in_(self.person_ids)]),
            tuple_(Progress.link_id + 0, Progress.question_id + 0).in_(asked.correlate(None)),
            (Progress.person_id + 0).in_(self.students),
        ]

    @property
    def part_key(self) -> ColumnElement[int]:
        return (Progress.link_id if self.whole_course else Progress.question_id).expression

    def questions(self, db: Session) -> list[Question]:
        """In order, and without their versions, of which a course has thousands."""
        query = select(Question).where(*self._asked).order_by(Question.position).options(lazyload(Question.versions))
        places = {each.quiz.id: place for place, each in enumerate(self.activities)}
        return sorted(db.scalars(query), key=lambda question: places[question.quiz_id])

    def parts(self, db: Session) -> list[Part]:
        asked = self.questions(db)
        if not self.whole_course:
            return [Part(each.id, self.label(each), each.quiz, [each]) for each in asked]
        return [
            Part(each.link.id, each.title, each.quiz, [one for one in asked if one.quiz_id == each.quiz.id])
            for each in self.activities
        ]

    def title_of(self, question: Question) -> str:
        return next(each.title for each in self.activities if each.quiz.id == question.quiz_id)

    def label(self, question: Question) -> str:
        number = f"Q{question.position + 1}"
        return f"{self.title_of(question)}, {number}" if self.whole_course else number

    @property
    def _asked(self) -> list[ColumnElement[bool]]:
        one = [] if self.question_id is None else [Question.id == self.question_id]
        return [Question.quiz_id.in_([each.quiz.id for each in self.activities]), ~Question.removed, *one]


def activities(db: Session, course_id: int) -> list[Activity]:
    """In the order of the term. Copies of a quiz share its title, so those go by their activities' titles."""
    query = select(Link, Quiz).join(Quiz, Quiz.id == Link.quiz_id).where(Link.course_id == course_id)
    rows = db.execute(query.order_by(func.coalesce(Quiz.opens_at, Quiz.created_at), Quiz.id)).all()
    titles = Counter(quiz.title for _, quiz in rows)
    return [Activity(link, quiz, (titles[quiz.title] > 1 and link.title) or quiz.title) for link, quiz in rows]
