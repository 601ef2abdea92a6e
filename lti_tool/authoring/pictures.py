"""A course's pictures: storing, copying and finding them, and deleting those that nothing shows."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func, insert, literal, or_, select, update
from sqlalchemy.orm import Session, aliased

from lti_tool import courses
from lti_tool.authoring import images
from lti_tool.authoring.images import ImageFile
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.tables.base import UtcTime, now
from lti_tool.tables.courses import Course, Launch
from lti_tool.tables.materials import Picture
from lti_tool.tables.quizzes import Attempt, Question, QuestionVersion, Quiz
from lti_tool.tables.teaching import Draft

MAX_COURSE_BYTES = 200_000_000
MAX_QUIZ_BYTES = 6_000_000
"""So that its page loads on a phone, and its export is within the limit on an upload."""
UNUSED_LIFE = timedelta(days=3)
"""Longer than an editor can stay open with a picture that is not saved yet."""


def store(db: Session, course: Course, files: Iterable[ImageFile]) -> None:
    lock(db, course)
    given = {file.digest: file for file in files}
    new = {digest: given[digest] for digest in _renew(db, course.id, given.keys())}
    if new and sum(_sizes(db, course.id).values()) + sum(len(each.content) for each in new.values()) > MAX_COURSE_BYTES:
        raise Refused(
            gettext(
                "A course holds up to %(limit)s MB of pictures, so nothing was added. "
                "Those that no question or draft shows are deleted after %(days)s days.",
                limit=MAX_COURSE_BYTES // 10**6,
                days=UNUSED_LIFE.days,
            )
        )
    for digest, file in new.items():
        db.add(Picture(course_id=course.id, digest=digest, media_type=file.media_type, content=file.content))


def _renew(db: Session, course_id: int, digests: Set[str]) -> Set[str]:
    """Mark these as needed, so that no clean-up takes them. Returns those that the course lacks."""
    held = update(Picture).where(Picture.course_id == course_id, Picture.digest.in_(digests)).values(needed_at=now())
    return digests - set(db.scalars(held.returning(Picture.digest)))


def _sizes(db: Session, course_id: int) -> dict[str, int]:
    return dict(db.execute(select(Picture.digest, func.length(Picture.content)).filter_by(course_id=course_id)).all())


def provide(db: Session, course_id: int, rubrics: Sequence[Mapping[str, Any]], source_ids: Collection[int]) -> None:
    """See that the course has a quiz's pictures, copying any from the courses of the questions that it copies."""
    if not any(wanted := [images.digests(rubric) for rubric in rubrics]):
        return
    every = {digest for digests in wanted for digest in digests}
    if _renew(db, course_id, every) and source_ids:
        lock(db, db.get_one(Course, course_id))
        theirs = Picture.course_id.in_(select(Quiz.course_id).join(Question).where(Question.id.in_(source_ids)))
        one_each = select(func.min(Picture.id)).where(theirs, Picture.digest.in_(_renew(db, course_id, every)))
        copied = Picture.digest, Picture.media_type, Picture.content
        rows = select(literal(course_id), literal(now(), UtcTime), *copied)
        rows = rows.where(Picture.id.in_(one_each.group_by(Picture.digest).correlate(None)))
        db.execute(insert(Picture).from_select(["course_id", "needed_at", *(each.key for each in copied)], rows))
    sizes = _sizes(db, course_id)
    for number, digests in enumerate(wanted, 1):
        if not sizes.keys() >= set(digests):
            raise Refused(
                gettext(
                    "Question %(number)s names a picture that this course does not have. Add the picture again.",
                    number=number,
                )
            )
    if (total := sum(sizes[digest] for digests in wanted for digest in digests)) > MAX_QUIZ_BYTES:
        raise Refused(
            gettext(
                "A quiz holds up to %(limit)s MB of pictures, and these come to %(total)s. "
                "Use fewer or smaller ones, or split the quiz.",
                limit=MAX_QUIZ_BYTES // 10**6,
                total=f"{total / 10**6:.1f}",
            )
        )


def visible_to(db: Session, launch: Launch, digest: str) -> Picture:
    """A digest cannot be guessed, so a student can name only what a page has shown. Staff preview what they reuse."""
    theirs = Picture.course_id == launch.course_id
    if launch.role == "staff":
        theirs |= Picture.course_id.in_(courses.taught_by(launch.person_id))
    if (picture := db.scalar(select(Picture).where(Picture.digest == digest, theirs).limit(1))) is None:
        raise Refused(gettext("This course has no such picture."), 404)
    return picture


def files(db: Session, course_id: int, digests: Collection[str]) -> dict[str, ImageFile]:
    found = db.scalars(select(Picture).where(Picture.course_id == course_id, Picture.digest.in_(digests)))
    return {each.digest: ImageFile(each.content, each.media_type) for each in found}


def delete_unused(db: Session) -> bool:
    """Of one course. False if none was due to be looked at."""
    due = Picture.needed_at < now() - UNUSED_LIFE
    if (course_id := db.scalar(select(Picture.course_id).where(due).limit(1))) is None:
        return False
    _renew(db, course_id, _in_use(db, course_id))
    db.execute(delete(Picture).where(Picture.course_id == course_id, due))
    return True


def _in_use(db: Session, course_id: int) -> set[str]:
    """An earlier version is still shown with the answers to it, and a removed question can be brought back."""
    later = aliased(QuestionVersion)
    replaced = select(later.id).where(later.question_id == Question.id, later.id > QuestionVersion.id).exists()
    answered = select(Attempt.id).where(Attempt.version_id == QuestionVersion.id).exists()
    versions = select(QuestionVersion.content).join(Question).join(Quiz).where(Quiz.course_id == course_id)
    queries = versions.where(or_(~replaced, answered)), select(Draft.rubric).filter_by(course_id=course_id)
    return {digest for query in queries for rubric in db.scalars(query) for digest in images.digests(rubric)}
