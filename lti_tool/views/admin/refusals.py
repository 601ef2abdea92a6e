"""Refused launches."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.launch import platforms
from lti_tool.lti.refusals import CAUSES
from lti_tool.tables.platforms import Refusal
from lti_tool.tables.search import matches
from lti_tool.views.access import audit, db
from lti_tool.views.deliveries import newest
from lti_tool.views.receipts import done

blueprint = Blueprint("refusals", __name__)


@blueprint.get("/refusals")
def index() -> str:
    search = request.args.get("q", "")
    columns = Refusal.person.expression, Refusal.person_lms_id.expression, Refusal.detail.expression
    refusals, more = newest(Refusal, matches(search, *columns))
    return render_template("admin/refusals.html", refusals=refusals, more=more, search=search, causes=CAUSES)


@blueprint.post("/refusals/<int:refusal_id>/allow")
def allow_deployment(refusal_id: int) -> ResponseReturnValue:
    refusal = db.get(Refusal, refusal_id)
    if refusal is None or refusal.cause != "deployment" or refusal.platform is None:
        raise Refused(gettext("That launch was not refused for its deployment."), 404)
    platforms.allow_deployment(db, refusal.platform, refusal.deployment)
    audit("Allow a deployment", f"{refusal.deployment}, on {refusal.platform.name}")
    return done(gettext("The deployment is allowed."), url_for("admin.platforms.edit", platform_id=refusal.platform_id))
