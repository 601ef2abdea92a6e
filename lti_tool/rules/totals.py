"""A student's total for an activity, and putting it in the outbox.

Whatever changes a counted score calls `ledger.record`, which calls `post`, in the same transaction.
"""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from lti_tool.lti.names import MAXIMUM
from lti_tool.passback import outbox
from lti_tool.rules.standing import Standing, standings
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Quiz


@dataclass(frozen=True)
class Total:
    earned: float = 0
    possible: float = 0
    marking: int = 0
    """Questions with an answer that the grader has yet to mark."""
    held: int = 0
    """Questions that wait for a person."""
    grade: outbox.Grade | None = None
    """What the gradebook should show. None before anything is marked, and while an Assessed total is held."""


def add_up(questions: list[Standing]) -> Total:
    earned = sum(each.question.marks * (each.score or 0) for each in questions)
    possible = sum(each.question.marks for each in questions)
    marking = sum(each.marking and each.override is None for each in questions)
    held = sum(each.held and not each.marking for each in questions)
    waiting, scored = marking + held, [each for each in questions if each.score is not None]
    if not scored or (waiting and scored[0].quiz.mode == "assessed"):
        return Total(earned, possible, marking, held)
    comment = f"Keymark: {round(earned, 2):g} of {possible:g} {'mark' if possible == 1 else 'marks'}."
    if waiting:
        comment += f" {waiting} {'answer is' if waiting == 1 else 'answers are'} still waiting to be marked."
    times = [attempt.submitted_at for each in questions for attempt in each.attempts]
    submitted_at = max(times, default=scored[0].quiz.created_at)
    grade = outbox.Grade(min(MAXIMUM * earned / possible, MAXIMUM), comment, submitted_at)
    return Total(earned, possible, marking, held, grade)


def total_for(db: Session, link: Link, person_id: int) -> Total:
    quiz = db.get(Quiz, link.quiz_id) if link.quiz_id else None
    return add_up(standings(db, quiz, link.id, person_id)) if quiz else Total()


def post(db: Session, link: Link, person_id: int) -> None:
    """To post for several people in one transaction, go in order of link and person, so that locks cannot cross."""
    if cell := outbox.lock_cell(db, link, person_id):
        outbox.record(db, cell, total_for(db, link, person_id).grade)
