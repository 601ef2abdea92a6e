"""Finding a link's gradebook column when its launches name none, and making one for an embedded quiz."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import func, select, update

from lti_tool.jobs import leases
from lti_tool.lti import names
from lti_tool.runtime import Runtime
from lti_tool.tables.courses import Link

OWN_TAG = "keymark-embedded"


class ColumnBusy(Exception):
    """Another worker is looking for a column in this course."""


def find(runtime: Runtime, link: Link) -> str:
    """The column's URL, or "" if there is none and none can be made."""
    needed = {names.LINE_ITEMS} if link.grading == "own" else {names.LINE_ITEMS, names.LINE_ITEMS_READ}
    if link.line_item_url or not link.course.line_items_url or not needed & set(link.course.scopes):
        return link.line_item_url
    with _alone_in_course(runtime, link.course_id):
        with runtime.sessions() as db:
            if url := db.get_one(Link, link.id).line_item_url:
                return url
        url = _own(runtime, link) if link.grading == "own" else _attached(runtime, link)
        with runtime.transaction() as db:
            db.execute(
                update(Link).filter_by(id=link.id, line_item_url="", grading=link.grading).values(line_item_url=url)
            )
        return url


@contextmanager
def _alone_in_course(runtime: Runtime, course_id: int) -> Iterator[None]:
    """The course's first link holds the lease for all, so that two links cannot adopt the same column."""
    duration = timedelta(seconds=6 * runtime.settings.lms_timeout_seconds)
    with runtime.transaction() as db:
        first = db.scalars(select(func.min(Link.id)).filter_by(course_id=course_id)).all()
        if not (lease := leases.claim(db, Link.column_leased_until, first, duration)):
            raise ColumnBusy
    try:
        yield
    finally:
        with runtime.transaction() as db:
            lease.release(db)


def _attached(runtime: Runtime, link: Link) -> str:
    items = [item for item in runtime.services.line_items(link.course) if item.resource_link_id == link.lms_id]
    return min(items, key=lambda item: item.tag != "keymark").id if items else ""


def _own(runtime: Runtime, link: Link) -> str:
    """Look before creating: a course copy brings its columns along, and so does a creation whose reply was lost."""
    resource_id = link.content_id or link.lms_id
    items = runtime.services.line_items(link.course)
    with runtime.sessions() as db:
        taken = set(db.scalars(select(Link.line_item_url).filter_by(course_id=link.course_id)))
    for item in items:
        if (item.tag, item.resource_id) == (OWN_TAG, resource_id) and item.id not in taken:
            return item.id
    return runtime.services.create_line_item(link.course, link.title or "Keymark", resource_id, OWN_TAG).id
