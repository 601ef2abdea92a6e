"""Previewing and applying a regrade."""

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.errors import Refused
from lti_tool.grading import regrades
from lti_tool.i18n import gettext
from lti_tool.tables.teaching import BackgroundJob
from lti_tool.views.access import audit, db
from lti_tool.views.receipts import ALREADY, done
from lti_tool.views.teacher.common import blueprint, ids, name_of, page_number, question_in, this_quiz


@blueprint.get("/regrade")
@blueprint.get("/regrade/<int:question_id>")
def regrade(question_id: int | None = None) -> str:
    quiz, page = this_quiz(), page_number()
    outdated = regrades.outdated(db, quiz)
    question = outdated[0] if outdated and question_id is None else question_in(quiz, question_id)
    job = regrades.latest(db, question)
    preview = regrades.changes(db, job, page) if job and regrades.is_ready(job, question) else None
    answers_idea = job and preview and job.mend and job.mend["kind"] == "misconception"
    return render_template(
        "teacher/regrade.html",
        quiz=quiz,
        question=question,
        outdated=question in outdated,
        job=job,
        preview=preview,
        stating=regrades.stating(db, job) if job and answers_idea else None,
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
        return done(gettext("The preview is discarded, and no mark was changed."), page)
    if not regrades.apply(db, question, seen):
        return done(gettext("Regrade confirmed. %(already)s", already=gettext(ALREADY)), page)
    audit("Regrade", f"{name_of(question)}, with version {len(question.versions)}")
    return done(gettext("Regrade confirmed."), page)


@blueprint.get("/jobs/<int:job_id>")
def job_progress(job_id: int) -> dict[str, object]:
    job = db.scalar(select(BackgroundJob).filter_by(id=job_id, quiz_id=this_quiz().id))
    if job is None:
        raise Refused(gettext("That work has been cancelled."), 404)
    return {"running": job.state == "running", "done": job.done, "total": max(job.total, job.done)}
