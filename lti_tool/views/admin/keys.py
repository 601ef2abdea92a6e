"""Keymark's signing keys."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.lti.keys import public_jwk
from lti_tool.views.access import audit, db, runtime

blueprint = Blueprint("keys", __name__)


@blueprint.get("/keys")
def index() -> str:
    keyring = runtime.keyring
    return render_template("admin/keys.html", keys=keyring.published(db), current=keyring.current(db), jwk=public_jwk)


@blueprint.post("/keys")
def rotate() -> ResponseReturnValue:
    at_once = request.form.get("when") == "now"
    runtime.keyring.rotate(db, at_once)
    audit("Replace the signing key" if at_once else "Rotate the signing key")
    db.commit()
    return redirect(url_for(".index"), 303)
