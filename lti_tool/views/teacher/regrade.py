"""Previewing and applying a regrade."""

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.errors import Refused
from lti_tool.rules import regrades
from lti_tool.tables.teaching import Chore
from lti_tool.views.access import audit, db
from lti_tool.views.receipts import ALREADY, done
from lti_tool.views.teacher.common import blueprint, ids, name_of, page_number, question_in, this_quiz


@blueprint.get("/regrade")
@blueprint.get("/regrade/<int:question_id>")
def regrade(question_id: int | None = None) -> str:
    quiz, page = this_quiz(), page_number()
    outdated = regrades.outdated(db, quiz)
    question = outdated[0] if outdated and question_id is None else question_in(quiz, question_id)
    chore = regrades.latest(db, question)
    ready = chore and (chore.kind, chore.state, chore.version_id) == ("regrade", "done", question.current.id)
    preview = regrades.changes(db, chore, page) if chore and ready else None
    return render_template(
        "teacher/regrade.html",
        quiz=quiz,
        question=question,
        outdated=question in outdated,
        chore=chore,
        preview=preview,
        paging=(page, regrades.PAGE_SIZE, preview.changed if preview else 0),
    )


@blueprint.post("/regrade/<int:question_id>")
def decide_regrade(question_id: int) -> ResponseReturnValue:
    question, action = question_in(this_quiz(), question_id), request.form.get("action")
    seen, page = next(iter(ids("seen")), None), url_for(".regrade", question_id=question_id)
    if action == "preview":
        regrades.preview(db, question)
        return done("", page)
    if action != "apply":
        regrades.discard(db, question, seen)
        return done("The preview is discarded, and no mark was changed.", page)
    if not regrades.apply(db, question, seen):
        return done(f"Regrade confirmed. {ALREADY}", page)
    audit("Regrade", f"{name_of(question)}, with version {len(question.versions)}")
    return done("Regrade confirmed.", page)


@blueprint.get("/chores/<int:chore_id>")
def chore_progress(chore_id: int) -> dict[str, object]:
    chore = db.scalar(select(Chore).filter_by(id=chore_id, quiz_id=this_quiz().id))
    if chore is None:
        raise Refused("That work has been cancelled.", 404)
    return {"running": chore.state == "running", "done": chore.done, "total": max(chore.total, chore.done)}
