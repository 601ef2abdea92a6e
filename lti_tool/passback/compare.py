"""Reading what the gradebook holds now, for one delivery or for a whole activity."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, contains_eager

from lti_tool.errors import Refused
from lti_tool.i18n import N_, gettext
from lti_tool.lti.http import LmsError
from lti_tool.lti.services import AgsResult, Services, may_read
from lti_tool.passback import causes, ownership, pauses
from lti_tool.tables.courses import Link, Person
from lti_tool.tables.passback import Cell, Delivery


@dataclass(frozen=True)
class Difference:
    student: str
    kind: str
    """Either "missing" or "out of date", which resending mends; or "edited", "emptied", "kept" or "only in the LMS"."""
    lms_score: float | None
    delivery: Delivery | None = None

    @property
    def mendable(self) -> bool:
        """Resending an edited grade changes nothing in the LMS, but puts the conflict before staff."""
        return self.delivery is not None and self.kind != "kept"


def current(services: Services, delivery: Delivery) -> Difference:
    """What this delivery's cell holds. Its `kind` is empty if that is the delivery's score."""
    link, person = delivery.cell.link, delivery.cell.person
    with _reading(link):
        result = services.result(link.course, link.line_item_url, person.lms_id).result
    return Difference(person.label, _kind(delivery, result), result.score, delivery)


def compare(db: Session, services: Services, link: Link) -> tuple[int, list[Difference]]:
    """How many students agree, and those who do not."""
    with _reading(link):
        results = services.results(link.course, link.line_item_url)
    query = select(Delivery).join(Delivery.cell).join(Cell.person).where(Cell.link_id == link.id, Delivery.latest)
    query = query.options(contains_eager(Delivery.cell).contains_eager(Cell.person)).order_by(Person.name)
    agreed, differences = 0, []
    for delivery in db.scalars(query):
        student = delivery.cell.person
        result = results.pop(student.lms_id, None) or AgsResult.empty(student.lms_id)
        if kind := _kind(delivery, result):
            differences.append(Difference(student.label, kind, result.score, delivery))
        else:
            agreed += 1
    for user, result in results.items():
        if result.score is not None:
            person = db.scalar(select(Person).filter_by(platform_id=link.course.platform_id, lms_id=user))
            differences.append(
                Difference(person.label if person else f"User {user}", N_("only in the LMS"), result.score)
            )
    return agreed, differences


@contextmanager
def _reading(link: Link) -> Iterator[None]:
    if not link.line_item_url:
        raise Refused(gettext("This activity has no gradebook column."), 409)
    if not may_read(link.course):
        raise Refused(gettext("This LMS does not let Keymark read the gradebook."), 409)
    if pause := pauses.explain(link.course.platform):
        raise Refused(gettext("The gradebook cannot be read now. %(pause)s", pause=pause), 409)
    try:
        yield
    except LmsError as error:
        raise Refused(
            gettext(
                "The gradebook could not be read. %(what)s (%(error)s)",
                what=gettext(causes.CAUSES[causes.of(error)].what),
                error=error,
            ),
            502,
        ) from error


def _kind(delivery: Delivery, result: AgsResult) -> str:
    cell = delivery.cell
    if ownership.shows_total(cell, result, delivery.score):
        return ""
    if ownership.decided(cell, result) == "keep":
        return "kept"
    if ownership.is_ours(cell, result):
        return N_("missing") if result.score is None else N_("out of date")
    return N_("emptied") if result.score is None else N_("edited")
