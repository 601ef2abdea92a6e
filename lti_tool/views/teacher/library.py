"""Importing, reusing and exporting questions."""

import json

from flask import Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.authoring import importers, library, quizzes
from lti_tool.errors import Refused
from lti_tool.views import receipts
from lti_tool.views.access import db, launch
from lti_tool.views.formats import counted
from lti_tool.views.teacher.common import blueprint, ids, upload


@blueprint.get("/library")
def browse() -> str:
    """`into` is the quiz being edited, and `source` the one whose questions are listed."""
    into, source = (request.args.get(name, type=int) for name in ("into", "source"))
    theirs, imported = library.quizzes_of(db, launch), receipts.outcome()
    return render_template(
        "teacher/library.html",
        into=next((quiz.id for quiz, _ in theirs if quiz.id == into and quiz.course_id == launch.course_id), None),
        quizzes=theirs,
        source=next((quiz for quiz, _ in theirs if quiz.id == source), None),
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
    added = library.add_drafts(db, launch.course, name, bank.items)
    message = f"Imported {counted(added, 'draft')}."
    if repeats := len(bank.items) - added:
        message += f" {counted(repeats, 'question was', 'questions were')} already among the drafts."
    return receipts.done(message, _library_url(), json.dumps(bank.skipped))


@blueprint.post("/library/discard")
def discard_drafts() -> ResponseReturnValue:
    if not ids("draft"):
        raise Refused("Tick the drafts to discard.")
    library.discard_drafts(db, launch.course_id, ids("draft"))
    return receipts.done(f"Discarded {counted(len(ids('draft')), 'draft')}.", _library_url())


def _library_url() -> str:
    return url_for(".browse", into=request.args.get("into", type=int))


@blueprint.get("/quizzes/<int:quiz_id>/questions.jsonl")
def export(quiz_id: int) -> Response:
    text = library.export(quizzes.in_course(db, launch.course_id, quiz_id))
    headers = {"Content-Disposition": 'attachment; filename="questions.jsonl"'}
    return Response(text, mimetype="application/jsonl", headers=headers)
