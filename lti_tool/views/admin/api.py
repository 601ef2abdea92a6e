"""The API's keys and log, and the Moodle plugins that call it."""

from pathlib import Path

from flask import Blueprint, Response, abort, current_app, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lti_tool.api import callers, moodle
from lti_tool.i18n import gettext
from lti_tool.tables.api import ApiCall, ApiKey
from lti_tool.tables.search import matches
from lti_tool.views.access import audit, db
from lti_tool.views.deliveries import newest
from lti_tool.views.receipts import done

blueprint = Blueprint("api", __name__)


@blueprint.get("/api")
def index() -> str:
    keys = db.scalars(select(ApiKey).order_by(ApiKey.id.desc())).all()
    return render_template("admin/api.html", keys=keys, plugins=moodle.PLUGINS)


@blueprint.post("/api")
def create() -> ResponseReturnValue:
    token = callers.create_key(db, request.form.get("name", ""))
    audit("Create an API key", request.form["name"])
    return done(gettext("The key is created."), url_for(".index"), secret=token)


@blueprint.post("/api/keys/<int:key_id>/revoke")
def revoke(key_id: int) -> ResponseReturnValue:
    audit("Revoke an API key", callers.revoke_key(db, key_id).name)
    return done(gettext("The key is revoked."), url_for(".index"))


@blueprint.post("/api/keys/<int:key_id>/reinstate")
def reinstate(key_id: int) -> ResponseReturnValue:
    audit("Reinstate an API key", callers.reinstate_key(db, key_id).name)
    return done(gettext("The key works again."), url_for(".index"))


@blueprint.get("/api/calls")
def calls() -> str:
    asked = {name: request.args[name] for name in ("q", "failed") if request.args.get(name)}
    words = matches(asked.get("q", ""), ApiCall.caller_name.expression, ApiCall.detail.expression)
    found, more = newest(ApiCall, words, ApiCall.status >= (400 if "failed" in asked else 0))
    return render_template("admin/api_calls.html", calls=found, more=more, asked=asked)


@blueprint.get("/moodle/<plugin>.zip")
def download(plugin: str) -> Response:
    if plugin not in moodle.PLUGINS:
        abort(404)
    styles = Path(current_app.static_folder or "") / "feedback.css"
    return send_file(moodle.archive(plugin, styles), as_attachment=True, download_name=f"{plugin}.zip")
