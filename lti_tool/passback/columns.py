"""Finding a link's gradebook column when its launches name none, and making one for an embedded quiz."""

from datetime import timedelta

from sqlalchemy import select, update

from lti_tool.database import changed
from lti_tool.lti import names
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link

OWN_TAG = "keymark-embedded"


class ColumnBusy(Exception):
    """Another worker is looking for the same column."""


def find(runtime: Runtime, link: Link) -> str:
    """The column's URL, or "" if there is none and none can be made."""
    course, needed = (
        link.course,
        {names.LINE_ITEMS} if link.grading == "own" else {names.LINE_ITEMS, names.LINE_ITEMS_READ},
    )
    if link.line_item_url or not course.line_items_url or not needed & set(course.scopes):
        return link.line_item_url
    this = update(Link).filter_by(id=link.id, line_item_url="", grading=link.grading)
    lease = now() + timedelta(seconds=6 * runtime.settings.lms_timeout_seconds)
    with runtime.transaction() as db:
        if not changed(db, this.where(Link.column_leased_until <= now()).values(column_leased_until=lease)):
            raise ColumnBusy
    url = ""
    try:
        url = _own(runtime, link) if link.grading == "own" else _attached(runtime, link)
    finally:
        with runtime.transaction() as db:
            db.execute(this.values(line_item_url=url, column_leased_until=now()))
    return url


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
