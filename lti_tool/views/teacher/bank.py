"""Searching the question bank. Ticked questions go to the editor, which copies them."""

from flask import render_template, request

from lti_tool.authoring import bank
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.views.access import db, launch
from lti_tool.views.teacher.common import blueprint, editor_url, page_number


@blueprint.get("/bank")
def question_bank() -> str:
    """Another course's questions show only if `course` names one that this person teaches, or is "all"."""
    filters = {name: request.args.get(name) or None for name in ("search", "course", "into")}
    sources, wanted = bank.sources(db, launch), filters["course"] or str(launch.course_id)
    if not (within := [course for course in sources if wanted in ("all", str(course.id))]):
        raise Refused(gettext("That is not a course that you teach."), 404)
    found, page = bank.search(db, within, filters["search"] or ""), page_number()
    return render_template(
        "teacher/bank.html",
        filters=filters,
        sources={course.id: course.title for course in sources},
        entries=found[page * bank.PAGE_SIZE : (page + 1) * bank.PAGE_SIZE],
        paging=(page, bank.PAGE_SIZE, len(found)),
        editor=editor_url(),
    )
