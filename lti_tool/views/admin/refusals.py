"""Refused launches."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.errors import Refused
from lti_tool.lti.refusals import CAUSES
from lti_tool.passback.log import PAGE_SIZE, matches
from lti_tool.rules import platforms
from lti_tool.tables.platforms import Refusal
from lti_tool.views.access import db
from lti_tool.views.deliveries import row_id

blueprint = Blueprint("refusals", __name__)


@blueprint.get("/refusals")
def index() -> str:
    search = request.args.get("q", "")
    query = select(Refusal).where(matches(search, Refusal.person.expression, Refusal.detail.expression))
    if before := request.args.get("before", type=row_id):
        query = query.where(Refusal.id < before)
    found = db.scalars(query.order_by(Refusal.id.desc()).limit(PAGE_SIZE + 1)).all()
    more = len(found) > PAGE_SIZE
    return render_template("admin/refusals.html", refusals=found[:PAGE_SIZE], more=more, search=search, causes=CAUSES)


@blueprint.post("/refusals/<int:refusal_id>/allow")
def allow_deployment(refusal_id: int) -> ResponseReturnValue:
    refusal = db.get(Refusal, refusal_id)
    if refusal is None or refusal.cause != "deployment" or refusal.platform is None:
        raise Refused("That launch was not refused for its deployment.", 404)
    platforms.allow_deployment(db, refusal.platform, refusal.deployment)
    db.commit()
    return redirect(url_for("admin.platforms.edit", platform_id=refusal.platform_id, saved=1), 303)
