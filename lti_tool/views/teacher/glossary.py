"""The course's glossary."""

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

import grader
from lti_tool import staleness
from lti_tool.authoring import glossaries
from lti_tool.i18n import gettext, ngettext
from lti_tool.tables.base import sanitize_text
from lti_tool.views import receipts
from lti_tool.views.access import audit, db, launch
from lti_tool.views.teacher.common import blueprint


@blueprint.get("/glossary")
def show_glossary() -> str:
    entries = glossaries.of_course(db, launch.course_id)
    return render_template(
        "teacher/glossary.html",
        text=glossaries.as_text(entries),
        stamp=staleness.stamp(entries),
        most=grader.MAX_GLOSSARY_ENTRIES,
    )


@blueprint.post("/glossary")
def save_glossary() -> ResponseReturnValue:
    entries = glossaries.parse(sanitize_text(request.form["entries"]))
    changed = glossaries.save(db, launch.course_id, entries, request.form.get("seen"))
    audit("Edit the glossary", f"Entries: {len(entries)}")
    message = gettext("Saved.")
    if changed:
        quizzes = ", ".join(dict.fromkeys(f"“{each.quiz.title}”" for each in changed))
        message += " " + ngettext(
            "It changes %(num)s question, in %(quizzes)s. Regrade to update earlier marks.",
            "It changes %(num)s questions, in %(quizzes)s. Regrade to update earlier marks.",
            len(changed),
            quizzes=quizzes,
        )
    return receipts.done(message, url_for(".show_glossary"))
