"""What course staff have in hand: imported drafts, extensions, and work that runs in the background."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint, true
from sqlalchemy.orm import Mapped, mapped_column, relationship

import grader
from lti_tool.tables.base import Base, Queued, belongs_to, now, one_of
from lti_tool.tables.quizzes import QuestionVersion


class Draft(Queued):
    """An imported question that is in no quiz yet. It may lack a model answer."""

    __tablename__ = "draft"
    __table_args__ = ({"sqlite_autoincrement": True},)

    course_id: Mapped[int] = belongs_to("course")
    source: Mapped[str]
    marks: Mapped[float]
    rubric: Mapped[dict[str, Any]]
    notes: Mapped[list[str]]
    """What the import left out or guessed."""
    mark_scheme: Mapped[str] = mapped_column(default="", server_default="")
    """As `importers.Item.mark_scheme`."""
    digest: Mapped[str] = mapped_column(default="", server_default="")
    """Of the item as it was imported, since reading changes its rubric."""
    unread: Mapped[bool] = mapped_column(default=True, server_default=true())
    """It waits for a grading worker to read its model answers or its mark scheme."""


class Extension(Base):
    __tablename__ = "extension"
    __table_args__ = (UniqueConstraint("link_id", "person_id"),)

    link_id: Mapped[int] = belongs_to("link", index=False)
    person_id: Mapped[int] = belongs_to("person")
    closes_at: Mapped[datetime | None]


class BackgroundJob(Queued):
    """Work that is too long for a request. It is done in small steps, each of which commits."""

    __tablename__ = "chore"
    __table_args__ = (
        one_of("kind", "check", "bench", "regrade", "apply", "release", "recount", "remark"),
        one_of("state", "running", "done", "failed"),
        {"sqlite_autoincrement": True},
    )

    quiz_id: Mapped[int] = belongs_to("quiz")
    version_id: Mapped[int | None] = belongs_to("question_version")
    kind: Mapped[str]
    state: Mapped[str] = mapped_column(default="running", index=True)
    cursor: Mapped[int] = mapped_column(default=0)
    """The id of the last row dealt with."""
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
    examples_revision: Mapped[int] = mapped_column(default=0, server_default="0")
    """For a regrade, the question's when its preview began."""
    mend: Mapped[dict[str, Any] | None]
    """For the preview of a `review.mends.Mend`, its fields, and the `content` that applying it saves."""

    version: Mapped[QuestionVersion] = relationship()

    @property
    def spec(self) -> grader.Question:
        return grader.Question.model_validate(self.mend["content"]) if self.mend else self.version.spec

    @property
    def taught_spec(self) -> grader.Question:
        return self.version.question.teach(self.spec)


class Regraded(Base):
    """What a regrade would make of one person's work on a question."""

    __tablename__ = "regraded"

    job_id: Mapped[int] = belongs_to("chore", name="chore_id")
    progress_id: Mapped[int] = belongs_to("progress")
    before: Mapped[float | None]
    after: Mapped[float | None]
    results: Mapped[dict[str, Any]]
    """A `grader.Result` for each attempt, by its stamp."""
