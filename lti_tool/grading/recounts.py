"""Changes that reach every student of a quiz: new settings, released scores, and an applied regrade.

They go a few students at a time, so that nobody's answer waits on the database. The first few are done at once.
"""

from collections.abc import Callable

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from lti_tool.attempts import ledger
from lti_tool.jobs import background
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Progress, Quiz
from lti_tool.tables.teaching import BackgroundJob

PEOPLE_PER_STEP = 5
Step = Callable[[Session, BackgroundJob], bool]


def start(db: Session, quiz: Quiz, kind: str = "recount") -> None:
    begin(db, background.add(db, kind, quiz.id), step)


def begin(db: Session, job: BackgroundJob, first_step: Step) -> None:
    job.total = db.scalars(select(func.count()).select_from(_people(job).subquery())).one()
    if first_step(db, job):
        job.state = "done"


def step(db: Session, job: BackgroundJob) -> bool:
    def release(work: list[Progress]) -> None:
        for attempt in (attempt for progress in work for attempt in progress.attempts):
            if job.kind == "release" and attempt.unsure and attempt.marked_at and attempt.marked_at <= job.created_at:
                attempt.released = True

    return advance(db, job, release)


def advance(db: Session, job: BackgroundJob, change: Callable[[list[Progress]], None]) -> bool:
    """Change the next few people's work, on the job's question if it has one, and record it. True once all are done."""
    people = db.scalars(_people(job).order_by(Progress.person_id).limit(PEOPLE_PER_STEP)).all()
    which = [Progress.link_id == _link(job), Progress.person_id.in_(people)]
    if job.version_id:
        which.append(Progress.question_id == job.version.question_id)
    change(work := ledger.locked(db, *which))
    ledger.record(db, work)
    job.cursor, job.done = max(people, default=job.cursor), job.done + len(people)
    return len(people) < PEOPLE_PER_STEP


def _link(job: BackgroundJob) -> object:
    return select(Link.id).filter_by(quiz_id=job.quiz_id).scalar_subquery()


def _people(job: BackgroundJob) -> Select:
    left = Progress.link_id == _link(job), Progress.person_id > job.cursor
    return select(Progress.person_id).where(*left).distinct()
