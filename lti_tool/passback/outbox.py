"""Putting totals in the outbox, in the same transaction as the marks behind them, and staff's decisions on them.

Every change to a cell or its deliveries is made under the cell's lock.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

from sqlalchemy import Executable, Subquery, select, update
from sqlalchemy.orm import Session

from lti_tool import courses, i18n
from lti_tool.database import execute_rowcount, lock, upsert, wake
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.passback import ownership
from lti_tool.passback.causes import CAUSES
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.passback import Cell, Delivery


@dataclass(frozen=True)
class Grade:
    score: float | None
    """Out of 100. None withdraws whatever Keymark has put in the gradebook."""
    comment: Callable[[], str]
    """Words it in the current locale."""
    submitted_at: datetime

    def comment_in(self, locale: str) -> str:
        with i18n.using(locale):
            return self.comment()


def lock_cells(dialect: str, whose: Subquery) -> Executable:
    """A statement that returns the cells of these `link_id` and `person_id` pairs, made if need be, and locked.

    Run it before working out a total, so that two workers cannot each miss the other's mark. Work that posts nothing
    has no cell: a preview, or an activity that gives feedback only.
    """
    graded = Link.grading != "none", whose.c.person_id.in_(courses.students(Link.course_id))
    pairs = select(whose.c.link_id, whose.c.person_id).join(Link, Link.id == whose.c.link_id).where(*graded)
    key = ["link_id", "person_id"]
    making = upsert(dialect, Cell).from_select(key, pairs.order_by(whose.c.link_id, whose.c.person_id))
    locking = making.on_conflict_do_update(index_elements=key, set_={"lease": Cell.lease})
    return locking.returning(Cell).execution_options(populate_existing=True)


def record(db: Session, cell: Cell, previous: Delivery | None, grade: Grade, locale: str) -> None:
    """Make `grade` the one to send, after the cell's `latest` delivery. It is also the one way to withdraw one.

    The comment is worded here, once, in the student's `locale`. A grade that differs only in language is not new.
    """
    score = None if grade.score is None else round(grade.score, 4)
    if previous and (previous.score, previous.comment) == (score, grade.comment_in(previous.locale)):
        return
    _retire(db, previous, "withdrawn" if score is None else "replaced")
    if score is not None or cell.sent_comment or ownership.may_hold_our_score(cell):
        db.add(
            Delivery(
                cell_id=cell.id,
                platform_id=cell.link.course.platform_id,
                score=score,
                comment=grade.comment_in(locale),
                locale=locale,
                submitted_at=grade.submitted_at,
            )
        )
        wake(db, "deliver")


def _retire(db: Session, delivery: Delivery | None, cause: str) -> None:
    if delivery:
        if delivery.state != "delivered":
            settle(delivery, cause)
        delivery.latest = False  # A flush updates before it inserts, so two are never the latest.


def latest(db: Session, cell: Cell) -> Delivery | None:
    query = select(Delivery).where(Delivery.cell_id == cell.id, Delivery.latest)
    return db.scalar(query.execution_options(populate_existing=True))


def settle(delivery: Delivery, cause: str) -> None:
    delivery.cause, delivery.state = cause, CAUSES[cause].state
    delivery.finished_at = None if delivery.state == "pending" else now()


def resend(db: Session, cell_ids: Sequence[int]) -> int:
    """Queue these cells' latest totals again, and count them. The gradebook is read first, as for any delivery."""
    # On SQLite this locks nothing, and the update takes the lock.
    in_order = select(Cell.id).where(Cell.id.in_(cell_ids)).order_by(Cell.link_id, Cell.person_id)
    db.execute(in_order.with_for_update(key_share=True))
    wake(db, "deliver")
    again = update(Delivery).where(Delivery.cell_id.in_(cell_ids), Delivery.latest)
    return execute_rowcount(
        db, again.values(state="pending", cause="", failures=0, finished_at=None, queued_at=now(), due_at=now())
    )


def resolve(db: Session, delivery: Delivery, keep: bool, seen: float | None, held: float | None) -> None:
    """Keep the gradebook's value or replace it. Staff were shown `seen`, which must be what it holds now, `held`."""
    cell = lock(db, delivery.cell)
    if latest(db, cell) is not delivery or delivery.state not in ("conflict", "kept") or held != seen:
        raise Refused(
            gettext("This grade changed after the page was loaded, so nothing was decided. Look at it again."), 409
        )
    cell.decision, cell.decided_score, delivery.lms_score = "keep" if keep else "replace", seen, seen
    if keep:
        settle(delivery, "kept")
    else:
        resend(db, [cell.id])


def move_column(db: Session, link: Link, grading: str, url: str) -> None:
    """A launch named another gradebook column for `link`, so its totals go there."""
    # One Canvas column has a URL on each of the school's host names.
    moved = urlsplit(url).path != urlsplit(link.line_item_url).path or grading != link.grading
    link.grading, link.line_item_url = grading, url
    if not moved:
        return
    cells = db.scalars(select(Cell).filter_by(link_id=link.id).order_by(Cell.person_id)).all()
    for cell in cells:
        ownership.forget(lock(db, cell))
        if grading == "none":
            _retire(db, latest(db, cell), "withdrawn")
    if cells:
        resend(db, [cell.id for cell in cells])
