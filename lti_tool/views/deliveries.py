"""The delivery log's pages. The administrator and course staff get the same ones, each within their own scope."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement, select

from lti_tool.admin import privacy
from lti_tool.database import Row
from lti_tool.errors import Refused
from lti_tool.i18n import gettext, ngettext
from lti_tool.lti.services import may_read
from lti_tool.passback import compare, log, outbox, pauses
from lti_tool.passback.causes import CAUSES
from lti_tool.review import lookup
from lti_tool.tables.courses import Course, Link
from lti_tool.tables.passback import Cell
from lti_tool.tables.platforms import Platform
from lti_tool.views.access import audit, db, runtime
from lti_tool.views.formats import csv_download, number, row_id
from lti_tool.views.receipts import done

FILTER_FIELDS = ("view", "q", "platform", "course", "activity", "student", "since", "until")


def add_pages(blueprint: Blueprint, prefix: str, layout: str, course_id: Callable[[], int | None]) -> None:
    """`course_id` gives the one course that the visitor may see, or None for all of them."""

    blueprint.add_app_template_global(pauses.explain, "pause_of")

    def scope() -> log.Filter:
        return log.Filter(course_id=course_id())

    def chosen() -> log.Filter:
        asked = _filter()
        return replace(asked, course_id=course_id() or asked.course_id)

    def platforms() -> Sequence[Platform]:
        query = select(Platform).order_by(Platform.name)
        return db.scalars(query.join(Course).where(Course.id == course_id()) if course_id() else query).all()

    def render(name: str, **values: Any) -> str:
        shared = {"layout": layout, "causes": CAUSES, "state_of": log.view_of, "one_course": bool(course_id())}
        return render_template(f"deliveries/{name}.html", **shared, **values)

    @blueprint.get(prefix)
    def deliveries() -> str:
        found = log.page(db, chosen(), request.args.get("before", type=row_id), log.PAGE_SIZE + 1)
        return render(
            "log",
            deliveries=found[: log.PAGE_SIZE],
            more=len(found) > log.PAGE_SIZE,
            count=log.count(db, chosen()),
            summary=log.summary(db, scope()),
            views=log.VIEWS,
            asked=_asked(),
            platforms=platforms(),
        )

    @blueprint.get(f"{prefix}/deliveries.csv")
    def export() -> ResponseReturnValue:
        wanted, sessions = chosen(), runtime.sessions
        audit("Export deliveries")
        db.commit()

        def rows() -> Any:
            with sessions() as session:  # The request's own is closed before the download ends.
                yield from log.export(session, wanted)

        return csv_download("keymark-deliveries.csv", rows())

    @blueprint.post(f"{prefix}/deliveries/resend")
    def resend() -> ResponseReturnValue:
        ids = None if request.form.get("all") else request.form.getlist("id", type=row_id)
        cells = log.cells(db, chosen(), ids)
        if not cells:
            raise Refused(gettext("No delivery matches.") if ids is None else gettext("Tick the deliveries to resend."))
        # A transaction for each chunk, so as not to hold up marking. The first has the receipt, which stops a repeat.
        _resend(cells[: log.CHUNK])
        paused = any(pauses.explain(each) for each in platforms())
        message = ngettext("Queued again: %(num)s score.", "Queued again: %(num)s scores.", len(cells))
        if paused:
            message += " " + gettext("Those for a paused LMS wait.")
        reply = done(message, url_for(".deliveries", **_asked()))
        for start in range(log.CHUNK, len(cells), log.CHUNK):
            _resend(cells[start : start + log.CHUNK])
            db.commit()
        return reply

    @blueprint.get(f"{prefix}/deliveries/<int:delivery_id>")
    def delivery(delivery_id: int) -> str:
        found, held, unread = log.find(db, scope(), delivery_id), None, ""
        if found.latest and found.state in ("delivered", "conflict", "kept"):
            try:
                held = compare.current(runtime.services, found)
            except Refused as refusal:
                unread = str(refusal)
        return render("delivery", delivery=found, held=held, unread=unread)

    @blueprint.post(f"{prefix}/deliveries/<int:delivery_id>")
    def resolve(delivery_id: int) -> ResponseReturnValue:
        found, decision = log.find(db, scope(), delivery_id), request.form.get("decision")
        if decision not in ("keep", "send"):
            raise Refused(gettext("Choose whether to keep the gradebook's grade or send Keymark's."))
        readable = may_read(found.cell.link.course)
        held = compare.current(runtime.services, found).lms_score if readable else found.lms_score
        outbox.resolve(db, found, decision == "keep", request.form.get("seen", type=float), held)
        action = "Keep the gradebook's grade" if decision == "keep" else "Replace the gradebook's grade"
        scores = f"Gradebook {number(found.lms_score)}, Keymark {number(found.score)}"
        audit(action, scores, found.cell.person_id, found.cell.link_id)
        message = (
            gettext("The gradebook's grade is kept.") if decision == "keep" else gettext("Keymark's grade is queued.")
        )
        return done(message, url_for(".delivery", delivery_id=delivery_id))

    @blueprint.get(f"{prefix}/activities/<int:link_id>/compare")
    def comparison(link_id: int) -> str:
        link = db.get(Link, link_id)
        if link is None or course_id() not in (None, link.course_id):
            raise Refused(gettext("There is no such activity."), 404)
        agreed, differences = compare.compare(db, runtime.services, link)
        return render("compare", link=link, agreed=agreed, differences=differences)

    @blueprint.get(f"{prefix}/students")
    def students() -> str:
        search, page = request.args.get("q", "").strip(), request.args.get("page", 0, type=row_id) % 10**6
        people, count = lookup.people(db, search, course_id(), page) if search else ([], 0)
        refused = privacy.only_refused(db, search) if search and not page and not course_id() else []
        paging = {"count": count, "page": page, "size": lookup.PAGE_SIZE}
        return render("students", search=search, people=people, refused=refused, **paging)

    @blueprint.get(f"{prefix}/students/<int:person_id>")
    def student(person_id: int) -> str:
        memberships = lookup.memberships(db, person_id, course_id())
        if not memberships:
            raise Refused(gettext("There is no such student."), 404)
        courses = [(each, lookup.findings(db, each)) for each in memberships]
        return render("student", person=memberships[0].person, courses=courses)


def newest(table: type[Row], *where: ColumnElement[bool]) -> tuple[list[Row], bool]:
    """One page of a log, from the request's `before`, and whether there is an older one."""
    query = select(table).where(*where).order_by(table.id.desc()).limit(log.PAGE_SIZE + 1)
    before = request.args.get("before", type=row_id)
    found = list(db.scalars(query.where(table.id < before) if before else query))
    return found[: log.PAGE_SIZE], len(found) > log.PAGE_SIZE


def _resend(cells: Sequence[Cell]) -> None:
    outbox.resend(db, [cell.id for cell in cells])
    for cell in cells:
        audit("Resend", person_id=cell.person_id, link_id=cell.link_id)


def _asked() -> dict[str, Any]:
    return {name: request.args[name] for name in FILTER_FIELDS if request.args.get(name)}


def _filter() -> log.Filter:
    """A filter that cannot be read is refused: ignoring it would resend more than was asked for."""
    asked = _asked()
    try:
        ids = [row_id(asked[name]) if name in asked else None for name in ("platform", "course", "activity", "student")]
        since, until = (_midnight(asked[name]) if name in asked else None for name in ("since", "until"))
        until = until and until + timedelta(days=1)
        if asked.get("view", "") not in ("", *log.VIEWS):
            raise ValueError(asked["view"])
    except (ValueError, OverflowError) as error:
        raise Refused(gettext("That filter cannot be read. Dates are written as 2027-01-31.")) from error
    platform, course, link, person = ids
    return log.Filter(asked.get("view", ""), asked.get("q", ""), platform, course, link, person, since, until)


def _midnight(day: str) -> datetime:
    return datetime.combine(date.fromisoformat(day), time(), UTC)
