"""The one way to change anyone's marks: lock their work, change it, and record the change.

Recording brings each `Progress`'s summary up to date and posts the totals. A transaction locks all its progress rows
first, in order of id, and gradebook cells after, so locks cannot cross.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Executable, and_, bindparam, select, update
from sqlalchemy.orm import Session, joinedload, lazyload, selectinload
from sqlalchemy.sql.base import ExecutableOption

from lti_tool import i18n
from lti_tool.attempts import totals
from lti_tool.attempts.standing import Standing
from lti_tool.database import dialect_of, id_of, upsert
from lti_tool.passback import outbox
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link, Visit
from lti_tool.tables.passback import Cell, Delivery
from lti_tool.tables.quizzes import Attempt, Progress, Question, Quiz

CODES = {"covered": "c", "partly": "p", "missing": "m", "contradicted": "x"}
SPARE = "-"
"""A key point that was not needed, since its group had enough."""
_IN_WORK = Progress.id.in_(bindparam("work", expanding=True))


def locked(db: Session, *which: ColumnElement[bool]) -> list[Progress]:
    """As `database.lock`, for many rows at once."""
    return _lock(db, _locking(dialect_of(db), *which))


def locked_without_attempts(db: Session, ids: Collection[int]) -> list[Progress]:
    """For a caller that goes on to `record`, which reads them."""
    return _lock(db, _locking_ids(dialect_of(db)), work=list(ids))


def _lock(db: Session, query: Executable, **parameters: object) -> list[Progress]:
    db.flush()
    return sorted(db.scalars(query, parameters), key=lambda progress: progress.id)


@cache
def _locking_ids(dialect: str) -> Executable:
    return _locking(dialect, _IN_WORK, attempts=lazyload(Progress.attempts))


def _locking(dialect: str, *which: ColumnElement[bool], attempts: ExecutableOption | None = None) -> Executable:
    query: Any
    if dialect == "sqlite":
        query = update(Progress).where(*which).values(revision=Progress.revision).returning(Progress)
    else:
        query = select(Progress).where(*which).order_by(Progress.id).with_for_update(key_share=True)
    query = query.options(attempts or selectinload(Progress.attempts))
    return query.execution_options(populate_existing=True, synchronize_session=False)


def locked_for(db: Session, link: Link, person_id: int, questions: Sequence[Question]) -> list[Progress]:
    whose = {"link_id": link.id, "person_id": person_id}
    ids = [id_of(db, Progress, **whose, question_id=question.id) for question in questions]
    return locked(db, Progress.id.in_(ids))


def locked_one(db: Session, link: Link, person_id: int, question: Question) -> Progress:
    """As `locked_for`, in one statement. It uses up an id each time, so it is not for every few keys typed."""
    db.flush()
    return db.scalars(
        _locking_one(dialect_of(db)), {"link": link.id, "person": person_id, "question": question.id}
    ).one()


@cache
def _locking_one(dialect: str) -> Executable:
    key: dict[str, Any] = {f"{name}_id": bindparam(name) for name in ("link", "person", "question")}
    making = upsert(dialect, Progress).values(key)
    locking = making.on_conflict_do_update(index_elements=list(key), set_={"revision": Progress.revision})
    return locking.returning(Progress).execution_options(populate_existing=True, dml_strategy="orm")


def assign(attempt: Attempt, columns: Mapping[str, Any], outdates: bool = True) -> None:
    """Change an attempt's mark. That `outdates` every form that showed the old one."""
    for name, value in columns.items():
        setattr(attempt, name, value)
    attempt.revision += outdates


def assign_pending(db: Session, columns: Mapping[int, Mapping[str, Any]]) -> None:
    """As `assign`, by id, to those attempts that still wait. So a slow worker cannot mark an answer a second time."""
    db.connection().execute(_ASSIGNING, [{"attempt": attempt_id, **each} for attempt_id, each in columns.items()])


_ASSIGNING = (
    update(Attempt)
    .where(Attempt.id == bindparam("attempt"), Attempt.state == "pending")
    .values(revision=Attempt.revision + 1)
)
_WHOSE = select(Progress.link_id, Progress.person_id).where(_IN_WORK).distinct().subquery("whose")
_SHEETS = (
    select(_WHOSE.c.person_id, Visit.locale, Link, Quiz, Question, Progress, Delivery)
    .join_from(_WHOSE, Link, Link.id == _WHOSE.c.link_id)
    .outerjoin(Visit, and_(Visit.link_id == Link.id, Visit.person_id == _WHOSE.c.person_id))
    .outerjoin(Quiz, Quiz.id == Link.quiz_id)
    .outerjoin(Question, and_(Question.quiz_id == Quiz.id, ~Question.removed))
    .outerjoin(
        Progress,
        and_(
            Progress.link_id == Link.id, Progress.person_id == _WHOSE.c.person_id, Progress.question_id == Question.id
        ),
    )
    .outerjoin(Cell, and_(Cell.link_id == Link.id, Cell.person_id == _WHOSE.c.person_id))
    .outerjoin(Delivery, and_(Delivery.cell_id == Cell.id, Delivery.latest))
    .options(joinedload(Link.course), joinedload(Progress.attempts), lazyload(Question.versions))
    .order_by(Question.position)
    .execution_options(populate_existing=True)
)
"""All that these people's totals depend on: a row for each person and question, with their latest delivery."""


@cache
def _locking_cells(dialect: str) -> Executable:
    return outbox.lock_cells(dialect, _WHOSE).execution_options(dml_strategy="orm")


def record(db: Session, work: Sequence[Progress]) -> None:
    db.flush()
    ids = {"work": [progress.id for progress in work]}
    cells = db.scalars(_locking_cells(dialect_of(db)), ids).all()
    rows = db.execute(_SHEETS, ids).unique().all()  # Held to the end, since the session forgets what nothing refers to.
    sheets, latest, locales = defaultdict(list), {}, {}
    for person_id, locale, link, quiz, question, progress, delivery in rows:
        latest[link.id, person_id], locales[link.id, person_id] = delivery, locale or i18n.ENGLISH
        if question:
            sheets[link.id, person_id].append(Standing(quiz, question, progress))
    for progress in work:
        summarise(progress)
    for cell in cells:
        whose = cell.link_id, cell.person_id
        outbox.record(db, cell, latest[whose], totals.grade_for(sheets[whose]), locales[whose])


def summarise(progress: Progress) -> None:
    standing = Standing(progress.question.quiz, progress.question, progress)
    first, last = (standing.marked[0], standing.marked[-1]) if standing.marked else (None, None)
    reason, subject = standing.to_review or (None, None)
    progress.answers, progress.score = len(standing.attempts), standing.score
    progress.waiting, progress.lower_score = standing.waiting, standing.lower_score
    progress.score_shown = bool(standing.attempts) and (progress.score_shown or standing.score is not None)
    progress.first_score, progress.first_verdicts = first.mark if first else None, verdicts(first)
    progress.last_score, progress.last_verdicts = last.mark if last else None, verdicts(last)
    progress.review = None if reason is None else reason.value
    progress.review_number, progress.review_verdicts = subject.number if subject else None, verdicts(subject)
    if standing.first_reveal and not standing.changed_by_staff:
        # The feedback that they are waiting for shows it. What staff's marks reveal counts only once they have looked.
        progress.revealed_at = now()


def points_of(attempt: Attempt | None) -> list[dict[str, Any]]:
    return ((attempt and attempt.final_result) or {}).get("key_points", [])


def points_key(texts: Sequence[str]) -> str:
    """The same for every version of a question that has these key points."""
    return f"{zlib.crc32(ascii(list(texts)).encode()):08x}"


def verdicts(attempt: Attempt | None) -> str:
    """Which key points an answer was judged on, and a letter for each: "1f2e3d4c:cmx". Empty if it was not judged."""
    points = points_of(attempt)
    codes = "".join(map(_code, points))
    return f"{points_key([point['text'] for point in points])}:{codes}" if points else ""


def _code(point: Mapping[str, Any]) -> str:
    return SPARE if point["status"] in ("partly", "missing") and not point["required"] else CODES[point["status"]]
