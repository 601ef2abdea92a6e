"""Exporting and erasing one person's data."""

import json
from datetime import datetime

from flask import Blueprint, Response, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool import database
from lti_tool.errors import Refused
from lti_tool.rules import privacy
from lti_tool.tables.courses import Person
from lti_tool.views.access import audit, db, runtime
from lti_tool.views.receipts import done

blueprint = Blueprint("people", __name__)


@blueprint.post("/students/<int:person_id>/export")
def export(person_id: int) -> Response:
    body = json.dumps(privacy.export(db, _find(person_id)), indent=2, ensure_ascii=False, default=datetime.isoformat)
    audit("Export a person's data", person_id=person_id)
    db.commit()
    headers = {"Content-Disposition": f'attachment; filename="keymark-person-{person_id}.json"'}
    return Response(body, mimetype="application/json", headers=headers)


@blueprint.post("/students/<int:person_id>/erase")
def erase(person_id: int) -> ResponseReturnValue:
    person = _find(person_id)
    if request.form.get("lms_id", "").strip() != person.lms_id.strip():
        raise Refused("That is not this person's LMS user ID, so nothing was erased.")
    audit("Erase a person", f"Person {person_id}, on {person.platform.name}")
    privacy.erase(db, person)
    reply = done("That person's data is erased.", url_for("admin.students"))
    database.scrub(runtime.engine)
    return reply


def _find(person_id: int) -> Person:
    if person := db.get(Person, person_id):
        return person
    raise Refused("There is no such person.", 404)
