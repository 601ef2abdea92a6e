"""Course staff: writing a quiz, and seeing and changing its marks."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.rules import attempts, courses, quizzes, totals
from lti_tool.rules.standing import Standing, standings
from lti_tool.tables.courses import Membership, Person
from lti_tool.tables.quizzes import Progress, Quiz
from lti_tool.views import quiz_form
from lti_tool.views.access import db, launch, launch_blueprint, link

blueprint = launch_blueprint("teacher", "staff")


@blueprint.get("/teach")
def home() -> ResponseReturnValue:
    quiz = quizzes.of_link(db, link())
    if quiz is None:
        return redirect(url_for("placing.empty"))
    progress = {
        (each.person_id, each.question_id): each for each in db.scalars(select(Progress).filter_by(link_id=link().id))
    }
    people = db.scalars(select(Person).where(Person.id.in_(courses.students(launch.course_id))).order_by(Person.name))
    rows = [
        (person, [Standing(quiz, each, progress.get((person.id, each.id))) for each in quiz.questions])
        for person in people
    ]
    return render_template("teacher/home.html", quiz=quiz, rows=rows, add_up=totals.add_up)


@blueprint.route("/quizzes/new", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    return _editor(None)


@blueprint.route("/quizzes/<int:quiz_id>/edit", methods=["GET", "POST"])
def edit(quiz_id: int) -> ResponseReturnValue:
    return _editor(quizzes.in_course(db, launch.course_id, quiz_id))


def _editor(quiz: Quiz | None) -> ResponseReturnValue:
    before = quizzes.draft_of(quiz) if quiz else None
    if request.method == "GET":
        fields = quiz_form.from_draft(before) if before else quiz_form.blank(launch.link.title if launch.link else "")
        return render_template("teacher/editor.html", fields=fields, editing=bool(quiz))
    fields = quiz_form.from_form(request.form)
    try:
        draft = quiz_form.to_draft(fields, before)
    except Refused as refusal:
        return render_template("teacher/editor.html", fields=fields, editing=bool(quiz), error=refusal), refusal.status
    if quiz:
        quizzes.update(db, quiz, draft)
    else:
        quiz = quizzes.create(db, launch.course, draft)
        if launch.link and lock(db, launch.link).quiz_id is None:
            launch.link.quiz_id, launch.link.title = quiz.id, launch.link.title or quiz.title
    db.commit()
    return redirect(url_for("placing.confirm", quiz_id=quiz.id) if launch.deep_linking else url_for(".home"), 303)


@blueprint.post("/release")
def release() -> ResponseReturnValue:
    quizzes.release(db, _quiz())
    db.commit()
    return redirect(url_for(".home"), 303)


@blueprint.get("/students/<int:person_id>")
def student(person_id: int) -> str:
    """Also where a submission review launch lands."""
    person = _member(person_id)
    questions = standings(db, _quiz(), link().id, person_id)
    return render_template("teacher/student.html", person=person, questions=questions, total=totals.add_up(questions))


@blueprint.post("/students/<int:person_id>/questions/<int:question_id>")
def override(person_id: int, question_id: int) -> ResponseReturnValue:
    question = next((each for each in _quiz().questions if each.id == question_id), None)
    if question is None:
        raise Refused("This quiz has no such question.", 404)
    marks = request.form.get("marks", float("nan"), type=float) if request.form.get("marks") else None
    score = None if marks is None else marks / question.marks
    attempts.override(db, link(), _member(person_id).id, question, score, request.form.get("comment", ""))
    db.commit()
    return redirect(url_for(".student", person_id=person_id), 303)


def _quiz() -> Quiz:
    return quizzes.in_course(db, launch.course_id, link().quiz_id or 0)


def _member(person_id: int) -> Person:
    membership = db.scalar(select(Membership).filter_by(course_id=launch.course_id, person_id=person_id))
    if membership is None:
        raise Refused("This course has no such student.", 404)
    return membership.person
