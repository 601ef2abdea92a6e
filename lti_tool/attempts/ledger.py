"""The one way to change anyone's marks: lock their work, change it, and record the change.

Recording brings each `Progress`'s summary up to date and posts the totals. A transaction locks all its progress rows
first, in order of id, and gradebook cells after, so locks cannot cross.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from lti_tool import courses
from lti_tool.attempts import totals
from lti_tool.attempts.standing import Standing
from lti_tool.database import execute_rowcount, id_of
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt, Progress, Question

CODES = {"covered": "c", "partly": "p", "missing": "m", "contradicted": "x"}
SPARE = "-"
"""A key point that was not needed, since its group had enough."""


def of_class(link: Link, questions: Sequence[Question]) -> list[ColumnElement[bool]]:
    """Students' work on these questions, leaving out previews."""
    return [
        Progress.link_id == link.id,
        Progress.question_id.in_([question.id for question in questions]),
        Progress.person_id.in_(courses.students(link.course_id)),
    ]


def locked(db: Session, *which: ColumnElement[bool]) -> list[Progress]:
    """As `database.lock`, for many rows at once, with their attempts."""
    db.flush()
    if db.get_bind().dialect.name == "sqlite":
        execute_rowcount(db, update(Progress).where(*which).values(revision=Progress.revision))
    query = select(Progress).where(*which).order_by(Progress.id).with_for_update(key_share=True)
    return list(db.scalars(query.execution_options(populate_existing=True)))


def locked_for(db: Session, link: Link, person_id: int, questions: Sequence[Question]) -> list[Progress]:
    whose = {"link_id": link.id, "person_id": person_id}
    ids = [id_of(db, Progress, **whose, question_id=question.id) for question in questions]
    return locked(db, Progress.id.in_(ids))


def assign(attempt: Attempt, columns: Mapping[str, Any]) -> None:
    """Change an attempt's mark, which makes every form that showed the old one stale."""
    for name, value in columns.items():
        setattr(attempt, name, value)
    attempt.revision += 1


def record(db: Session, work: Sequence[Progress]) -> None:
    # The session forgets what nothing refers to, and would load the quiz and link again for each person.
    standings = {(progress.link_id, progress.person_id): summarise(progress) for progress in work}
    links = {link_id: db.get_one(Link, link_id) for link_id in {progress.link_id for progress in work}}
    for link_id, person_id in sorted(standings):
        totals.post(db, links[link_id], person_id)


def summarise(progress: Progress) -> Standing:
    standing = Standing(progress.question.quiz, progress.question, progress)
    first, last = (standing.marked[0], standing.marked[-1]) if standing.marked else (None, None)
    reason, subject = standing.to_review or (None, None)
    progress.answers, progress.score = len(standing.attempts), standing.score
    progress.waiting = standing.held or (standing.marking and standing.override is None)
    progress.first_score, progress.first_verdicts = first.mark if first else None, verdicts(first)
    progress.last_score, progress.last_verdicts = last.mark if last else None, verdicts(last)
    progress.review = None if reason is None else reason.value
    progress.review_number, progress.review_verdicts = subject.number if subject else None, verdicts(subject)
    if standing.first_reveal and not standing.marked_by_staff:
        # The feedback that they are waiting for shows it. What staff's marks reveal counts only once they have looked.
        progress.revealed_at = now()
    return standing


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
