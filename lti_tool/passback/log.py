"""Reading the delivery log: filters, the summary, and the export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Select, and_, func, or_, select
from sqlalchemy.orm import Session, contains_eager, selectinload

from lti_tool.errors import Refused
from lti_tool.i18n import N_, gettext
from lti_tool.passback.causes import CAUSES
from lti_tool.tables.courses import Course, Link, Person
from lti_tool.tables.passback import STATES, Cell, Delivery
from lti_tool.tables.search import matches, words

PAGE_SIZE = 50
CHUNK = 500
VIEWS = (N_("waiting"), N_("failing"), N_("conflict"), N_("kept"), N_("delivered"), N_("superseded"), N_("skipped"))


def _view(state: str, has_failed: bool) -> str:
    if state == "failed" or (state == "pending" and has_failed):
        return "failing"
    return "waiting" if state == "pending" else state


def view_of(delivery: Delivery) -> str:
    """The one of `VIEWS` that it is listed under."""
    return _view(delivery.state, delivery.failures > 0)


def _in_view(view: str) -> ColumnElement[bool]:
    cases = {False: Delivery.failures == 0, True: Delivery.failures > 0}
    return or_(
        *(
            and_(Delivery.state == state, failures)
            for state in STATES
            for has_failed, failures in cases.items()
            if _view(state, has_failed) == view
        )
    )


def person_columns() -> list[ColumnElement[str]]:
    return [Person.name.expression, Person.email.expression, Person.lms_id.expression]


@dataclass(frozen=True)
class Filter:
    view: str = ""
    """One of `VIEWS`."""
    search: str = ""
    platform_id: int | None = None
    course_id: int | None = None
    link_id: int | None = None
    person_id: int | None = None
    since: datetime | None = None
    until: datetime | None = None

    def apply(self, query: Select) -> Select:
        query = query.select_from(Delivery).join(Delivery.cell).join(Cell.person).join(Cell.link).join(Link.course)
        for column, value in (
            (Delivery.platform_id, self.platform_id),
            (Link.course_id, self.course_id),
            (Cell.link_id, self.link_id),
            (Cell.person_id, self.person_id),
        ):
            if value is not None:
                query = query.where(column == value)
        if self.view in VIEWS:
            query = query.where(_in_view(self.view))
        if self.since:
            query = query.where(Delivery.created_at >= self.since)
        if self.until:
            query = query.where(Delivery.created_at < self.until)
        for word in words(self.search):  # Searching people and activities first spares a search of every delivery.
            people = select(Person.id).where(matches(word, *person_columns()))
            links = select(Link.id).join(Course).where(matches(word, Link.title.expression, Course.title.expression))
            query = query.where(
                or_(Cell.person_id.in_(people.correlate(None)), Cell.link_id.in_(links.correlate(None)))
            )
        return query


@dataclass(frozen=True)
class Summary:
    waiting: int
    failing: int
    conflicts: int
    oldest: datetime | None
    """When the longest-waiting total that is still being tried was made."""


def summary(db: Session, scope: Filter) -> Summary:
    counts = (func.count().filter(_in_view(view)) for view in ("waiting", "failing", "conflict"))
    oldest = func.min(Delivery.created_at).filter(Delivery.state == "pending")
    unsettled = scope.apply(select(*counts, oldest)).where(Delivery.state.in_(("pending", "failed", "conflict")))
    return Summary(*db.execute(unsettled).one())


def page(db: Session, chosen: Filter, before: int | None = None, size: int = PAGE_SIZE) -> list[Delivery]:
    """Newest first. Paged by id, so that new deliveries do not shift the pages."""
    query = _deliveries(chosen).order_by(Delivery.id.desc()).limit(size)
    return list(db.scalars(query.where(Delivery.id < before) if before else query))


def count(db: Session, chosen: Filter) -> int:
    return db.scalars(chosen.apply(select(func.count()))).one()


def find(db: Session, scope: Filter, delivery_id: int) -> Delivery:
    delivery = db.scalar(_deliveries(scope).where(Delivery.id == delivery_id))
    if delivery is None:
        raise Refused(gettext("There is no such delivery."), 404)
    return delivery


def cells(db: Session, chosen: Filter, ids: list[int] | None) -> Sequence[Cell]:
    """Those with a matching delivery and a total to send."""
    matching = chosen.apply(select(Delivery.cell_id))
    matching = matching if ids is None else matching.where(Delivery.id.in_(ids))
    return db.scalars(select(Cell).join(Delivery).where(Delivery.latest, Cell.id.in_(matching.correlate(None)))).all()


def export(db: Session, chosen: Filter) -> Iterator[list[object]]:
    """A header, then a row for each try, or one for a delivery that has had none."""
    yield [
        *("delivery", "platform", "course", "activity", "student", "student id", "score", "comment", "state"),
        *("gradebook score", "submitted", "queued", "finished", "tried", "step", "status", "reply", "cause", "remedy"),
    ]
    before = None
    while deliveries := page(db, chosen, before, size=CHUNK):
        for each in deliveries:
            link, person = each.cell.link, each.cell.person
            row: list[object] = [each.id, link.course.platform.name, link.course.title, link.title, person.label]
            row += [person.lms_id, each.score, each.comment, each.state, each.lms_score]
            row += [each.submitted_at, each.created_at, each.finished_at]
            for entry in each.tries:
                yield [*row, entry.started_at, entry.step, entry.status, entry.reply, *CAUSES[entry.cause][1:]]
            if not each.tries:
                yield [*row, *[None] * 6]
        before = deliveries[-1].id


def _deliveries(chosen: Filter) -> Select:
    cell = contains_eager(Delivery.cell)
    related = cell.contains_eager(Cell.person), cell.contains_eager(Cell.link).contains_eager(Link.course)
    return chosen.apply(select(Delivery)).options(*related, selectinload(Delivery.tries))
