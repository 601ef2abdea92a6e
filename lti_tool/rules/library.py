"""Questions from elsewhere: a course's imported drafts, and the quizzes of the courses that a person teaches."""

import json
import logging
from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, func, or_, select, update
from sqlalchemy.orm import Session

from lti_tool.database import changed, wake
from lti_tool.errors import Refused
from lti_tool.importers import Item, read_item
from lti_tool.rules import courses
from lti_tool.rules.marking import Model
from lti_tool.runtime import Runtime
from lti_tool.tables.courses import Course, Launch
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.tables.teaching import Draft

log = logging.getLogger(__name__)

MAX_DRAFTS = 1000
DRAFTS_PER_BATCH = 4
"""Few, since students' answers wait meanwhile."""


def drafts(db: Session, course_id: int, ids: Sequence[int] | None = None) -> list[Draft]:
    query = select(Draft).filter_by(course_id=course_id).order_by(Draft.id)
    return list(db.scalars(query if ids is None else query.where(Draft.id.in_(ids))))


def add_drafts(db: Session, course_id: int, source: str, items: Sequence[Item]) -> None:
    if db.scalars(select(func.count()).where(Draft.course_id == course_id)).one() + len(items) > MAX_DRAFTS:
        raise Refused(f"A course holds up to {MAX_DRAFTS:,} drafts, so nothing was imported. Discard some first.")
    db.add_all(
        Draft(course_id=course_id, source=source[:200], unread=item.markable, **_columns(item)) for item in items
    )
    wake(db, "drafts")


def read_drafts(runtime: Runtime) -> bool:
    """The grading worker's job: read one batch. One that the reader fails on stays as it was imported."""
    with runtime.sessions() as db:
        batch = db.scalars(select(Draft).filter_by(unread=True).order_by(Draft.id).limit(DRAFTS_PER_BATCH)).all()
    model = runtime.part(Model)
    if not batch or not (loaded := model.get()):
        return False
    for draft in batch:
        item = Item(draft.rubric, draft.marks, draft.notes, mark_scheme=draft.mark_scheme)
        try:
            item = read_item(item, loaded.read)
        except Exception:
            log.exception("Draft %s could not be read", draft.id)
            if not model.works():
                return False
            item.notes.append("Keymark could not read it, so check its key points.")
        with runtime.transaction() as db:
            changed(db, update(Draft).filter_by(id=draft.id, unread=True).values(unread=False, **_columns(item)))
    return True


def _columns(item: Item) -> dict[str, object]:
    return {name: getattr(item, name) for name in ("marks", "rubric", "notes", "mark_scheme")}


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
