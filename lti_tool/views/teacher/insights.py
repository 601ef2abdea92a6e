"""How the class did, on the quiz and on each question."""

from flask import render_template

from lti_tool.review import insights, results
from lti_tool.views.access import db, link
from lti_tool.views.teacher.common import blueprint, question_in, this_quiz


@blueprint.get("/class")
@blueprint.get("/class/<int:question_id>")
def class_report(question_id: int | None = None) -> str:
    quiz = this_quiz()
    question = question_in(quiz, question_id) if question_id is not None else None
    questions = [question] if question else quiz.questions
    scores = insights.scores(db, link(), questions)
    return render_template(
        "teacher/class.html",
        quiz=quiz,
        question=question,
        questions=questions,
        students=results.count(db, results.students(link(), quiz)),
        unanswered=results.count(db, results.students(link(), quiz, "unanswered")),
        waiting=insights.unscored(db, link(), questions),
        mean=sum(scores) / len(scores) if scores else None,
        histogram=insights.histogram(scores),
        points=insights.key_points(db, link(), questions),
        gains=insights.gains(db, link(), quiz),
        wrong=insights.wrong_answers(db, link(), question) if question else None,
    )
