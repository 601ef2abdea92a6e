"""What a tool calls with an access token: line items, scores and results (AGS), and the roster (NRPS)."""

import json
from collections.abc import Sequence
from urllib.parse import urlencode

from flask import Blueprint, Response, request

from lti_tool.demo.lms import current_lms
from lti_tool.demo.messages import ROLE, personal_details
from lti_tool.demo.records import (
    LINE_ITEM_SCOPE,
    READ_LINE_ITEM_SCOPE,
    RESULT_SCOPE,
    ROSTER_SCOPE,
    SCORE_SCOPE,
    Cell,
    Column,
    Course,
    Json,
    Tool,
)
from lti_tool.demo.scores import Refusal, apply_elsewhere, apply_in_canvas, apply_in_moodle, parse_score

blueprint = Blueprint("services", __name__, url_prefix="/courses/<course_id>")

SCORE_TYPE = "application/vnd.ims.lis.v1.score+json"
LINE_ITEM_TYPE = "application/vnd.ims.lis.v2.lineitem+json"
LINE_ITEMS_TYPE = "application/vnd.ims.lis.v2.lineitemcontainer+json"
RESULTS_TYPE = "application/vnd.ims.lis.v2.resultcontainer+json"
ROSTER_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
CANVAS_PAGE_SIZE = 10


@blueprint.errorhandler(Refusal)
def explain(refusal: Refusal) -> Response:
    if current_lms().mode == "moodle":  # Moodle explains itself in the reason phrase only.
        return Response("[]", f"{refusal.status} {refusal.reason}", mimetype="application/json")
    return _reply({"errors": {"message": refusal.reason}}, "application/json", refusal.status)


@blueprint.get("/lineitems")
def list_line_items(course_id: str) -> Response:
    tool, course = _authorise(course_id, LINE_ITEMS_TYPE, LINE_ITEM_SCOPE, READ_LINE_ITEM_SCOPE)
    items = [_line_item(column) for column in current_lms().columns(course) if column.client_id == tool.client_id]
    for parameter, field in (("tag", "tag"), ("resource_id", "resourceId"), ("resource_link_id", "resourceLinkId")):
        if parameter in request.args:
            items = [item for item in items if item.get(field) == request.args[parameter]]
    page, link = _page(items)
    return _reply(page, LINE_ITEMS_TYPE, headers=link)


@blueprint.post("/lineitems")
def create_line_item(course_id: str) -> Response:
    """Not idempotent: the same tag and resource id make a second column."""
    tool, course = _authorise(course_id, LINE_ITEM_TYPE, LINE_ITEM_SCOPE)
    try:
        column = current_lms().add_column(course, tool, json.loads(request.data), tool_created=True)
    except (KeyError, TypeError, ValueError) as error:
        raise Refusal(400, "A line item needs a label and a scoreMaximum") from error
    return _reply(_line_item(column), LINE_ITEM_TYPE, 201)


@blueprint.get("/lineitems/<column_id>")
def read_line_item(course_id: str, column_id: str) -> Response:
    tool, course = _authorise(course_id, LINE_ITEM_TYPE, LINE_ITEM_SCOPE, READ_LINE_ITEM_SCOPE)
    return _reply(_line_item(_column(tool, course, column_id)), LINE_ITEM_TYPE)


@blueprint.post("/lineitems/<column_id>/scores")
def post_score(course_id: str, column_id: str) -> Response:
    lms = current_lms()
    tool, course = _authorise(course_id, SCORE_TYPE, SCORE_SCOPE)
    column = _column(tool, course, column_id)
    score = parse_score(request.data)
    if lms.mode == "brightspace" and score.user_id not in lms.records.users:
        raise Refusal(404, "User in requested score does not exist")
    if lms.mode == "brightspace" and score.user_id not in course.members:
        raise Refusal(403, "User in requested score is not enrolled in the org unit")
    with lms.changing():
        if lms.mode == "moodle":
            apply_in_moodle(course, column, score)
            return Response(mimetype=SCORE_TYPE)
        (apply_in_canvas if lms.mode == "canvas" else apply_elsewhere)(course, column, score)
    return _reply({"resultUrl": _result_url(column, score.user_id)}, "application/json")


@blueprint.get("/lineitems/<column_id>/results")
def list_results(course_id: str, column_id: str) -> Response:
    tool, course = _authorise(course_id, RESULTS_TYPE, RESULT_SCOPE)
    column = _column(tool, course, column_id)
    if current_lms().mode == "sakai":  # The first score makes the column. Then it lists everyone, whatever is asked.
        if not column.cells:
            raise Refusal(404, "Could not load column")
        return _reply([_result(column, user_id) for user_id in course.members], RESULTS_TYPE)
    user_ids = [request.args["user_id"]] if "user_id" in request.args else list(column.cells)
    page, link = _page([user_id for user_id in user_ids if user_id in column.cells])
    return _reply([_result(column, user_id) for user_id in page], RESULTS_TYPE, headers=link)


@blueprint.get("/members")
def list_members(course_id: str) -> Response:
    lms = current_lms()
    tool, course = _authorise(course_id, ROSTER_TYPE, ROSTER_SCOPE)
    prefix = "" if lms.mode == "moodle" else ROLE + "membership#"
    page, link = _page(list(course.members.items()))
    members = [
        {"user_id": user_id, "status": "Active", "roles": [prefix + role]}
        | (personal_details(lms.records.users[user_id]) if tool.shares_names else {})
        for user_id, role in page
    ]
    context = {"id": course.id, "label": course.label, "title": course.title}
    return _reply({"id": request.url, "context": context, "members": members}, ROSTER_TYPE, headers=link)


def _authorise(course_id: str, media_type: str, *any_of_scopes: str) -> tuple[Tool, Course]:
    lms = current_lms()
    if lms.mode == "canvas" and not request.headers.get("User-Agent"):
        raise Refusal(403, "A User-Agent header is required")
    bearer = request.authorization.token if request.authorization else None
    tool, scopes = lms.tickets.read("access", bearer or "") or (None, ())
    if tool is None or not set(scopes) & set(any_of_scopes):
        raise Refusal(401, "Unauthorized" if lms.mode == "moodle" else "Invalid access token")
    offered = request.mimetype if request.method == "POST" else request.headers.get("Accept", "")
    if lms.mode == "moodle" and media_type not in offered:
        raise Refusal(400, "No handler found for this media type")
    if course_id not in lms.records.courses:
        raise Refusal(404, "Context not found")
    return tool, lms.records.courses[course_id]


def _column(tool: Tool, course: Course, column_id: str) -> Column:
    lms = current_lms()
    column = lms.records.columns.get(column_id)
    if column is None or column.course_id != course.id:
        raise Refusal(404, "Not Found: Grade item doesn't exist")
    if column.client_id != tool.client_id:
        raise Refusal(412 if lms.mode == "canvas" else 403, "The line item belongs to another tool")
    return column


def _line_item(column: Column) -> Json:
    fields = {
        "id": current_lms().line_item_url(column.course_id, column),
        "label": column.label,
        "scoreMaximum": column.maximum,
        "resourceId": column.resource_id,
        "resourceLinkId": column.activity_id,
        "tag": column.tag,
        "submissionReview": column.submission_review,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _result_url(column: Column, user_id: str) -> str:
    return f"{current_lms().url}/courses/{column.course_id}/lineitems/{column.id}/results?user_id={user_id}"


def _result(column: Column, user_id: str) -> Json:
    cell = column.cells.get(user_id, Cell())
    line_item = current_lms().line_item_url(column.course_id, column)
    result: Json = {"id": _result_url(column, user_id), "userId": user_id, "scoreOf": line_item}
    if cell.result:
        result["resultScore"], result["resultMaximum"] = cell.result
    if cell.stamp and current_lms().mode == "moodle":
        result["timestamp"] = cell.stamp.isoformat(timespec="seconds")
    if cell.comments:
        result["comment"] = cell.comments[-1]
    return result


def _page(items: Sequence) -> tuple[Sequence, dict[str, str]]:
    """Moodle sends everything unless asked for less; Canvas pages by default."""
    default = CANVAS_PAGE_SIZE if current_lms().mode == "canvas" else len(items)
    start = request.args.get("From", 0, type=int)  # The capital shows up clients that lower-case the link.
    end = start + request.args.get("limit", default, type=int)
    following = f"{request.base_url}?{urlencode(request.args.to_dict() | {'From': end})}"
    return items[start:end], {"Link": f'<{following}>; rel="next"'} if end < len(items) else {}


def _reply(body: object, media_type: str, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, mimetype=media_type)
