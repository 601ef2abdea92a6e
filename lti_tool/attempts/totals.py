"""A student's total for an activity, and putting it in the outbox.

Whatever changes a counted score calls `ledger.record`, which posts `grade_for` in the same transaction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from sqlalchemy.orm import Session

from lti_tool.attempts.standing import Standing, standings
from lti_tool.i18n import N_, gettext, ngettext, number
from lti_tool.lti.names import MAXIMUM
from lti_tool.passback import outbox
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Quiz

HELD = N_("Keymark: there is no total until every answer has been marked.")
WITHDRAWN = N_("Keymark: the earlier total is withdrawn, and no marked answer counts at present.")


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


def is_held(quiz: Quiz, waiting: int) -> bool:
    """Whether there is no total yet, with this many questions waiting for a score."""
    return waiting > 0 and quiz.mode == "assessed"


def add_up(questions: Sequence[Standing]) -> Total:
    scored = [(each, score) for each in questions if (score := each.score) is not None]
    earned = sum(each.question.marks * score for each, score in scored)
    possible = sum(each.question.marks for each in questions)
    with_grader = [each.marking for each in questions if each.waiting]
    waiting, marking = len(with_grader), sum(with_grader)
    held = waiting - marking
    if not scored or is_held(questions[0].quiz, waiting):
        return Total(earned, possible, marking, held)
    comment = partial(_comment, earned, possible, waiting)
    grade = outbox.Grade(min(MAXIMUM * earned / possible, MAXIMUM), comment, _earned_at(scored))
    return Total(earned, possible, marking, held, grade)


def _comment(earned: float, possible: float, waiting: int) -> str:
    values = {"score": number(earned), "marks": number(possible)}
    total = ngettext(
        "Keymark: %(score)s of %(marks)s mark.", "Keymark: %(score)s of %(marks)s marks.", possible, **values
    )
    rest = ngettext(
        "%(num)s answer is still waiting to be marked.", "%(num)s answers are still waiting to be marked.", waiting
    )
    return f"{total} {rest}" if waiting else total


def _earned_at(scored: list[tuple[Standing, float]]) -> datetime:
    """When the answers behind the total were all in. A later one that added nothing must not make it late."""
    earning = [
        next(attempt for attempt in each.attempts if attempt.mark == own.mark) if (own := each.counted) else each.last
        for each, score in scored
        if score
    ]
    if times := [attempt.submitted_at for attempt in earning if attempt]:
        return max(times)
    answered = (attempt.submitted_at for each, _ in scored for attempt in each.attempts)
    return min(answered, default=scored[0][0].quiz.created_at)


def total_for(db: Session, link: Link, person_id: int) -> Total:
    quiz = db.get(Quiz, link.quiz_id) if link.quiz_id else None
    return add_up(standings(db, quiz, link.id, person_id)) if quiz else Total()


def grade_for(questions: Sequence[Standing]) -> outbox.Grade:
    """Where there is no longer a total, this withdraws the one that was sent."""
    total = add_up(questions)
    return total.grade or outbox.Grade(
        None, partial(gettext, HELD if total.marking or total.held else WITHDRAWN), now()
    )
