"""Quizzes, their questions, and students' attempts."""

import secrets
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import CheckConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

import grader
from lti_tool.tables.base import Base, belongs_to, now, one_of


class Quiz(Base):
    """One link's questions. Two links never share a quiz: the second gets a copy."""

    __tablename__ = "quiz"
    __table_args__ = (
        one_of("mode", "practice", "assessed"),
        one_of("reveal", "less", "normal", "more"),
        CheckConstraint("tries >= 1", name="tries"),
    )

    course_id: Mapped[int] = belongs_to("course")
    content_id: Mapped[str] = mapped_column(unique=True, default=lambda: secrets.token_hex(16))
    title: Mapped[str]
    mode: Mapped[str] = mapped_column(default="practice")
    tries: Mapped[int] = mapped_column(default=3)
    reveal: Mapped[str] = mapped_column(default="normal")
    released_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    questions: Mapped[list["Question"]] = relationship(
        primaryjoin="and_(Question.quiz_id == Quiz.id, ~Question.removed)", order_by="Question.position", viewonly=True
    )


class Question(Base):
    __tablename__ = "question"
    __table_args__ = (CheckConstraint("marks > 0", name="marks"),)

    quiz_id: Mapped[int] = belongs_to("quiz")
    position: Mapped[int]
    marks: Mapped[float]
    removed: Mapped[bool] = mapped_column(default=False)
    """Removed from the quiz, but kept with the answers to it."""

    quiz: Mapped[Quiz] = relationship()
    versions: Mapped[list["QuestionVersion"]] = relationship(order_by="QuestionVersion.id", lazy="selectin")

    @property
    def current(self) -> "QuestionVersion":
        return self.versions[-1]


class QuestionVersion(Base):
    """A question's wording and rubric. An edit adds a version, so that each mark can still be explained."""

    __tablename__ = "question_version"

    question_id: Mapped[int] = belongs_to("question")
    content: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @cached_property
    def rubric(self) -> grader.Question:
        return grader.Question.model_validate(self.content)


class Progress(Base):
    """One person's work on one question of one activity."""

    __tablename__ = "progress"
    __table_args__ = (
        UniqueConstraint("link_id", "person_id", "question_id"),
        CheckConstraint("override BETWEEN 0 AND 1", name="override"),
    )

    link_id: Mapped[int] = belongs_to("link", index=False)
    person_id: Mapped[int] = belongs_to("person")
    question_id: Mapped[int] = belongs_to("question")
    draft: Mapped[str] = mapped_column(default="")
    revealed_at: Mapped[datetime | None]
    """The student asked for the model answer; from then on only staff can change the score."""
    review_requested_at: Mapped[datetime | None]
    override: Mapped[float | None]
    override_comment: Mapped[str] = mapped_column(default="")

    question: Mapped[Question] = relationship()
    attempts: Mapped[list["Attempt"]] = relationship(
        order_by="Attempt.number", lazy="selectin", back_populates="progress"
    )


class Attempt(Base):
    __tablename__ = "attempt"
    __table_args__ = (
        UniqueConstraint("progress_id", "number"),
        one_of("state", "pending", "marked", "unmarkable"),
        CheckConstraint("(state = 'marked') = (score IS NOT NULL)", name="only_marked_has_score"),
        Index(None, "state", "due_at"),
    )

    progress_id: Mapped[int] = belongs_to("progress", index=False)
    version_id: Mapped[int] = belongs_to("question_version")
    number: Mapped[int]
    text: Mapped[str]
    submitted_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[str] = mapped_column(default="pending")
    """An unmarkable answer uses no try and waits for a person."""
    due_at: Mapped[datetime] = mapped_column(default=now)
    """No worker claims it before this: a claim pushes it ahead, so that a dead worker's claim lapses."""
    claims: Mapped[int] = mapped_column(default=0)
    score: Mapped[float | None]
    needs_review: Mapped[bool] = mapped_column(default=False)
    result: Mapped[dict[str, Any] | None]
    """A `grader.Result`, with its rubric and model versions."""
    marked_at: Mapped[datetime | None]

    progress: Mapped[Progress] = relationship(back_populates="attempts")
    version: Mapped[QuestionVersion] = relationship()
