"""/admin. Every page registered on `blueprint`, or on one nested in it, needs the administrator's sign-in."""

import secrets

from flask import Blueprint, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from lti_tool.admin import accounts
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.tables.base import digest
from lti_tool.views import deliveries
from lti_tool.views.access import audit, db
from lti_tool.views.admin import api, copies, keys, people, platforms, refusals, trail

_OPEN = ("admin.login", "admin.slash")

blueprint = Blueprint("admin", __name__)
deliveries.add_pages(blueprint, "/admin", "admin/base.html", course_id=lambda: None)
for area in (platforms, copies, refusals, keys, api, people, trail):
    blueprint.register_blueprint(area.blueprint, url_prefix="/admin")


@blueprint.before_request
def authorise() -> ResponseReturnValue | None:
    if request.endpoint not in _OPEN and not accounts.is_signed_in(db, session.get("token", "")):
        return redirect(url_for("admin.login"), 303)
    if request.method == "POST" and digest(request.form.get("csrf", "")) != digest(csrf_token()):
        raise Refused(gettext("That form has expired. Reload the page and try again."), 403)
    if request.endpoint not in _OPEN:
        g.admin_token = session["token"]
    return None


@blueprint.app_template_global()
def csrf_token() -> str:
    return session.setdefault("csrf", secrets.token_urlsafe(24))


@blueprint.get("/admin/")
def slash() -> ResponseReturnValue:
    return redirect(url_for(".deliveries"))


@blueprint.route("/admin/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("admin/login.html", ready=accounts.account(db) is not None)
    try:
        token = accounts.sign_in(db, request.form.get("password", ""))
    except Refused as refusal:
        return render_template("admin/login.html", ready=True, error=refusal), refusal.status
    audit("Sign in")
    db.commit()
    session.clear()
    session["token"] = token
    return redirect(url_for(".deliveries"), 303)


@blueprint.post("/admin/logout")
def logout() -> ResponseReturnValue:
    accounts.sign_out(db, session["token"])
    db.commit()
    session.clear()
    return redirect(url_for(".login"), 303)
