"""The quiz as a student works on it. Staff get the same page as a preview, which posts nothing."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from flask import abort, g, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import exists
from sqlalchemy.orm import aliased, joinedload

from lti_tool.attempts import autosave, availability, feedback, submissions, totals
from lti_tool.attempts.standing import Standing, standings
from lti_tool.errors import Refused
from lti_tool.grading import marking
from lti_tool.i18n import gettext
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.courses import Launch, Link
from lti_tool.tables.quizzes import Attempt, Question, QuestionVersion, Quiz
from lti_tool.views.access import EXPIRED, db, even_when_expired, from_script, launch, launch_blueprint, link, runtime
from lti_tool.views.formats import row_id

_newer = aliased(QuestionVersion)
_is_current = ~exists().where(_newer.question_id == QuestionVersion.question_id, _newer.id > QuestionVersion.id)
_questions = joinedload(Launch.link).joinedload(Link.quiz).joinedload(Quiz.questions)
# One query reads all that a page needs of the quiz. In these pages `Question.versions` holds only the current one.
_LOADING = (
    _questions.joinedload(Question.versions.and_(_is_current)),
    joinedload(Launch.visit),
    joinedload(Launch.extension),
)
blueprint = launch_blueprint("student", "student", "staff", loading=_LOADING)

LONG_POLL_SECONDS = 1
SLOW_SECONDS = 5
"""After this long the student is told that the answer is safe and will be marked later."""
LONG_POLL_BEHIND = 16
"""With more answers than this ahead, the mark will not come in time."""
SHORT_ANSWER_SECONDS, LONG_ANSWER_SECONDS = 0.025, 0.25
"""About what two cores need for each."""
LONGEST_WAIT_SECONDS = 60


@blueprint.get("/quiz")
def quiz() -> str:
    return _page()


@blueprint.get("/questions/<int:question_id>")
def question(question_id: int) -> ResponseReturnValue:
    """Polled while an answer is being marked."""
    found = _question(question_id)
    questions = _standings(found.quiz)
    last = next(each.last for each in questions if each.question is found)
    if last and last.state == "pending" and queue_ahead(last) <= LONG_POLL_BEHIND and _long_poll(last):
        return _updated(found)
    return _updated(found, questions)


@blueprint.post("/questions/<int:question_id>/answer")
@even_when_expired
def answer(question_id: int) -> ResponseReturnValue:
    found = _question(question_id)
    if launch.expired:
        autosave.save(db, link(), launch.person_id, found, _text(), _edit())
        db.commit()
        kept = gettext("Your answer has not been sent, but it will be there waiting.")
        raise Refused(f"{gettext(EXPIRED)} {kept}", 401)
    with _refusals_on(found):
        attempt, repeat = submissions.submit(
            db, link(), launch.person_id, found, _text(), _window(found.quiz), _seen(), _edit()
        )
    if attempt.state == "pending":
        _long_poll(attempt)
    return _updated(found, notice=repeat)


@blueprint.post("/questions/<int:question_id>/draft")
@even_when_expired
def draft(question_id: int) -> dict[str, bool]:
    saved = autosave.save(db, link(), launch.person_id, _question(question_id), _text(), _edit())
    db.commit()
    return {"saved": saved}


@blueprint.post("/questions/<int:question_id>/reveal")
def reveal(question_id: int) -> ResponseReturnValue:
    found = _question(question_id)
    with _refusals_on(found):
        submissions.show_model_answer(db, link(), launch.person_id, found, _window(found.quiz), _seen())
    return _updated(found)


@blueprint.post("/questions/<int:question_id>/review")
def ask_for_review(question_id: int) -> ResponseReturnValue:
    found = _question(question_id)
    with _refusals_on(found):
        submissions.ask_for_review(db, link(), launch.person_id, found, request.form.get("note", ""), _seen())
    return _updated(found)


@contextmanager
def _refusals_on(question: Question) -> Iterator[None]:
    """Commits. A refusal keeps the answer as a draft instead, and comes with the question as it now stands."""
    try:
        yield
    except Refused as refusal:
        db.rollback()
        if _text().strip():
            with suppress(Refused):  # Too long for a draft. The reply still holds it.
                autosave.save(db, link(), launch.person_id, question, _text(), _edit())
        if from_script():
            abort(make_response(_card(question) | {"error": str(refusal)}, refusal.status))
        notice = {"question_id": question.id, "message": str(refusal), "text": _text()}
        abort(make_response(_page(notice), refusal.status))
    db.commit()


def _question(question_id: int) -> Question:
    asked = link().quiz
    found = next((each for each in asked.questions if each.id == question_id), None) if asked else None
    if found is None:
        raise Refused(gettext("This question is no longer in the quiz. Reload the page."), 404)
    if _window(found.quiz).early:
        raise Refused(gettext("This quiz has not opened yet."), 409)
    return found


def _seen() -> submissions.PageState:
    return submissions.PageState(request.form.get("seen_question"), request.form.get("seen_answers"))


def _edit() -> autosave.Edit:
    return autosave.Edit(request.form.get("page", "")[:64], request.form.get("serial", 0, type=row_id))


def _text() -> str:
    return submissions.as_typed(request.form.get("text", ""))


def _window(quiz: Quiz) -> availability.Window:
    """Staff may preview at any time."""
    return (
        availability.window_of(quiz, launch.visit, launch.extension)
        if launch.role == "student"
        else availability.Window()
    )


def _standings(quiz: Quiz) -> list[Standing]:
    return standings(db, quiz, link().id, launch.person_id, _window(quiz))


def _page(notice: dict | None = None) -> str:
    found = link().quiz
    if found is None:
        message = gettext("Your teacher has not finished setting it up. Come back later, or let them know.")
        return render_template("message.html", title=gettext("This activity has no questions yet."), message=message)
    questions = _standings(found)
    submissions.note_shown(db, questions)
    db.commit()
    return render_template(
        "student/quiz.html",
        quiz=found,
        window=_window(found),
        questions=questions,
        total=totals.add_up(questions),
        notice=notice,
    )


def _updated(changed: Question, questions: Sequence[Standing] = (), notice: str = "") -> ResponseReturnValue:
    if from_script():
        return _card(changed, questions) | {"notice": notice}
    return redirect(url_for(".quiz", _anchor=f"question-{changed.id}"), 303)


def _card(changed: Question, questions: Sequence[Standing] = ()) -> dict[str, str]:
    questions = questions or _standings(changed.quiz)
    index = [each.question.id for each in questions].index(changed.id)
    submissions.note_shown(db, [questions[index]])
    db.commit()
    return {
        "question": render_template(
            "student/_question.html", standing=questions[index], number=index + 1, count=len(questions)
        ),
        "total": render_template("student/_total.html", quiz=changed.quiz, total=totals.add_up(questions)),
    }


def _waiting_places(runtime: Runtime) -> threading.Semaphore:
    return threading.Semaphore(runtime.settings.web_threads // 2)


def _long_poll(attempt: Attempt) -> bool:
    """Wait a moment for the mark, to save a round trip. Only half the web threads ever do; the rest poll."""
    places = runtime.singleton(_waiting_places)
    if not from_script() or is_slow(attempt) or not places.acquire(blocking=False):
        return False
    try:
        db.commit()  # Gives back the connection.
        runtime.broker.wait(marking.signal_for(attempt), LONG_POLL_SECONDS)
        g.pop("ahead", None)
        return True
    finally:
        places.release()


@blueprint.app_template_global()
def is_slow(attempt: Attempt) -> bool:
    return (now() - attempt.submitted_at).total_seconds() > SLOW_SECONDS


@blueprint.app_template_global()
def queue_ahead(attempt: Attempt) -> int:
    if "ahead" not in g:
        g.ahead = {}
    if attempt.id not in g.ahead:
        g.ahead[attempt.id] = marking.ahead_of(db, attempt, launch.course_id, runtime.settings.batch_size)
    return g.ahead[attempt.id]


@blueprint.app_template_global()
def poll_wait(attempt: Attempt) -> int:
    """Milliseconds until the page asks again. A crowd that asked often would starve the marking that it waits for.

    It first supposes that the answers ahead are short, and the longer it has waited, the longer it supposes they are.
    """
    ahead, waited = queue_ahead(attempt), (now() - attempt.submitted_at).total_seconds()
    seconds = max(0.05, ahead * SHORT_ANSWER_SECONDS, min(waited / 4, 3 + ahead * LONG_ANSWER_SECONDS))
    return round(1000 * min(seconds, LONGEST_WAIT_SECONDS))


blueprint.add_app_template_global(feedback.on_attempt, "feedback_on")
