"""What staff's marks have taught the grader, and what follows: lower marks to apply, and mends to the rubric."""

from typing import cast, get_args

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.attempts.submissions import as_typed, comment_text
from lti_tool.authoring import quizzes
from lti_tool.errors import Refused
from lti_tool.grading import examples
from lti_tool.i18n import gettext, ngettext
from lti_tool.jobs import background
from lti_tool.review import lowering, mends
from lti_tool.views.access import audit, db
from lti_tool.views.receipts import done
from lti_tool.views.teacher.common import blueprint, ids, name_of, question_in, this_quiz, this_scope

EXAMPLES_SHOWN = 20


@blueprint.get("/learning")
def learning() -> str:
    scope = this_scope()
    questions = scope.questions(db)
    question_ids = [question.id for question in questions]
    return render_template(
        "teacher/learning.html",
        scope=scope,
        questions=questions,
        versions=quizzes.current_versions(db, question_ids),
        taught=examples.counts(db, question_ids),
        lower=lowering.counts(db, scope),
    )


@blueprint.get("/learning/<int:question_id>")
def lessons(question_id: int) -> str:
    question = question_in(this_quiz(), question_id)
    scope = this_scope().of_question(question)
    return render_template(
        "teacher/lessons.html",
        quiz=question.quiz,
        question=question,
        job=background.latest(db, question, "remark"),
        lower=[(progress, lowering.stamp(progress)) for progress in lowering.first_page(db, scope)],
        lower_count=lowering.counts(db, scope).get(question.id, 0),
        suggestions=mends.suggest(db, this_scope(everyone=True).of_question(question), question),
        latest=question.examples[::-1][:EXAMPLES_SHOWN],
    )


@blueprint.post("/learning/<int:question_id>/withdraw")
def withdraw(question_id: int) -> ResponseReturnValue:
    examples.remove(db, question_in(this_quiz(), question_id), ids("example"))
    message = gettext("Withdrawn. The mark that you gave stays, and Keymark no longer learns from it.")
    return done(message, url_for(".lessons", question_id=question_id))


@blueprint.post("/learning/<int:question_id>/lower")
def decide_lower(question_id: int) -> ResponseReturnValue:
    question, lower = question_in(this_quiz(), question_id), request.form.get("action") == "lower"
    if not (seen := {each: request.form.get(f"seen_{each}", "") for each in ids("work")}):
        raise Refused(gettext("Tick at least one answer."))
    for progress in lowering.decide(db, this_scope().of_question(question), seen, lower):
        mark = f"{(progress.score or 0) * question.marks:g} of {question.marks:g}"
        detail = f"{name_of(question)}: {'lowered to' if lower else 'kept at'} {mark}"
        audit("Regrade" if lower else "Release", detail, progress.person_id)
    message = (
        ngettext("Lowered %(num)s mark.", "Lowered %(num)s marks.", len(seen))
        if lower
        else ngettext("Kept %(num)s mark.", "Kept %(num)s marks.", len(seen))
    )
    return done(message, url_for(".lessons", question_id=question_id))


@blueprint.post("/learning/<int:question_id>/mend")
def decide_mend(question_id: int) -> ResponseReturnValue:
    question, form = question_in(this_quiz(), question_id), request.form
    if form.get("kind") not in get_args(mends.Kind):
        raise Refused(gettext("Choose one of the mends that the page offers."))
    if form.get("action") == "dismiss":
        mends.dismiss(db, question, as_typed(form.get("key", ""))[:64])
        return done(gettext("That will not be suggested again."), url_for(".lessons", question_id=question_id))
    point, text = as_typed(form.get("point", "")), as_typed(form.get("text", "")).strip()
    mend = mends.Mend(cast(mends.Kind, form["kind"]), point, text, comment_text(form.get("feedback", "")))
    mends.preview(db, question, mend)
    return done("", url_for(".regrade", question_id=question_id))


@blueprint.app_template_global()
def lower_marks_waiting() -> int:
    return sum(lowering.counts(db, this_scope()).values())
