"""Connecting LMSs."""

from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.errors import Refused
from lti_tool.rules import connecting, platforms
from lti_tool.tables.platforms import Platform
from lti_tool.views.access import audit, db, public_url, runtime

blueprint = Blueprint("platforms", __name__)


@blueprint.get("/platforms")
def index(invitation: str = "") -> str:
    known = db.scalars(select(Platform).order_by(Platform.name)).all()
    return render_template("admin/platforms.html", platforms=known, url=public_url(), invitation=invitation)


@blueprint.post("/invitations")
def invite() -> str:
    token = platforms.invite(db)
    audit("Invite a platform")
    db.commit()
    return index(f"{public_url()}/lti/register?invite={token}")


@blueprint.route("/platforms/new", methods=["GET", "POST"])
@blueprint.route("/platforms/<int:platform_id>", methods=["GET", "POST"])
def edit(platform_id: int | None = None) -> ResponseReturnValue:
    platform = None if platform_id is None else _find(platform_id)
    if request.method == "GET":
        return _page(platform)
    try:
        deployments = request.form.get("deployments", "").split()
        details = platforms.Details.read(request.form.to_dict() | {"deployment_ids": deployments})
        if platform:
            platforms.edit(db, platform, details)
        else:
            platform = platforms.add(db, details)
    except Refused as refusal:
        return _page(platform, fields=request.form, error=refusal), refusal.status
    audit("Edit a platform" if platform_id else "Add a platform", details.summary)
    db.commit()
    return redirect(url_for(".edit", platform_id=platform.id, saved=1), 303)


@blueprint.post("/platforms/<int:platform_id>/test")
def test(platform_id: int) -> str:
    platform = _find(platform_id)
    return _page(platform, checks=connecting.check_connection(runtime, platform))


@blueprint.post("/platforms/<int:platform_id>/switch")
def switch(platform_id: int) -> ResponseReturnValue:
    platform = _find(platform_id)
    platform.enabled = request.form.get("enabled") == "yes"
    audit(f"Switch a platform {'on' if platform.enabled else 'off'}", platform.name)
    db.commit()
    return redirect(url_for(".edit", platform_id=platform_id), 303)


def _find(platform_id: int) -> Platform:
    if platform := db.get(Platform, platform_id):
        return platform
    raise Refused("There is no such platform.", 404)


def _page(platform: Platform | None, **values: Any) -> str:
    if platform and "fields" not in values:
        values["fields"] = {name: getattr(platform, name, "") for name in platforms.Details.model_fields}
        values["fields"]["deployments"] = "\n".join(each.lms_id for each in platform.deployments)
    return render_template("admin/platform.html", platform=platform, url=public_url(), **({"fields": {}} | values))
