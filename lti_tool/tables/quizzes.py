"""Quizzes, their questions, and students' attempts."""

import secrets
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import CheckConstraint, Index, UniqueConstraint, event, false, func, select, true
from sqlalchemy.orm import Mapped, MappedColumn, column_property, mapped_column, relationship

import grader
from lti_tool.tables.base import Base, Queued, belongs_to, now, one_of, refers_to


def _counter() -> MappedColumn[int]:
    return mapped_column(default=0, server_default="0")


class Quiz(Base):
    """One link's questions. Two links never share a quiz: the second gets a copy."""

    __tablename__ = "quiz"
    __table_args__ = (
        one_of("mode", "practice", "assessed"),
        one_of("reveal", "less", "normal", "more"),
        one_of("counts", "best", "last", "first"),
        CheckConstraint("tries >= 1", name="tries"),
    )

    course_id: Mapped[int] = belongs_to("course")
    content_id: Mapped[str] = mapped_column(unique=True, default=lambda: secrets.token_hex(16))
    title: Mapped[str]
    mode: Mapped[str] = mapped_column(default="practice")
    tries: Mapped[int] = mapped_column(default=3)
    reveal: Mapped[str] = mapped_column(default="normal")
    counts: Mapped[str] = mapped_column(default="best", server_default="best")
    """Which try gives a question its score."""
    opens_at: Mapped[datetime | None]
    closes_at: Mapped[datetime | None]
    released_at: Mapped[datetime | None]
    revision: Mapped[int] = _counter()
    """Counts saves, so that one editor cannot undo another's unseen."""
    editor_id: Mapped[str | None]
    """Names the open editor page that saved it last."""
    placed: Mapped[bool] = mapped_column(default=False, server_default=true())
    """Sent to the LMS as an activity, which has no `Link` until it is first opened. Where unknown, it is assumed."""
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
    examples_revision: Mapped[int] = _counter()
    taught_at: Mapped[datetime | None]
    """How often staff have changed its examples, and when they last did."""
    dismissed: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    """The keys of the mends that staff do not want suggested."""

    quiz: Mapped[Quiz] = relationship()
    versions: Mapped[list["QuestionVersion"]] = relationship(
        order_by="QuestionVersion.id", lazy="selectin", back_populates="question"
    )
    examples: Mapped[list["LabelledAnswer"]] = relationship(
        primaryjoin="and_(LabelledAnswer.question_id == Question.id, LabelledAnswer.taught)",
        order_by="LabelledAnswer.id",
        viewonly=True,
    )

    @property
    def current(self) -> "QuestionVersion":
        return self.versions[-1]

    def teach(self, rubric: grader.Question) -> grader.Question:
        return rubric.model_copy(update={"examples": [each.example_for(rubric) for each in self.examples]})


class QuestionVersion(Base):
    """A question's wording and rubric. An edit adds a version, so that each mark can still be explained."""

    __tablename__ = "question_version"

    question_id: Mapped[int] = belongs_to("question")
    content: Mapped[dict[str, Any]]
    """A `grader.Question` with no examples: those are students' words, kept where erasure finds them.

    It changes only once, when `grading.readings` adds what its bare model answers were read as.
    """
    warnings: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    created_at: Mapped[datetime] = mapped_column(default=now)

    question: Mapped[Question] = relationship(back_populates="versions")
    if TYPE_CHECKING:
        examples_revision: Mapped[int]
        examples_stamp: Mapped[int | None]

    @cached_property
    def spec(self) -> grader.Question:
        return grader.Question.model_validate(self.content)

    @property
    def point_texts(self) -> set[str]:
        return {point.text for rubric in self.spec.rubrics for point in rubric.key_points}

    @property
    def taught_spec(self) -> grader.Question:
        """What answers are marked with."""
        return self.question.teach(self.spec)


class LabelledAnswer(Base):
    """An answer that staff have marked, to teach the grader or to test it."""

    __tablename__ = "marked_answer"
    __table_args__ = (CheckConstraint("score BETWEEN 0 AND 1", name="score"), {"sqlite_autoincrement": True})

    question_id: Mapped[int] = belongs_to("question")
    person_id: Mapped[int | None] = belongs_to("person")
    """Its author, known only so that erasing them removes it from every copy. Never shown."""
    text: Mapped[str]
    score: Mapped[float]
    points: Mapped[dict[str, Any] | None]
    """A status for each key point, by its text."""
    taught: Mapped[bool]
    """False for one that is kept from the grader, to measure it."""
    tested: Mapped[dict[str, Any] | None]
    """The `version` and `examples` revision last tested, and the scores `untaught` and, if kept back, `taught`."""
    features_cache: Mapped[str | None] = mapped_column(deferred=True)
    features_digest: Mapped[str | None] = mapped_column(deferred=True)
    """What the grader made of it, in base 64, and of which rubric and model: see `grading.features`."""

    def example_for(self, rubric: grader.Question) -> grader.Example:
        """Once a key point has been reworded, only the score still holds."""
        statuses = [(self.points or {}).get(point.text) for point in rubric.only_points]
        return grader.Example(text=self.text, score=self.score, points=statuses if statuses and all(statuses) else None)


QuestionVersion.examples_revision = column_property(
    select(Question.examples_revision)
    .where(Question.id == QuestionVersion.question_id)
    .correlate_except(Question)
    .scalar_subquery(),
    deferred=True,
    group="examples",
)
# None without examples. It changes when one is erased, which makes no new revision.
QuestionVersion.examples_stamp = column_property(
    select(func.sum(LabelledAnswer.id))
    .where(LabelledAnswer.question_id == QuestionVersion.question_id, LabelledAnswer.taught)
    .correlate_except(LabelledAnswer)
    .scalar_subquery(),
    deferred=True,
    group="examples",
)


@event.listens_for(QuestionVersion, "refresh")
def _forget_spec(version: QuestionVersion, _: object, names: set[str] | None) -> None:
    if names is None or "content" in names:
        vars(version).pop("spec", None)


class Progress(Base):
    """One person's work on one question of one activity."""

    __tablename__ = "progress"
    __table_args__ = (
        UniqueConstraint("link_id", "person_id", "question_id"),
        CheckConstraint("override BETWEEN 0 AND 1", name="override"),
        Index(None, "link_id", "review"),
        Index("ix_progress_verdicts", "link_id", "question_id", "first_verdicts", "last_verdicts", "person_id"),
    )

    link_id: Mapped[int] = belongs_to("link", index=False)
    person_id: Mapped[int] = belongs_to("person")
    question_id: Mapped[int] = belongs_to("question")
    draft: Mapped[str] = mapped_column(default="")
    draft_page: Mapped[str] = mapped_column(default="", server_default="")
    draft_serial: Mapped[int] = _counter()
    """The `attempts.autosave.Edit` that last wrote the draft."""
    revealed_at: Mapped[datetime | None]
    """The student was shown the model answer; from then on only staff can change the score."""
    extra_tries: Mapped[int] = _counter()
    override: Mapped[float | None]
    override_comment: Mapped[str] = mapped_column(default="")
    revision: Mapped[int] = _counter()
    """Counts overrides and resets, so that a stale form is refused."""
    claimed_by_id: Mapped[int | None] = refers_to("person")
    claimed_until: Mapped[datetime | None]
    """Until then the review queue gives it to nobody else."""

    # A summary of the attempts, kept by `attempts.ledger`, so that a page about the class reads no attempt.
    answers: Mapped[int] = _counter()
    score: Mapped[float | None]
    waiting: Mapped[bool] = mapped_column(default=False, server_default=false())
    score_shown: Mapped[bool] = mapped_column(default=False, server_default=false())
    """It has had a score, which the student may have seen."""
    lower_score: Mapped[float | None]
    first_score: Mapped[float | None]
    last_score: Mapped[float | None]
    first_verdicts: Mapped[str] = mapped_column(default="", server_default="")
    last_verdicts: Mapped[str] = mapped_column(default="", server_default="")
    review: Mapped[int | None]
    """Why it is in the review queue: a `attempts.standing.Reason`."""
    review_number: Mapped[int | None]
    """The attempt to review."""
    review_verdicts: Mapped[str] = mapped_column(default="", server_default="")

    question: Mapped[Question] = relationship()
    attempts: Mapped[list["Attempt"]] = relationship(
        order_by="Attempt.number", lazy="selectin", back_populates="progress"
    )


class Attempt(Queued):
    __tablename__ = "attempt"
    __table_args__ = (
        UniqueConstraint("progress_id", "number"),
        one_of("state", "pending", "marked", "unmarkable"),
        CheckConstraint("(state = 'marked') = (score IS NOT NULL)", name="only_marked_has_score"),
        CheckConstraint("staff_score BETWEEN 0 AND 1", name="staff_score"),
        Index(None, "state", "due_at"),
        Index(None, "staff_id", "checked_at"),
    )

    progress_id: Mapped[int] = belongs_to("progress", index=False)
    version_id: Mapped[int] = belongs_to("question_version")
    number: Mapped[int]
    text: Mapped[str]
    cost: Mapped[int] = _counter()
    """Of marking it, as `jobs.scheduling.cost_of` reckons."""
    submitted_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[str] = mapped_column(default="pending")
    """An unmarkable answer uses no try and waits for a person."""
    score: Mapped[float | None]
    needs_review: Mapped[bool] = mapped_column(default=False)
    result: Mapped[dict[str, Any] | None]
    """A `grader.Result`, with its rubric and model versions."""
    marked_at: Mapped[datetime | None]
    examples_revision: Mapped[int] = _counter()
    """The question's, when it was last marked."""
    remarked: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Its score changed when it was marked again with newer examples."""
    proposal: Mapped[dict[str, Any] | None]
    """The `grader.Result` by the newest examples, where that may not simply replace `result`: see `grading.remarks`."""
    released: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Staff let this score stand, without marking it themselves."""
    requested_at: Mapped[datetime | None]
    """The student asked for a person."""
    request_note: Mapped[str] = mapped_column(default="", server_default="")
    staff_score: Mapped[float | None]
    """Takes the place of `score`. No regrade touches an attempt that has one."""
    staff_result: Mapped[dict[str, Any] | None]
    """`result` with the key points as staff judged them."""
    staff_comment: Mapped[str] = mapped_column(default="", server_default="")
    staff_id: Mapped[int | None] = refers_to("person", index=False)
    checked_at: Mapped[datetime | None]
    revision: Mapped[int] = _counter()

    progress: Mapped[Progress] = relationship(back_populates="attempts")
    version: Mapped[QuestionVersion] = relationship()

    @property
    def mark(self) -> float | None:
        return self.score if self.staff_score is None else self.staff_score

    @property
    def final_result(self) -> dict[str, Any] | None:
        return self.staff_result or self.result

    @property
    def unsure(self) -> bool:
        return self.state == "marked" and self.needs_review and self.staff_score is None and not self.released

    @property
    def in_doubt(self) -> bool:
        """Whether the grader is unsure of it now. `unsure` is of the score that stands."""
        return self._open_proposal["needs_review"] if self._open_proposal else self.unsure

    @property
    def lower_score(self) -> float | None:
        """What the grader is now sure that it earns, if that is less than its score."""
        return self._open_proposal["score"] if self._open_proposal and not self.in_doubt else None

    @property
    def _open_proposal(self) -> dict[str, Any] | None:
        return self.proposal if self.staff_score is None and not self.released else None

    @property
    def request_open(self) -> bool:
        return self.requested_at is not None and (self.checked_at is None or self.checked_at < self.requested_at)

    @property
    def stamp(self) -> str:
        """Changes with its mark. It holds the time because SQLite reuses the ids that a reset frees."""
        return f"{self.id}:{self.revision}:{self.submitted_at.timestamp():.6f}"
