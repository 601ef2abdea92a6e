"""Connecting LMSs."""

from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.errors import Refused
from lti_tool.passback import pauses
from lti_tool.rules import connecting, platforms
from lti_tool.tables.platforms import Platform
from lti_tool.views.access import audit, db, public_url, runtime
from lti_tool.views.receipts import done

blueprint = Blueprint("platforms", __name__)


@blueprint.get("/platforms")
def index() -> str:
    known = db.scalars(select(Platform).order_by(Platform.name)).all()
    return render_template("admin/platforms.html", platforms=known, url=public_url())


@blueprint.post("/invitations")
def invite() -> ResponseReturnValue:
    link = f"{public_url()}/lti/register?invite={platforms.invite(db)}"
    audit("Invite a platform")
    return done("The invitation link is created.", url_for(".index"), secret=link)


@blueprint.route("/platforms/new", methods=["GET", "POST"])
@blueprint.route("/platforms/<int:platform_id>", methods=["GET", "POST"])
def edit(platform_id: int | None = None) -> ResponseReturnValue:
    platform = None if platform_id is None else _find(platform_id)
    if request.method == "GET":
        return _page(platform)
    deployments = request.form.get("deployments", "").split()
    details = platforms.Details.read(request.form.to_dict() | {"deployment_ids": deployments})
    if platform:
        platforms.edit(db, platform, details)
    else:
        platform = platforms.add(db, details)
    audit("Edit a platform" if platform_id else "Add a platform", details.summary)
    return done("Saved.", url_for(".edit", platform_id=platform.id))


@blueprint.post("/platforms/<int:platform_id>/test")
def test(platform_id: int) -> str:
    platform = _find(platform_id)
    return _page(platform, checks=connecting.check_connection(runtime, platform))


@blueprint.post("/platforms/<int:platform_id>/switch")
def switch(platform_id: int) -> ResponseReturnValue:
    platform = _find(platform_id)
    platform.enabled = request.form.get("enabled") == "yes"
    state = "on" if platform.enabled else "off"
    audit(f"Switch a platform {state}", platform.name)
    return done(f"{platform.name} is switched {state}.", url_for(".edit", platform_id=platform_id))


@blueprint.post("/platforms/<int:platform_id>/resume")
def resume(platform_id: int) -> ResponseReturnValue:
    platform = _find(platform_id)
    pauses.resume(db, platform)
    audit("End a platform's pause", platform.name)
    return done(f"Scores for {platform.name} are no longer paused.", url_for("admin.deliveries"))


def _find(platform_id: int) -> Platform:
    if platform := db.get(Platform, platform_id):
        return platform
    raise Refused("There is no such platform.", 404)


def _page(platform: Platform | None, **values: Any) -> str:
    if platform and "fields" not in values:
        values["fields"] = {name: getattr(platform, name, "") for name in platforms.Details.model_fields}
        values["fields"]["deployments"] = "\n".join(each.lms_id for each in platform.deployments)
    return render_template("admin/platform.html", platform=platform, url=public_url(), **({"fields": {}} | values))
