"""Comparing an activity's totals with what its gradebook column holds now."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, contains_eager

from lti_tool.errors import Refused
from lti_tool.lti.http import LmsError
from lti_tool.lti.services import Result, Services
from lti_tool.passback import causes, ownership
from lti_tool.tables.courses import Link, Person
from lti_tool.tables.passback import Cell, Delivery


@dataclass(frozen=True)
class Difference:
    student: str
    kind: str
    """Either "missing" or "out of date", which resending mends; or "edited", "kept" or "only in the LMS"."""
    lms_score: float | None
    delivery: Delivery | None = None

    @property
    def mendable(self) -> bool:
        """Resending an edited grade changes nothing in the LMS, but puts the conflict before staff."""
        return self.delivery is not None and self.kind != "kept"


def compare(db: Session, services: Services, link: Link) -> tuple[int, list[Difference]]:
    """How many students agree, and those who do not."""
    if not link.line_item_url:
        raise Refused("This activity has no gradebook column to compare with.", 409)
    try:
        results = services.results(link.course, link.line_item_url)
    except LmsError as error:
        raise Refused(f"{causes.CAUSES[causes.of(error)].what} ({error})", 502) from error
    query = select(Delivery).join(Delivery.cell).join(Cell.person).where(Cell.link_id == link.id, Delivery.latest)
    query = query.options(contains_eager(Delivery.cell).contains_eager(Cell.person)).order_by(Person.name)
    agreed, differences = 0, []
    for delivery in db.scalars(query):
        result = results.pop(delivery.cell.person.lms_id, None)
        if kind := _kind(delivery, result):
            differences.append(Difference(delivery.cell.person.label, kind, result.score if result else None, delivery))
        else:
            agreed += 1
    for user, result in results.items():
        if result.score is not None:
            person = db.scalar(select(Person).filter_by(platform_id=link.course.platform_id, lms_id=user))
            differences.append(Difference(person.label if person else f"User {user}", "only in the LMS", result.score))
    return agreed, differences


def _kind(delivery: Delivery, result: Result | None) -> str | None:
    cell = delivery.cell
    if result is None or result.score is None:
        return "missing"
    if ownership.shows_total(cell, result, delivery.score):
        return None
    if result.shows(cell.kept_score):
        return "kept"
    return "out of date" if ownership.is_ours(cell, result) else "edited"
