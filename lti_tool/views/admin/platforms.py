"""Connecting LMSs."""

from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.errors import Refused
from lti_tool.i18n import N_, gettext
from lti_tool.launch import platforms, registration
from lti_tool.passback import pauses
from lti_tool.tables.platforms import Platform
from lti_tool.views.access import audit, db, public_url, runtime
from lti_tool.views.receipts import done

blueprint = Blueprint("platforms", __name__)

LABELS = {
    "name": N_("Name"),
    "issuer": N_("Issuer"),
    "client_id": N_("Client ID"),
    "deployment_ids": N_("Deployment IDs"),
    "auth_url": N_("Authentication request URL"),
    "token_url": N_("Access token URL"),
    "jwks_url": N_("Public key set URL"),
    "token_audience": N_("Token audience"),
}


@blueprint.get("/platforms")
def index() -> str:
    known = db.scalars(select(Platform).order_by(Platform.name)).all()
    invitations = platforms.open_invitations(db)
    return render_template("admin/platforms.html", platforms=known, url=public_url(), invitations=invitations)


@blueprint.post("/invitations")
def invite() -> ResponseReturnValue:
    link = f"{public_url()}/lti/register?invite={platforms.invite(db)}"
    audit("Invite a platform")
    return done(gettext("The invitation link is created."), url_for(".index"), secret=link)


@blueprint.post("/invitations/<int:invitation_id>/withdraw")
def withdraw(invitation_id: int) -> ResponseReturnValue:
    platforms.withdraw_invitation(db, invitation_id)
    audit("Withdraw an invitation")
    return done(gettext("The invitation is withdrawn."), url_for(".index"))


@blueprint.route("/platforms/new", methods=["GET", "POST"])
@blueprint.route("/platforms/<int:platform_id>", methods=["GET", "POST"])
def edit(platform_id: int | None = None) -> ResponseReturnValue:
    platform = None if platform_id is None else _find(platform_id)
    if request.method == "GET":
        return _page(platform)
    details = _typed()
    if platform:
        platforms.edit(db, platform, details)
    else:
        platform = platforms.add(db, details)
    audit("Edit a platform" if platform_id else "Add a platform", details.summary)
    return done(gettext("Saved."), url_for(".edit", platform_id=platform.id))


@blueprint.post("/platforms/new/test")
@blueprint.post("/platforms/<int:platform_id>/test")
def test(platform_id: int | None = None) -> str:
    """Of what is in the form, which stays there unsaved."""
    platform = None if platform_id is None else _find(platform_id)
    checks = registration.check_connection(runtime, _typed().platform())
    typed = {name: " ".join(request.form.get(name, "").split()) for name in _fields(platform)}
    unsaved = platform is None or typed != {name: " ".join(text.split()) for name, text in _fields(platform).items()}
    return _page(platform, fields=request.form, checks=checks, unsaved=unsaved)


@blueprint.post("/platforms/<int:platform_id>/switch")
def switch(platform_id: int) -> ResponseReturnValue:
    platform = _find(platform_id)
    platform.enabled = request.form.get("enabled") == "yes"
    state = "on" if platform.enabled else "off"
    audit(f"Switch a platform {state}", platform.name)
    return done(
        (
            gettext("%(name)s is switched on.", name=platform.name)
            if platform.enabled
            else gettext("%(name)s is switched off.", name=platform.name)
        ),
        url_for(".edit", platform_id=platform_id),
    )


@blueprint.post("/platforms/<int:platform_id>/resume")
def resume(platform_id: int) -> ResponseReturnValue:
    platform = _find(platform_id)
    pauses.resume(db, platform)
    audit("End a platform's pause", platform.name)
    return done(gettext("Scores for %(name)s are no longer paused.", name=platform.name), url_for("admin.deliveries"))


def _find(platform_id: int) -> Platform:
    if platform := db.get(Platform, platform_id):
        return platform
    raise Refused(gettext("There is no such platform."), 404)


def _typed() -> platforms.Details:
    deployments = [request.form.get("deployments", "")]
    return platforms.Details.read(request.form.to_dict() | {"deployment_ids": deployments}, _labels())


def _labels() -> dict[str, str]:
    return {name: gettext(label) for name, label in LABELS.items()}


def _fields(platform: Platform | None) -> dict[str, str]:
    if platform is None:
        return {}
    fields = {name: getattr(platform, name) for name in LABELS if name != "deployment_ids"}
    return fields | {"deployments": "\n".join(each.lms_id for each in platform.deployments)}


def _page(platform: Platform | None, **values: Any) -> str:
    values.setdefault("fields", _fields(platform))
    return render_template("admin/platform.html", platform=platform, labels=_labels(), **values)
