"""Questions in and out: a course's imported drafts, those taken from the bank, and a quiz's export."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from lti_tool import i18n
from lti_tool.authoring import bank, images, pictures
from lti_tool.authoring.importers import Bank, Item, read_item
from lti_tool.authoring.importers.attachments import packed
from lti_tool.database import execute_rowcount, lock, wake
from lti_tool.errors import Refused
from lti_tool.grading.queue import Workload
from lti_tool.i18n import gettext
from lti_tool.jobs.scheduling import Claim, FairQueue
from lti_tool.runtime import Runtime
from lti_tool.tables.courses import Course, Launch
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.tables.teaching import Draft

if TYPE_CHECKING:
    from grader import Grader

MAX_DRAFTS = 1000
UNREADABLE = "Keymark could not read it, so check its key points."


def drafts(db: Session, course_id: int, ids: Sequence[int] | None = None) -> list[Draft]:
    query = select(Draft).filter_by(course_id=course_id).order_by(Draft.id)
    return list(db.scalars(query if ids is None else query.where(Draft.id.in_(ids))))


def add_drafts(db: Session, course: Course, source: str, bank: Bank) -> int:
    """Those that are not drafts already, and how many they were. One that a quiz of the course asks gets a note."""
    lock(db, course)
    known = db.scalars(select(Draft.digest).filter_by(course_id=course.id)).all()
    new = {item.digest: item for item in bank.items}
    for digest in known:
        new.pop(digest, None)
    if len(known) + len(new) > MAX_DRAFTS:
        raise Refused(
            gettext(
                "A course holds up to %(limit)s drafts, so nothing was imported. Discard some first.",
                limit=i18n.number(MAX_DRAFTS, grouped=True),
            )
        )
    pictures.store(
        db,
        course,
        (bank.pictures[each] for item in new.values() for each in images.digests(item.rubric) if each in bank.pictures),
    )
    in_use = select(Question, Quiz.title).join(Quiz).where(Quiz.course_id == course.id, ~Question.removed)
    asked_in = {question.current.spec.question: title for question, title in db.execute(in_use)}
    for digest, item in new.items():
        if title := asked_in.get(item.rubric["question"]):
            item = replace(item, notes=[*item.notes, f"“{title}” already asks this question."])
        db.add(Draft(course_id=course.id, source=source[:200], digest=digest, unread=item.markable, **_columns(item)))
    wake(db, "drafts")
    return len(new)


def _read(runtime: Runtime, model: "Grader", claim: Claim[Draft]) -> bool:
    [draft] = claim.rows
    item = read_item(Item(draft.rubric, draft.marks, draft.notes, mark_scheme=draft.mark_scheme), model.read)
    with runtime.transaction() as db:
        claim.lease.release(db, unread=False, **_columns(item))
    return False


def _leave_unread(_: Session, draft: Draft) -> None:
    draft.unread, draft.notes = False, [*draft.notes, UNREADABLE]


UNREAD = Workload(FairQueue(Draft, Draft.unread.is_(True), select(Draft.course_id)), _read, _leave_unread, bulk=True)
"""The drafts that a grading worker has yet to read."""


def _columns(item: Item) -> dict[str, Any]:
    return {name: getattr(item, name) for name in ("marks", "rubric", "notes", "mark_scheme")}


def discard_drafts(db: Session, course_id: int, ids: Sequence[int]) -> None:
    execute_rowcount(db, delete(Draft).where(Draft.course_id == course_id, Draft.id.in_(ids)))


def questions_of(db: Session, launch: Launch, ids: Sequence[int]) -> list[Question]:
    """By ids that a browser sent."""
    theirs = Quiz.course_id.in_([course.id for course in bank.sources(db, launch)])
    query = select(Question).join(Quiz).where(theirs, Question.id.in_(ids))
    found = list(db.scalars(query.order_by(Question.quiz_id, Question.position)))
    if len(found) < len(set(ids)):
        raise Refused(gettext("That question is not in a course that you teach."), 404)
    return found


def export(db: Session, quiz: Quiz) -> str:
    """JSON Lines that import again and that `keymark grade` reads. Marked answers are students' words, so stay out."""
    records = [
        {"id": f"q{number}", "marks": question.marks}
        | question.current.spec.model_dump(mode="json", exclude_defaults=True, exclude={"id"})
        for number, question in enumerate(quiz.questions, 1)
    ]
    files = pictures.files(db, quiz.course_id, {digest for record in records for digest in images.digests(record)})
    return "".join(json.dumps(packed(record, files), ensure_ascii=False) + "\n" for record in records)
