"""Importing and exporting questions."""

import json

from flask import Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.authoring import importers, library, quizzes
from lti_tool.errors import Refused
from lti_tool.i18n import gettext, ngettext
from lti_tool.views import receipts
from lti_tool.views.access import db, launch
from lti_tool.views.teacher.common import blueprint, editor_url, ids, upload


@blueprint.get("/library")
def browse() -> str:
    imported = receipts.outcome()
    return render_template(
        "teacher/library.html",
        into=request.args.get("into", type=int),
        editor=editor_url(),
        drafts=library.drafts(db, launch.course_id),
        skipped=[importers.Skipped(*each) for each in json.loads((imported and imported.secret) or "[]")],
        limits=importers,
    )


@blueprint.get("/library/drafts")
def list_drafts() -> str:
    return render_template("teacher/_drafts.html", drafts=library.drafts(db, launch.course_id))


@blueprint.post("/library")
def import_bank() -> ResponseReturnValue:
    name, content = upload()
    bank = importers.read_bank(name, content)
    added = library.add_drafts(db, launch.course, name, bank)
    message = ngettext("Imported %(num)s draft.", "Imported %(num)s drafts.", added)
    if repeats := len(bank.items) - added:
        message += " " + ngettext(
            "%(num)s question was already among the drafts.",
            "%(num)s questions were already among the drafts.",
            repeats,
        )
    return receipts.done(message, _library_url(), json.dumps(bank.skipped))


@blueprint.post("/library/discard")
def discard_drafts() -> ResponseReturnValue:
    if not ids("draft"):
        raise Refused(gettext("Tick the drafts to discard."))
    library.discard_drafts(db, launch.course_id, ids("draft"))
    return receipts.done(
        ngettext("Discarded %(num)s draft.", "Discarded %(num)s drafts.", len(ids("draft"))), _library_url()
    )


def _library_url() -> str:
    return url_for(".browse", into=request.args.get("into", type=int))


@blueprint.get("/quizzes/<int:quiz_id>/questions.jsonl")
def export(quiz_id: int) -> Response:
    text = library.export(db, quizzes.in_course(db, launch.course_id, quiz_id))
    headers = {"Content-Disposition": 'attachment; filename="questions.jsonl"'}
    return Response(text, mimetype="application/jsonl", headers=headers)
