"""The class list, one student's work, and what staff can do for either."""

from collections.abc import Callable, Iterator, Sequence

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import AwareDatetime, TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from lti_tool.attempts import availability, submissions, totals
from lti_tool.attempts.standing import Reason, standings
from lti_tool.authoring import quizzes
from lti_tool.errors import Refused
from lti_tool.grading import recounts, regrades
from lti_tool.i18n import gettext, ngettext
from lti_tool.jobs import background
from lti_tool.review import comments, insights, overrides, queue, results
from lti_tool.review.scope import Scope
from lti_tool.tables.courses import Membership, Person
from lti_tool.tables.quizzes import Progress, Question, Quiz
from lti_tool.views.access import audit, db, launch, link
from lti_tool.views.formats import csv_download
from lti_tool.views.receipts import done
from lti_tool.views.teacher.common import (
    blueprint,
    course_scope,
    form_score,
    ids,
    name_of,
    page_number,
    question_in,
    student_url,
    this_quiz,
    this_scope,
    whole_course,
)

_TIME = TypeAdapter(AwareDatetime)


@blueprint.get("/teach")
def home() -> ResponseReturnValue:
    if link().quiz_id is None:
        return redirect(url_for("deep_linking.empty"))
    scope, filters = this_scope(), {name: request.args.get(name, "") for name in ("show", "search")}
    parts, chosen, page = scope.parts(db), results.students(db, scope, **filters), page_number()
    return render_template(
        "teacher/home.html",
        scope=scope,
        parts=parts,
        filters=filters,
        lines=results.lines(db, scope, parts, results.page(db, chosen, page)),
        paging=(page, results.PAGE_SIZE, results.count(db, chosen)),
        **({} if scope.whole_course else _state_of(this_quiz())),
    )


def _state_of(quiz: Quiz) -> dict[str, object]:
    """Releasing and regrading reach everyone, whichever groups are listed."""
    jobs = background.of_quiz(db, quiz, "recount", "release", "apply")
    return {
        "quiz": quiz,
        "held": queue.counts(db, this_scope(everyone=True))[link().id][Reason.HELD] if quiz.mode == "assessed" else 0,
        "outdated": regrades.outdated(db, quiz),
        "updating": [each for each in jobs if each.state == "running"],
    }


@blueprint.get("/results/marks.csv")
def marks_csv() -> Response:
    return _download("marks.csv", results.marks_table)


@blueprint.get("/results/answers.csv")
def answers_csv() -> Response:
    return _download("answers.csv", results.answers_table)


def _download(name: str, table: Callable[[Session, Scope], Iterator[Sequence[object]]]) -> Response:
    def rows() -> Iterator[Sequence[object]]:
        yield from table(db, this_scope())  # Streaming begins after the request's own session has closed.

    this_scope()
    return csv_download(name, rows())


@blueprint.post("/release")
def release() -> ResponseReturnValue:
    quizzes.release(db, this_quiz())
    audit("Release", "Closed the quiz and released its feedback")
    return done(gettext("The quiz is closed, and students can see its model answers."), url_for(".home"))


@blueprint.post("/release/scores")
def release_scores() -> ResponseReturnValue:
    quiz = this_quiz()
    if quiz.mode != "assessed":
        raise Refused(gettext("Only an Assessed quiz holds scores back."), 409)
    recounts.start(db, quiz, "release")
    audit("Release", "Let the held automatic scores stand")
    return done(gettext("The held automatic scores now stand."), url_for(".home"))


@blueprint.get("/students/<int:person_id>")
def student(person_id: int) -> str:
    """Also where a submission review launch lands."""
    if whole_course():
        return _term(_member(person_id))
    quiz, person = this_quiz(), _member(person_id)
    window = availability.window_for(db, quiz, link().id, person.id)
    questions = standings(db, quiz, link().id, person.id, window)
    return render_template(
        "teacher/student.html",
        quiz=quiz,
        person=person,
        window=window,
        questions=questions,
        total=totals.add_up(questions),
        comments=comments.offered(db, launch, quiz.questions),
    )


def _term(person: Person) -> str:
    """Their progress over the course's quizzes, beside the whole class's."""
    scope = course_scope(everyone=True)
    parts, points = scope.parts(db), insights.key_points(db, scope.of_students([person]))
    return render_template(
        "teacher/term.html",
        scope=scope,
        parts=parts,
        line=results.lines(db, scope, parts, [person])[0],
        means=insights.scores(db, scope).quiz_means,
        missed=[asked for asked in points if asked[-1].still_lacked],
    )


@blueprint.get("/students/<int:person_id>/questions/<int:question_id>/feedback")
def student_feedback(person_id: int, question_id: int) -> str:
    """What the student sees. It is fetched when it is opened, since it takes as long as the rest of their page."""
    quiz, person = this_quiz(), _member(person_id)
    question, window = question_in(quiz, question_id), availability.window_for(db, quiz, link().id, person.id)
    standing = standings(db, quiz, link().id, person.id, window)[quiz.questions.index(question)]
    return render_template("student/_outcome.html", standing=standing)


@blueprint.post("/students/<int:person_id>/questions/<int:question_id>")
def override(person_id: int, question_id: int) -> ResponseReturnValue:
    person, question = _member(person_id), question_in(this_quiz(), question_id)
    score, comment = form_score(question), request.form.get("comment", "")
    mark = overrides.Override(score, comment, next(iter(ids("teach")), None))
    overrides.save(db, link(), person.id, question, mark, next(iter(ids("seen")), None))
    given = "removed" if score is None else f"{score * question.marks:g} of {question.marks:g}"
    audit("Override", f"{name_of(question)}: {given}", person_id=person.id)
    return done(
        gettext("Saved.") if score is not None else gettext("Saved. You have no mark on this question."),
        student_url(person.id, question),
    )


@blueprint.app_template_global()
def override_teaches(progress: Progress) -> bool:
    return bool(overrides.taught_by(db, progress))


@blueprint.post("/students/<int:person_id>/tries")
def give_tries(person_id: int) -> ResponseReturnValue:
    person, (questions, which), count = _member(person_id), _chosen(), next(iter(ids("tries")), 0)
    submissions.give_tries(db, link(), person.id, questions, count)
    audit("Extension", f"{which}: tries increased by {count}", person_id=person.id)
    return done(
        ngettext(
            "Saved. %(which)s has %(num)s more try.", "Saved. %(which)s has %(num)s more tries.", count, which=which
        ),
        student_url(person.id),
    )


@blueprint.post("/students/<int:person_id>/time")
def give_time(person_id: int) -> ResponseReturnValue:
    person, typed = _member(person_id), request.form.get("until")
    try:
        until = _TIME.validate_python(typed) if typed else None
    except ValidationError:
        raise Refused(gettext("Give a date and a time.")) from None
    availability.extend(db, link(), person.id, until)
    audit("Extension", f"Until {until.isoformat(timespec='minutes')}" if until else "Removed", person_id=person.id)
    return done(gettext("Saved.") if until else gettext("Saved. They have no extra time."), student_url(person.id))


@blueprint.post("/students/<int:person_id>/reset")
def reset(person_id: int) -> ResponseReturnValue:
    person, (questions, which) = _member(person_id), _chosen()
    submissions.reset(db, link(), person.id, questions)
    if person.id == launch.person_id:
        return done(gettext("The preview has started afresh."), url_for("student.quiz"))
    audit("Reset", which, person_id=person.id)
    return done(gettext("Saved. %(which)s is reset.", which=which), student_url(person.id))


def _chosen() -> tuple[list[Question], str]:
    quiz = this_quiz()
    if request.form.get("question") == "all":
        return quiz.questions, "Every question"
    question = question_in(quiz, next(iter(ids("question")), 0))
    return [question], name_of(question)


def _member(person_id: int) -> Person:
    membership = db.scalar(select(Membership).filter_by(course_id=launch.course_id, person_id=person_id))
    if membership is None:
        raise Refused(gettext("This course has no such student."), 404)
    return membership.person
