"""Changes that reach every student of a quiz: new settings, released scores, and an applied regrade.

They go a few students at a time, so that nobody's answer waits on the database. The first few are done at once.
"""

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

import grader
from lti_tool.database import changed
from lti_tool.rules import chores, ledger
from lti_tool.rules.marking import columns_for
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Progress, Quiz
from lti_tool.tables.teaching import Chore, Regraded

PEOPLE_PER_STEP = 5


def start(db: Session, quiz: Quiz, kind: str = "recount") -> None:
    begin(db, chores.add(db, kind, quiz.id))


def begin(db: Session, chore: Chore) -> None:
    chore.total = db.scalars(select(func.count()).select_from(_people(chore).subquery())).one()
    if step(db, chore):
        chore.state = "done"


def step(db: Session, chore: Chore) -> bool:
    """True once nobody is left."""
    people = db.scalars(_people(chore).order_by(Progress.person_id).limit(PEOPLE_PER_STEP)).all()
    which = [Progress.link_id == _link(chore), Progress.person_id.in_(people)]
    if chore.kind == "apply":
        which.append(Progress.question_id == chore.version.question_id)
    work = ledger.locked(db, *which)
    if chore.kind == "apply":
        _apply(db, chore, work)
    elif chore.kind == "release":
        for attempt in (attempt for progress in work for attempt in progress.attempts):
            if attempt.unsure and attempt.marked_at and attempt.marked_at <= chore.created_at:
                attempt.released = True
    ledger.record(db, work)
    chore.cursor, chore.done = max(people, default=chore.cursor), chore.done + len(people)
    return len(people) < PEOPLE_PER_STEP


def _link(chore: Chore) -> object:
    return select(Link.id).filter_by(quiz_id=chore.quiz_id).scalar_subquery()


def _people(chore: Chore) -> Select:
    left = Progress.link_id == _link(chore), Progress.person_id > chore.cursor
    return select(Progress.person_id).where(*left).distinct()


def _apply(db: Session, chore: Chore, work: list[Progress]) -> None:
    """An attempt that staff have marked since the preview has another stamp, and is left alone."""
    ours = Regraded.chore_id == chore.id, Regraded.progress_id.in_([progress.id for progress in work])
    results = {stamp: new for row in db.scalars(select(Regraded.results).where(*ours)) for stamp, new in row.items()}
    for attempt in (attempt for progress in work for attempt in progress.attempts):
        if attempt.stamp in results:
            result = grader.Result.model_validate(results[attempt.stamp])
            released = attempt.released and attempt.score == result.score
            ledger.assign(attempt, columns_for(result) | {"version": chore.version, "released": released})
    changed(db, delete(Regraded).where(*ours))
