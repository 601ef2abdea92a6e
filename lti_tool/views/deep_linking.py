"""Putting questions into a course: deep linking, an activity that has none yet, and other courses' requests."""

from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.authoring import copies, quizzes
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.lti import deep_linking, names
from lti_tool.views import receipts
from lti_tool.views.access import audit, db, launch, launch_blueprint, link, public_url, runtime

blueprint = launch_blueprint("deep_linking", "staff")


def _request() -> dict[str, Any]:
    if launch.deep_linking is None:
        raise Refused(gettext("To add another activity, start from your course page."), 404)
    return launch.deep_linking


def _choices() -> list[str]:
    """How the quiz may be graded here, the default first."""
    if _request()["accept_lineitem"]:
        return ["activity", "none"]
    return ["none", "own"] if names.LINE_ITEMS in launch.course.scopes else ["none"]


@blueprint.get("/choose")
def choose() -> ResponseReturnValue:
    _request()
    existing = quizzes.of_course(db, launch.course_id)
    return render_template("placing/choose.html", quizzes=existing) if existing else redirect(url_for("teacher.new"))


@blueprint.get("/choose/<int:quiz_id>")
def confirm(quiz_id: int) -> str:
    choices, quiz = _choices(), quizzes.in_course(db, launch.course_id, quiz_id)
    return render_template("placing/confirm.html", choices=choices, quiz=quiz, in_use=quizzes.in_use(db, quiz))


@blueprint.post("/choose/<int:quiz_id>")
def place(quiz_id: int) -> str:
    quiz, grading = quizzes.in_course(db, launch.course_id, quiz_id), request.form.get("grading", _choices()[0])
    if grading not in _choices():
        raise Refused(gettext("The LMS does not offer that kind of grading here."))
    quiz.placed = True
    db.commit()
    return _reply([deep_linking.item(_request(), f"{public_url()}/lti/launch", quiz.title, quiz.content_id, grading)])


@blueprint.post("/choose/cancel")
def cancel() -> str:
    return _reply([])


def _reply(items: list[dict[str, Any]]) -> str:
    token = deep_linking.response(runtime.keyring, launch.course.platform, _request(), items)
    return render_template("placing/return.html", action=_request()["deep_link_return_url"], token=token)


@blueprint.get("/empty")
def empty() -> ResponseReturnValue:
    if link().quiz_id:
        return redirect(url_for("teacher.home"))
    asked = copies.request_by(db, link())
    if not (asked or link().content_id):
        return redirect(url_for("teacher.new"))
    return render_template("placing/empty.html", asked=asked)


@blueprint.post("/copy-requests/<int:request_id>")
def decide(request_id: int) -> ResponseReturnValue:
    approve = request.form.get("decision") == "approve"
    audit("Approve a copy" if approve else "Decline a copy", copies.decide(db, launch.course, request_id, approve))
    message = gettext("Shared a copy.") if approve else gettext("Declined the request.")
    return receipts.done(message, url_for("teacher.home") if launch.link else url_for(".choose"))


@blueprint.app_template_global()
def copy_requests() -> list:
    return copies.requests_to(db, launch.course)
