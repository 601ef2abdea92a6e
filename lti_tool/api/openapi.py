"""The OpenAPI 3.1 description, built from the models that the views validate with."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from lti_tool.api import schema
from lti_tool.api.callers import LONGEST_TOKEN_SECONDS, TOKEN_TYPE

_OPERATIONS: dict[str, tuple[str, type[BaseModel], type[BaseModel]]] = {
    "grade": ("Mark one answer and return feedback", schema.GradeRequest, schema.GradeReply),
    "key-points": ("Propose key points for the first model answer", schema.KeyPointsRequest, schema.KeyPointsReply),
}
_ERRORS = {
    "400": "The body is not JSON.",
    "401": "The key or token is missing or refused.",
    "413": f"The body is over {schema.MAX_REQUEST_BYTES} bytes.",
    "422": "A field is wrong, or the grader failed on this answer. Sending it again will not help.",
    "429": "Too many calls. Retry-After says how long to wait.",
    "503": "Marking is unavailable. Send it again later.",
}


def describe(base_url: str) -> dict[str, Any]:
    models: list[type[BaseModel]] = [schema.Error]
    models += [model for _, asked, given in _OPERATIONS.values() for model in (asked, given)]
    _, definitions = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )
    errors = {status: {"description": text} | _content(schema.Error) for status, text in _ERRORS.items()}
    paths = {
        f"/{name}": {
            "post": {
                "operationId": name.replace("-", "_"),
                "summary": summary,
                "requestBody": {"required": True} | _content(request),
                "responses": {"200": {"description": "Done."} | _content(reply)} | errors,
            }
        }
        for name, (summary, request, reply) in _OPERATIONS.items()
    }
    credentials = (
        f"An API key from /admin/api; or an RS256 JWT signed with a registered LMS's LTI key, with typ {TOKEN_TYPE}, "
        f"its issuer as iss, the client ID as sub, {base_url} as aud, and a life of {LONGEST_TOKEN_SECONDS} s at most."
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Keymark", "version": version("keymark")},
        "servers": [{"url": base_url}],
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "description": credentials}},
        },
    }


def _content(model: type[BaseModel]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}}}
