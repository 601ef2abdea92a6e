"""/api/v1. The app's error handler answers here with `{"error": message}`."""

import json
import logging
import time
from typing import Any, TypeVar

from flask import Blueprint, Response, g, get_template_attribute, request
from pydantic import BaseModel, ValidationError
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import RequestEntityTooLarge

import grader
from lti_tool import i18n
from lti_tool.api import callers, calls, openapi, schema
from lti_tool.attempts import feedback
from lti_tool.errors import Refused
from lti_tool.grading import rpc
from lti_tool.tables.api import ApiCall
from lti_tool.views.access import close_db, db, runtime

log = logging.getLogger(__name__)
blueprint = Blueprint("api", __name__, url_prefix="/api/v1")
Body = TypeVar("Body", bound=BaseModel)

PROBLEMS_SHOWN = 5
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}, 503: {"Retry-After": "5"}}


@blueprint.get("/openapi.json")
def description() -> dict[str, Any]:
    return openapi.describe(callers.audience(runtime))


@blueprint.post("/grade")
def grade() -> dict[str, Any]:
    asked = _admit(schema.GradeRequest)
    question, marked = rpc.call(runtime, g.caller.id, "grade", asked.question, asked.answer)
    result = grader.Result.model_validate(marked)
    g.detail = f"Rubric {result.rubric_version}, model {result.model_version}"
    show = get_template_attribute("_feedback.html", "show")
    marks = asked.marks if asked.show_score else None
    with i18n.using(i18n.negotiate(asked.locale)):
        shown = {level: feedback.build(question, asked.answer, result, level) for level in asked.levels}
        html = {level: str(show(each, marks)).strip() for level, each in shown.items()}
    return schema.GradeReply(**dict(result), feedback=html).model_dump(mode="json")


@blueprint.post("/key-points")
def key_points() -> dict[str, Any]:
    question = _admit(schema.KeyPointsRequest).question
    if not question.rubrics:
        first = question.model_copy(update={"references": question.references[:1]})
        question = rpc.call(runtime, g.caller.id, "propose", first).question
    return schema.KeyPointsReply(**dict(question.rubrics[0])).model_dump(mode="json")


def _admit(model: type[Body]) -> Body:
    """Check the caller and its rate, and only then read the body."""
    g.is_call = True
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    g.caller = callers.identify(runtime, db, token.strip() if scheme.lower() == "bearer" else "")
    calls.check_rate(runtime, db, g.caller)
    close_db()  # No connection is held while the answer is marked.
    request.max_content_length = schema.MAX_REQUEST_BYTES
    try:
        return model.model_validate(json.loads(request.get_data()))
    except RequestEntityTooLarge as error:
        raise Refused(f"The request is over {schema.MAX_REQUEST_BYTES:,} bytes.", 413) from error
    except ValidationError as error:
        found = grader.problems(error)[:PROBLEMS_SHOWN]
        problems = (f"{'.'.join(map(str, place)) or 'body'}: {message}." for place, message in found)
        raise Refused(" ".join(problems), 422) from error
    except (ValueError, RecursionError) as error:
        raise Refused("The request's body must be a JSON object, in UTF-8.") from error


@blueprint.after_request
def _log_call(response: Response) -> Response:
    response.headers.update(_HEADERS.get(response.status_code, {}))
    if "is_call" in g:
        caller = g.get("caller") or callers.Caller("", "")
        failure = response.get_json()["error"] if response.status_code >= 400 else None
        call = ApiCall(
            caller=caller.id,
            caller_name=caller.name,
            endpoint=request.path.rpartition("/")[2],
            status=response.status_code,
            milliseconds=round((time.monotonic() - g.started) * 1000),
            detail=(failure or g.get("detail", ""))[:1000],
        )
        try:
            calls.record(runtime, call)
        except OperationalError:
            log.error("An API call could not be logged, since the database is unavailable")
    return response
