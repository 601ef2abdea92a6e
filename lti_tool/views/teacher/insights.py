"""How the class did: over the course, on a quiz, and on each question."""

from flask import render_template

from lti_tool.review import insights, results
from lti_tool.views.access import db
from lti_tool.views.teacher.common import blueprint, question_in, this_quiz, this_scope


@blueprint.get("/class")
@blueprint.get("/class/<int:question_id>")
def class_report(question_id: int | None = None) -> str:
    question = question_in(this_quiz(), question_id) if question_id is not None else None
    whole = this_scope()
    scope = whole.of_question(question) if question else whole
    scores = insights.scores(db, scope)
    return render_template(
        "teacher/class.html",
        scope=scope,
        question=question,
        parts=scope.parts(db),
        students=results.count(db, results.students(db, whole)),
        unanswered=results.count(db, results.students(db, whole, "unanswered")),
        scores=scores,
        histogram=insights.histogram(scores.of_students),
        points=insights.key_points(db, scope),
        wrong=insights.wrong_answers(db, scope) if question else None,
    )
