"""The test bench: a question's marked answers, and how far the grader agrees with them."""

from typing import Any

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool import i18n
from lti_tool.authoring import importers
from lti_tool.authoring.importers.items import number
from lti_tool.errors import Refused
from lti_tool.grading import bench, examples
from lti_tool.i18n import gettext, ngettext
from lti_tool.jobs import background
from lti_tool.tables.quizzes import Question
from lti_tool.views.access import db
from lti_tool.views.receipts import done
from lti_tool.views.teacher.common import blueprint, ids, question_in, this_quiz, upload


@blueprint.get("/test")
@blueprint.get("/test/<int:question_id>")
def test_bench(question_id: int | None = None) -> str:
    return _page(question_in(this_quiz(), question_id))


@blueprint.post("/test/<int:question_id>")
def upload_answers(question_id: int) -> ResponseReturnValue:
    question = question_in(this_quiz(), question_id)
    name, content = upload()
    out_of = number(request.form.get("out_of", ""))
    if out_of is None or out_of <= 0:
        raise Refused(gettext("Say what the file's marks are out of."))
    column, wording = request.form.get("column", ""), question.current.spec.question
    marks, skipped = importers.read_marked_answers(name, content, out_of, column, wording)
    best = max((score for _, score in marks), default=0)
    if 0 < best <= 0.5 and "low" not in request.form:  # Read so, the best answers would teach that right is half right.
        raise Refused(
            gettext(
                "The highest mark in %(name)s is %(highest)s, and you said that they are out of %(out_of)s. "
                "Nothing was saved. Correct that, or tick “No answer has full marks”, and choose the file again.",
                name=name,
                highest=i18n.number(best * out_of),
                out_of=i18n.number(out_of),
            )
        )
    if marks:
        examples.upload(db, question, marks)
        bench.start(db, question)
    db.commit()  # No receipt, which has no room for the skipped rows: the same file again changes nothing.
    return _page(question, added=len(marks), skipped=skipped)


@blueprint.post("/test/<int:question_id>/run")
def run_bench(question_id: int) -> ResponseReturnValue:
    bench.start(db, question_in(this_quiz(), question_id))
    return done("", url_for(".test_bench", question_id=question_id))


@blueprint.post("/test/<int:question_id>/remove")
def remove_answers(question_id: int) -> ResponseReturnValue:
    question, chosen = question_in(this_quiz(), question_id), None if "every" in request.form else ids("answer")
    if chosen == []:
        raise Refused(gettext("Tick the answers to remove."))
    removed = examples.remove(db, question, chosen)
    return done(
        ngettext("Removed %(num)s marked answer.", "Removed %(num)s marked answers.", removed),
        url_for(".test_bench", question_id=question_id),
    )


def _page(question: Question, **outcome: Any) -> str:
    job, answers = background.latest(db, question, "bench"), examples.of_question(db, question)
    return render_template(
        "teacher/bench.html",
        quiz=question.quiz,
        question=question,
        answers=answers,
        report=bench.report(question, answers),
        job=job,
        limits=importers,
        **outcome,
    )
