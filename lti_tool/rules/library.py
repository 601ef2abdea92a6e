"""Questions from elsewhere: a course's imported drafts, and the quizzes of the courses that a person teaches."""

import json
from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, func, or_, select
from sqlalchemy.orm import Session

from lti_tool.database import changed
from lti_tool.errors import Refused
from lti_tool.importers import Item
from lti_tool.rules import courses
from lti_tool.tables.courses import Course, Launch
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.tables.teaching import Draft

MAX_DRAFTS = 1000


def drafts(db: Session, course_id: int, ids: Sequence[int] | None = None) -> list[Draft]:
    query = select(Draft).filter_by(course_id=course_id).order_by(Draft.id)
    return list(db.scalars(query if ids is None else query.where(Draft.id.in_(ids))))


def add_drafts(db: Session, course_id: int, source: str, items: Sequence[Item]) -> None:
    if db.scalars(select(func.count()).where(Draft.course_id == course_id)).one() + len(items) > MAX_DRAFTS:
        raise Refused(f"A course holds up to {MAX_DRAFTS:,} drafts, so nothing was imported. Discard some first.")
    db.add_all(
        Draft(course_id=course_id, source=source[:200], marks=item.marks, rubric=item.rubric, notes=item.notes)
        for item in items
    )


def discard_drafts(db: Session, course_id: int, ids: Sequence[int]) -> None:
    changed(db, delete(Draft).where(Draft.course_id == course_id, Draft.id.in_(ids)))


def _theirs(launch: Launch) -> ColumnElement[bool]:
    return or_(Quiz.course_id == launch.course_id, Quiz.course_id.in_(courses.taught_by(launch.person_id)))


def quizzes_of(db: Session, launch: Launch) -> list[tuple[Quiz, Course]]:
    query = select(Quiz, Course).join(Course).where(_theirs(launch)).order_by(Course.id.desc(), Quiz.id.desc())
    return [(quiz, course) for quiz, course in db.execute(query)]


def questions_of(db: Session, launch: Launch, ids: Sequence[int]) -> list[Question]:
    """By ids that a browser sent."""
    query = select(Question).join(Quiz).where(_theirs(launch), Question.id.in_(ids))
    found = list(db.scalars(query.order_by(Question.quiz_id, Question.position)))
    if len(found) < len(set(ids)):
        raise Refused("That question is not in a course that you teach.", 404)
    return found


def export(quiz: Quiz) -> str:
    """JSON Lines that import again and that `keymark grade` reads. Marked answers are students' words, so stay out."""
    records = (
        {"id": f"q{number}", "marks": question.marks}
        | question.current.rubric.model_dump(mode="json", exclude_defaults=True, exclude={"id"})
        for number, question in enumerate(quiz.questions, 1)
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
