"""Staff's mark for a whole question, and what it teaches the grader."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from lti_tool.attempts import ledger, submissions
from lti_tool.database import lock
from lti_tool.grading import examples
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import LabelledAnswer, Progress, Question


@dataclass(frozen=True)
class Override:
    score: float | None
    """From 0 to 1. None removes it."""
    comment: str
    teach: int | None
    """The number of the try that the grader is to learn earns this score."""


def save(db: Session, link: Link, person_id: int, question: Question, override: Override, seen: int | None) -> None:
    """An example that their earlier override taught is replaced, or else withdrawn."""
    lock(db, question)  # Before any progress, as when the quiz is saved.
    [progress] = ledger.locked_for(db, link, person_id, [question])
    earlier = taught_by(db, progress)
    lessons = [
        LabelledAnswer(person_id=person_id, text=attempt.text, score=override.score, taught=True)
        for attempt in progress.attempts
        if attempt.number == override.teach and override.score is not None
    ]
    submissions.override(db, link, person_id, question, override.score, override.comment, seen)
    examples.teach(db, question, lessons, instead_of=earlier)


def taught_by(db: Session, progress: Progress) -> list[LabelledAnswer]:
    """One that a try's own mark would have taught as well is left to that mark."""
    marks = [(each.text, progress.override) for each in progress.attempts if each.staff_score != progress.override]
    return examples.taught_by(db, progress.question, marks)
