"""Keymark's signing keys."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.i18n import gettext
from lti_tool.lti.keys import public_jwk
from lti_tool.views.access import audit, db, runtime
from lti_tool.views.receipts import done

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
    return done(
        gettext("The key is replaced.") if at_once else gettext("The next key is published."), url_for(".index")
    )
