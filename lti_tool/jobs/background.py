"""Asking for background work, and seeing how far it has got. `grading/runner.py` does it."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from lti_tool.database import execute_rowcount, wake
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.tables.teaching import BackgroundJob


def add(db: Session, kind: str, quiz_id: int, version_id: int | None = None, total: int = 0) -> BackgroundJob:
    job = BackgroundJob(kind=kind, quiz_id=quiz_id, version_id=version_id, total=total)
    db.add(job)
    db.flush()
    wake(db, "background")
    return job


def add_checks(db: Session, quiz_id: int, version_ids: Sequence[int]) -> None:
    db.execute(
        insert(BackgroundJob), [{"kind": "check", "quiz_id": quiz_id, "version_id": each} for each in version_ids]
    )
    wake(db, "background")


def of_quiz(db: Session, quiz: Quiz, *kinds: str) -> list[BackgroundJob]:
    return list(
        db.scalars(
            select(BackgroundJob)
            .where(BackgroundJob.quiz_id == quiz.id, BackgroundJob.kind.in_(kinds))
            .order_by(BackgroundJob.id)
        )
    )


def latest(db: Session, question: Question, *kinds: str) -> BackgroundJob | None:
    ours = BackgroundJob.version_id.in_([version.id for version in question.versions]), BackgroundJob.kind.in_(kinds)
    return db.scalar(select(BackgroundJob).where(*ours).order_by(BackgroundJob.id.desc()).limit(1))


def cancel(db: Session, question: Question, *kinds: str) -> None:
    ours = BackgroundJob.version_id.in_([version.id for version in question.versions]), BackgroundJob.kind.in_(kinds)
    execute_rowcount(db, delete(BackgroundJob).where(*ours))
