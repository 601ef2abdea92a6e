"""Scores that students have seen, and that the grader would now put lower. Only staff can apply that."""

from collections.abc import Mapping

from sqlalchemy import func, select
from sqlalchemy.orm import Session

import grader
from lti_tool import staleness
from lti_tool.attempts import ledger
from lti_tool.grading import remarks
from lti_tool.i18n import gettext
from lti_tool.review.scope import Scope
from lti_tool.tables.quizzes import Progress

PAGE_SIZE = 50
_PROPOSED = Progress.lower_score.is_not(None)


def counts(db: Session, scope: Scope) -> dict[int, int]:
    """By question id."""
    query = select(Progress.question_id, func.count()).where(*scope.work, _PROPOSED).group_by(Progress.question_id)
    return dict(db.execute(query).all())


def first_page(db: Session, scope: Scope) -> list[Progress]:
    """The largest falls come first. Deciding them makes room for the next."""
    query = select(Progress).where(*scope.work, _PROPOSED).order_by(Progress.lower_score - Progress.score, Progress.id)
    return list(db.scalars(query.limit(PAGE_SIZE)))


def stamp(progress: Progress) -> str:
    scores = f"{progress.score:g} {progress.lower_score:g}"  # From an UPDATE, SQLite returns a whole number as an int.
    return staleness.stamp(scores, [attempt.stamp for attempt in progress.attempts])


def decide(db: Session, scope: Scope, seen: Mapping[int, str], lower: bool) -> list[Progress]:
    """`seen` holds a `stamp` by progress id. Scores that are not lowered stand from then on, as released ones do."""
    work = ledger.locked(db, Progress.id.in_(list(seen)[:PAGE_SIZE]), *scope.work, _PROPOSED)
    staleness.check(
        seen,
        {progress.id: stamp(progress) for progress in work},
        gettext("Some of these were marked again after you opened this page, so nothing was changed. Look again."),
    )
    for attempt in (attempt for progress in work for attempt in progress.attempts if attempt.lower_score is not None):
        if lower:
            remarks.adopt(attempt, grader.Result.model_validate(attempt.proposal))
        ledger.assign(attempt, {"proposal": None, "released": not lower})
    ledger.record(db, work)
    return work
