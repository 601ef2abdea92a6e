"""Changes that reach every student of a quiz: new settings, released scores, and an applied regrade.

They go a few students at a time, so that nobody's answer waits on the database. The first few are done at once.
"""

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

import grader
from lti_tool.attempts import ledger
from lti_tool.database import execute_rowcount
from lti_tool.grading.marking import columns_for
from lti_tool.jobs import background
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Progress, Quiz
from lti_tool.tables.teaching import BackgroundJob, Regraded

PEOPLE_PER_STEP = 5


def start(db: Session, quiz: Quiz, kind: str = "recount") -> None:
    begin(db, background.add(db, kind, quiz.id))


def begin(db: Session, job: BackgroundJob) -> None:
    job.total = db.scalars(select(func.count()).select_from(_people(job).subquery())).one()
    if step(db, job):
        job.state = "done"


def step(db: Session, job: BackgroundJob) -> bool:
    """True once nobody is left."""
    people = db.scalars(_people(job).order_by(Progress.person_id).limit(PEOPLE_PER_STEP)).all()
    which = [Progress.link_id == _link(job), Progress.person_id.in_(people)]
    if job.kind == "apply":
        which.append(Progress.question_id == job.version.question_id)
    work = ledger.locked(db, *which)
    if job.kind == "apply":
        _apply(db, job, work)
    elif job.kind == "release":
        for attempt in (attempt for progress in work for attempt in progress.attempts):
            if attempt.unsure and attempt.marked_at and attempt.marked_at <= job.created_at:
                attempt.released = True
    ledger.record(db, work)
    job.cursor, job.done = max(people, default=job.cursor), job.done + len(people)
    return len(people) < PEOPLE_PER_STEP


def _link(job: BackgroundJob) -> object:
    return select(Link.id).filter_by(quiz_id=job.quiz_id).scalar_subquery()


def _people(job: BackgroundJob) -> Select:
    left = Progress.link_id == _link(job), Progress.person_id > job.cursor
    return select(Progress.person_id).where(*left).distinct()


def _apply(db: Session, job: BackgroundJob, work: list[Progress]) -> None:
    """An attempt that staff have marked since the preview has another stamp, and is left alone."""
    ours = Regraded.job_id == job.id, Regraded.progress_id.in_([progress.id for progress in work])
    results = {stamp: new for row in db.scalars(select(Regraded.results).where(*ours)) for stamp, new in row.items()}
    for attempt in (attempt for progress in work for attempt in progress.attempts):
        if attempt.stamp in results:
            result = grader.Result.model_validate(results[attempt.stamp])
            released = attempt.released and attempt.score == result.score
            ledger.assign(attempt, columns_for(result) | {"version": job.version, "released": released})
    execute_rowcount(db, delete(Regraded).where(*ours))
