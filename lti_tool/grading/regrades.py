"""Marking a question's answers again: first a preview, which changes nothing, then applying exactly that."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Row, delete, func, select, update
from sqlalchemy.orm import Session

import grader
from lti_tool import courses, staleness
from lti_tool.attempts import ledger
from lti_tool.attempts.standing import Standing
from lti_tool.database import execute_rowcount, lock
from lti_tool.errors import Refused
from lti_tool.grading import checks, recounts
from lti_tool.grading.marking import columns_for, grade_all
from lti_tool.i18n import gettext
from lti_tool.jobs import background
from lti_tool.tables.courses import Person
from lti_tool.tables.quizzes import Attempt, Progress, Question, Quiz
from lti_tool.tables.teaching import BackgroundJob, Regraded

if TYPE_CHECKING:
    from grader import Grader

PEOPLE_PER_STEP = 2
"""Few, since a student's answer that arrives during a step shares the processor with it."""
PAGE_SIZE = 50


@dataclass(frozen=True)
class Preview:
    up: int
    down: int
    changed: int
    """Also counts scores that become held, or stop being held."""
    students: int
    kept: int
    """Students with a mark from staff, which stays."""
    rows: list[Row]


def outdated(db: Session, quiz: Quiz) -> list[Question]:
    """The questions with students' answers that were marked by an earlier version."""

    def any_old(question: Question) -> bool:
        old = Attempt.version_id.in_([version.id for version in question.versions[:-1]])
        query = select(Attempt.id).join(Progress).where(old, Attempt.staff_score.is_(None), Attempt.state != "pending")
        return bool(db.scalar(query.where(Progress.person_id.in_(courses.students(quiz.course_id))).limit(1)))

    return [question for question in quiz.questions if len(question.versions) > 1 and any_old(question)]


def latest(db: Session, question: Question) -> BackgroundJob | None:
    return background.latest(db, question, "regrade", "apply")


def is_ready(job: BackgroundJob, question: Question) -> bool:
    """Whether it is a finished preview, by the question and its examples as they stand."""
    previewed = job.kind, job.state, job.version_id, job.examples_revision
    return previewed == ("regrade", "done", question.current.id, question.examples_revision)


def preview(db: Session, question: Question, mend: dict[str, Any] | None = None) -> None:
    discard(db, question)
    total = db.scalars(select(func.count()).where(Progress.question_id == question.id, Progress.answers > 0)).one()
    job = background.add(db, "regrade", question.quiz_id, question.current.id, total)
    job.examples_revision, job.mend = question.examples_revision, mend


def discard(db: Session, question: Question, seen: int | None = None) -> None:
    job = latest(db, lock(db, question))
    staleness.check(
        seen,
        job.id if job and job.kind == "regrade" else None,
        gettext("That preview has since been applied, replaced or discarded, so nothing was changed."),
    )
    if job and (job.kind, job.state) == ("apply", "running"):
        raise Refused(gettext("A regrade of this question is being applied. Wait for it to finish."), 409)
    background.cancel(db, question, "regrade", "apply")


def preview_step(db: Session, job: BackgroundJob, model: "Grader") -> bool:
    question = job.version.question
    left = select(Progress).where(Progress.question_id == question.id, Progress.answers > 0, Progress.id > job.cursor)
    work = db.scalars(left.order_by(Progress.id).limit(PEOPLE_PER_STEP)).all()
    rubric = job.taught_spec
    for progress in work:
        again = [each for each in progress.attempts if each.state != "pending" and each.staff_score is None]
        results = dict(zip(again, grade_all(model, [(rubric, each.text) for each in again]), strict=True))
        supposing = [
            Attempt(**_regraded(each, results[each])) if each in results else each for each in progress.attempts
        ]
        before = Standing(question.quiz, question, progress).score
        after = Standing(question.quiz, question, progress, supposing=supposing).score
        stamped = {attempt.stamp: result.model_dump(mode="json") for attempt, result in results.items()}
        db.add(Regraded(job_id=job.id, progress_id=progress.id, before=before, after=after, results=stamped))
        job.cursor, job.done = progress.id, job.done + 1
    return len(work) < PEOPLE_PER_STEP


def _regraded(attempt: Attempt, result: grader.Result) -> dict[str, Any]:
    """Staff released a score, so another is not released."""
    return columns_for(result) | {"released": attempt.released and attempt.score == result.score, "proposal": None}


def changes(db: Session, job: BackgroundJob, page: int = 0) -> Preview:
    """The largest falls come first, as they are what students will ask about."""
    students = Progress.person_id.in_(courses.students(job.version.question.quiz.course_id))
    ours = select().select_from(Regraded).join(Progress).where(Regraded.job_id == job.id, students)
    differs = Regraded.before.is_distinct_from(Regraded.after)
    by_staff = select(Attempt.id).where(Attempt.progress_id == Progress.id, Attempt.staff_score.is_not(None)).exists()
    counts = (
        func.count().filter(Regraded.after > Regraded.before),
        func.count().filter(Regraded.after < Regraded.before),
        func.count().filter(differs),
        func.count(),
        func.count().filter(Progress.override.is_not(None) | by_staff),
    )
    last = (Attempt.progress_id == Progress.id) & (Attempt.number == Progress.answers)
    rows = ours.join(Person, Person.id == Progress.person_id).outerjoin(Attempt, last).where(differs)
    rows = rows.add_columns(Person, Attempt.text, Regraded.before, Regraded.after)
    rows = rows.order_by(func.coalesce(Regraded.after - Regraded.before, 0), Regraded.id)
    listed = list(db.execute(rows.offset(page * PAGE_SIZE).limit(PAGE_SIZE)))
    up, down, changed, total, kept = db.execute(ours.add_columns(*counts)).one()
    return Preview(up, down, changed, total, kept, listed)


def stating(db: Session, job: BackgroundJob) -> Counter[str]:
    """The answers that state the wrong idea which this preview's mend adds, by their text."""
    place = len(job.spec.misconceptions) - 1
    students = Progress.person_id.in_(courses.students(job.version.question.quiz.course_id))
    rows = db.scalars(select(Regraded.results).join(Progress).where(Regraded.job_id == job.id, students))
    ids = [
        int(stamp.partition(":")[0]) for row in rows for stamp, each in row.items() if place in each["misconceptions"]
    ]
    return Counter(db.scalars(select(Attempt.text).where(Attempt.id.in_(ids)).order_by(Attempt.id)))


def apply(db: Session, question: Question, seen: int | None) -> bool:
    """`seen` is the id of the preview that staff looked at. False if it has been applied already."""
    quiz = lock(db, question.quiz)  # Before the question, as when the quiz is saved.
    job = latest(db, lock(db, question))
    if job is None:
        raise Refused(gettext("There is no preview to apply, so nothing was changed. Preview the regrade again."), 409)
    if job.kind == "apply" and (applied := background.latest(db, question, "regrade")) and applied.id == seen:
        return False
    staleness.check(
        (seen, True),
        (job.id, is_ready(job, question)),
        gettext("That preview is out of date, so nothing was changed. Preview the regrade again."),
    )
    if job.mend:
        checks.revise(db, question, job.spec)
        quiz.revision, quiz.editor_id = quiz.revision + 1, None  # So that no open editor undoes it unseen.
    applying = background.add(db, "apply", question.quiz_id, question.current.id)
    applying.examples_revision = job.examples_revision
    execute_rowcount(db, update(Regraded).filter_by(job_id=job.id).values(job_id=applying.id))
    recounts.begin(db, applying, apply_step)
    return True


def apply_step(db: Session, job: BackgroundJob) -> bool:
    """An attempt that staff have marked since the preview has another stamp, and is left alone."""

    def assign(work: list[Progress]) -> None:
        ours = Regraded.job_id == job.id, Regraded.progress_id.in_([progress.id for progress in work])
        rows = db.scalars(delete(Regraded).where(*ours).returning(Regraded.results))
        results = {stamp: result for row in rows for stamp, result in row.items()}
        for attempt in (attempt for progress in work for attempt in progress.attempts):
            if attempt.stamp in results:
                result = grader.Result.model_validate(results[attempt.stamp])
                marked_by = {"version": job.version, "examples_revision": job.examples_revision}
                ledger.assign(attempt, _regraded(attempt, result) | marked_by)

    return recounts.advance(db, job, assign)
