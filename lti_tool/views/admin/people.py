"""Exporting and erasing one person's data."""

import json
from datetime import datetime

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool import database
from lti_tool.admin import privacy
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.tables.courses import Person
from lti_tool.views.access import audit, db, runtime
from lti_tool.views.receipts import done

blueprint = Blueprint("people", __name__)


@blueprint.get("/refusals/<int:refusal_id>/person")
def refused(refusal_id: int) -> ResponseReturnValue:
    person = _find(refusal_id=refusal_id)
    if person.id:
        return redirect(url_for("admin.student", person_id=person.id))
    return render_template("admin/refused_person.html", person=person, whose={"refusal_id": refusal_id})


@blueprint.post("/students/<int:person_id>/export")
@blueprint.post("/refusals/<int:refusal_id>/person/export")
def export(**whose: int) -> Response:
    person = _find(**whose)
    body = json.dumps(privacy.export(db, person), indent=2, ensure_ascii=False, default=datetime.isoformat)
    audit("Export a person's data", person_id=person.id)
    db.commit()
    headers = {"Content-Disposition": f'attachment; filename="keymark-person-{person.id or "refused"}.json"'}
    return Response(body, mimetype="application/json", headers=headers)


@blueprint.post("/students/<int:person_id>/erase")
@blueprint.post("/refusals/<int:refusal_id>/person/erase")
def erase(**whose: int) -> ResponseReturnValue:
    person = _find(**whose)
    if request.form.get("lms_id", "").strip() != person.lms_id.strip():
        raise Refused(gettext("That is not this person's LMS user ID, so nothing was erased."))
    audit("Erase a person", f"Person {person.id or 'with refused launches only'}, on {person.platform.name}")
    privacy.erase(db, person)
    reply = done(gettext("That person's data is erased."), url_for("admin.students"))
    database.scrub(runtime.engine)
    return reply


def _find(person_id: int = 0, refusal_id: int = 0) -> Person:
    if person := privacy.refused_person(db, refusal_id) if refusal_id else db.get(Person, person_id):
        return person
    raise Refused(gettext("There is no such person."), 404)
