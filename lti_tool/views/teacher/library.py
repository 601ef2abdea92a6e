"""Importing, reusing and exporting questions."""

from typing import Any

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool import importers
from lti_tool.errors import Refused
from lti_tool.rules import library, quizzes
from lti_tool.views.access import db, launch
from lti_tool.views.teacher.common import blueprint, ids, upload


@blueprint.get("/library")
def browse() -> str:
    return _page()


@blueprint.post("/library")
def import_bank() -> ResponseReturnValue:
    try:
        name, content = upload()
        bank = importers.read_bank(name, content)
        library.add_drafts(db, launch.course_id, name, bank.items)
    except Refused as refusal:
        return _page(error=str(refusal)), refusal.status
    db.commit()
    return _page(bank=bank)


@blueprint.post("/library/discard")
def discard_drafts() -> ResponseReturnValue:
    library.discard_drafts(db, launch.course_id, ids("draft"))
    db.commit()
    return redirect(url_for(".browse", into=request.args.get("into", type=int)), 303)


@blueprint.get("/quizzes/<int:quiz_id>/questions.jsonl")
def export(quiz_id: int) -> Response:
    text = library.export(quizzes.in_course(db, launch.course_id, quiz_id))
    headers = {"Content-Disposition": 'attachment; filename="questions.jsonl"'}
    return Response(text, mimetype="application/jsonl", headers=headers)


def _page(**outcome: Any) -> str:
    """`into` is the quiz being edited, and `source` the one whose questions are listed."""
    into, source = (request.args.get(name, type=int) for name in ("into", "source"))
    theirs = library.quizzes_of(db, launch)
    return render_template(
        "teacher/library.html",
        into=next((quiz.id for quiz, _ in theirs if quiz.id == into and quiz.course_id == launch.course_id), None),
        quizzes=theirs,
        source=next((quiz for quiz, _ in theirs if quiz.id == source), None),
        drafts=library.drafts(db, launch.course_id),
        limits=importers,
        **outcome,
    )
