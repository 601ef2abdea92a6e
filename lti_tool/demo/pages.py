"""The LMS's pages. Who is looking is part of the address, so a student and a teacher can be open side by side."""

import math
from typing import Any, TypeVar

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.demo.lms import current_lms
from lti_tool.demo.messages import Launch, login_fields
from lti_tool.demo.protocol import registration_url
from lti_tool.demo.records import Course

blueprint = Blueprint("pages", __name__)
Record = TypeVar("Record")


@blueprint.url_value_preprocessor
def find_viewer(_endpoint: str | None, values: dict[str, Any] | None) -> None:
    records = current_lms().records
    values = values or {}
    g.user = _find(records.users, values.pop("user_id")) if "user_id" in values else None
    g.course = _find(records.courses, values.pop("course_id")) if "course_id" in values else None
    if g.course and not g.user.is_admin and g.user.id not in g.course.members:
        abort(403, "You are not in this course.")
    g.teaches = bool(g.course) and (g.user.is_admin or g.course.members[g.user.id] == "Instructor")


@blueprint.url_defaults
def keep_viewer(endpoint: str, values: dict[str, Any]) -> None:
    if g.get("user") and endpoint not in ("pages.home", "pages.storage"):
        values.setdefault("user_id", g.user.id)
        if g.course and endpoint != "pages.site":
            values.setdefault("course_id", g.course.id)


@blueprint.before_request
def refuse_other_sites() -> None:
    if request.method == "POST" and request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        abort(403, "This form was sent from another site.")


@blueprint.get("/")
def home() -> str:
    records = current_lms().records
    first_course = {user_id: course for course in reversed(records.courses.values()) for user_id in course.members}
    return render_template("home.html", users=records.users.values(), first_course=first_course)


@blueprint.get("/storage")
def storage() -> str:
    return render_template("storage.html")


@blueprint.get("/as/<user_id>/courses/<course_id>")
def course() -> str:
    lms = current_lms()
    others = [each for each in lms.records.courses.values() if g.user.id in each.members and each is not g.course]
    return render_template("course.html", activities=lms.activities(g.course), other_courses=others)


@blueprint.get("/as/<user_id>/courses/<course_id>/activities/<activity_id>")
def activity(activity_id: str) -> str:
    lms = current_lms()
    found = _find({each.id: each for each in lms.activities(g.course)}, activity_id)
    student = None
    if "student" in request.args:
        _require_teacher()
        student = _find(lms.records.users, request.args["student"])
    return _frame(found.title, Launch(lms.records.tools[found.client_id], g.user, g.course, found, student))


@blueprint.get("/as/<user_id>/courses/<course_id>/add/<client_id>")
def add_activity(client_id: str) -> str:
    _require_teacher()
    tool = _find(current_lms().records.tools, client_id)
    placement = request.args.get("placement", "assignment_selection")
    return _frame("Add an activity", Launch(tool, g.user, g.course, placement=placement))


@blueprint.post("/as/<user_id>/courses/<course_id>/copy")
def copy_course() -> ResponseReturnValue:
    _require_teacher()
    copy = current_lms().copy_course(g.course, f"{g.course.title} (copy)")
    return redirect(url_for(".course", course_id=copy.id))


@blueprint.get("/as/<user_id>/courses/<course_id>/grades")
def gradebook() -> str:
    lms = current_lms()
    students = [lms.records.users[user_id] for user_id in _student_ids(g.course)] if g.teaches else [g.user]
    return render_template("gradebook.html", students=students, columns=lms.columns(g.course))


@blueprint.post("/as/<user_id>/courses/<course_id>/grades/<column_id>/<student_id>")
def edit_grade(column_id: str, student_id: str) -> ResponseReturnValue:
    _require_teacher()
    lms = current_lms()
    column = _find({each.id: each for each in lms.columns(g.course)}, column_id)
    student = _find({user_id: lms.records.users[user_id] for user_id in _student_ids(g.course)}, student_id)
    score = request.form.get("score", math.nan, type=float) if request.form.get("score") else None
    if score is not None and not 0 <= score <= column.maximum:
        abort(400, f"A grade must be a number from 0 to {column.maximum:g}.")
    lms.edit_grade(column, student, score)
    return redirect(url_for(".gradebook"))


@blueprint.route("/as/<user_id>/site", methods=["GET", "POST"])
def site() -> str:
    if not g.user.is_admin:
        abort(403, "Only an administrator can do this.")
    invitation = request.form.get("url", "")
    if request.method == "POST" and not invitation.startswith(("http://", "https://")):
        abort(400, "A registration link starts with http:// or https://.")
    return render_template("site.html", registration=invitation and registration_url(current_lms(), invitation))


def _frame(title: str, launch: Launch) -> str:
    fields = login_fields(current_lms(), launch)
    return render_template("activity.html", title=title, action=launch.tool.login_url, fields=fields)


def _student_ids(course: Course) -> list[str]:
    return [user_id for user_id, role in course.members.items() if role == "Learner"]


def _find(records: dict[str, Record], record_id: str) -> Record:
    return records.get(record_id) or abort(404, "The demo LMS has no such page.")


def _require_teacher() -> None:
    if not g.teaches:
        abort(403, "Only a teacher can do this.")
