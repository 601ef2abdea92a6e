"""Requests for another course's questions, and whether a platform's course history is enough."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.authoring import copies
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.tables.platforms import Platform
from lti_tool.views.access import audit, db
from lti_tool.views.receipts import done

blueprint = Blueprint("copies", __name__)


@blueprint.get("/copies")
def index() -> str:
    platforms = db.scalars(select(Platform).order_by(Platform.name)).all()
    return render_template("admin/copies.html", requests=copies.requests_to(db, None), platforms=platforms)


@blueprint.post("/copies/<int:request_id>")
def decide(request_id: int) -> ResponseReturnValue:
    approve = request.form.get("decision") == "approve"
    audit("Approve a copy" if approve else "Decline a copy", copies.decide(db, None, request_id, approve))
    return done(gettext("Shared a copy.") if approve else gettext("Declined the request."), url_for(".index"))


@blueprint.post("/copies/platforms/<int:platform_id>")
def trust(platform_id: int) -> ResponseReturnValue:
    platform = db.get(Platform, platform_id)
    if platform is None:
        raise Refused(gettext("There is no such platform."), 404)
    platform.trusts_course_history = trusted = request.form.get("trusted") == "yes"
    audit("Trust course history" if trusted else "Stop trusting course history", platform.name)
    return done(
        (
            gettext("Course history from %(name)s is now trusted.", name=platform.name)
            if trusted
            else gettext("Course history from %(name)s is not trusted.", name=platform.name)
        ),
        url_for(".index"),
    )
