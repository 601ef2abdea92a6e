"""Asking for background work, and seeing how far it has got. `background.py` does it."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from lti_tool.database import changed, wake
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.tables.teaching import Chore


def add(db: Session, kind: str, quiz_id: int, version_id: int | None = None, total: int = 0) -> Chore:
    chore = Chore(kind=kind, quiz_id=quiz_id, version_id=version_id, total=total)
    db.add(chore)
    db.flush()
    wake(db, "chores")
    return chore


def add_checks(db: Session, quiz_id: int, version_ids: Sequence[int]) -> None:
    db.execute(insert(Chore), [{"kind": "check", "quiz_id": quiz_id, "version_id": each} for each in version_ids])
    wake(db, "chores")


def of_quiz(db: Session, quiz: Quiz, *kinds: str) -> list[Chore]:
    return list(db.scalars(select(Chore).where(Chore.quiz_id == quiz.id, Chore.kind.in_(kinds)).order_by(Chore.id)))


def latest(db: Session, question: Question, *kinds: str) -> Chore | None:
    ours = Chore.version_id.in_([version.id for version in question.versions]), Chore.kind.in_(kinds)
    return db.scalar(select(Chore).where(*ours).order_by(Chore.id.desc()).limit(1))


def cancel(db: Session, question: Question, *kinds: str) -> None:
    ours = Chore.version_id.in_([version.id for version in question.versions]), Chore.kind.in_(kinds)
    changed(db, delete(Chore).where(*ours))
