"""The addresses that an LMS calls."""

from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Response, g, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool import i18n
from lti_tool.launch import launches, logins, registration
from lti_tool.lti import dynamic_registration, validation
from lti_tool.lti.refusals import LaunchRefused
from lti_tool.tables.platforms import Login
from lti_tool.views import binding, cookies, locales
from lti_tool.views.access import db, public_url, runtime

blueprint = Blueprint("lti", __name__, url_prefix="/lti")

COOKIE_GRACE_SECONDS = 24 * 3600
"""A launch's cookie outlives it, so that an answer typed overnight can still be saved as a draft."""


@blueprint.errorhandler(LaunchRefused)
def refuse(refusal: LaunchRefused) -> ResponseReturnValue:
    db.rollback()
    logins.record(db, refusal)
    db.commit()
    return _explain(refusal), refusal.status


@blueprint.before_request
def refuse_old_versions() -> None:
    if "oauth_consumer_key" in request.form and "id_token" not in request.form:
        raise LaunchRefused("old_version", f"lti_version is {request.form.get('lti_version', 'not given')}")


def _explain(refusal: LaunchRefused) -> str:
    return render_template("message.html", title=refusal.what, message=refusal.advice)


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> Response:
    begun = logins.begin(db, request.values, f"{public_url()}/lti/launch")
    db.commit()
    # In a frame, a script must first find somewhere to keep the proof. Afterwards is too late for a new window,
    # since Moodle's message hint works once.
    maybe_framed = request.headers.get("Sec-Fetch-Dest") != "document" and "text/html" in request.headers.get(
        "Accept", ""
    )
    page = _storage_page("lti/login.html", begun.login, begun=begun) if maybe_framed else redirect(begun.next_url)
    response = make_response(page)
    cookies.write(
        response, _proof_name(begun.login), begun.proof, "/lti", logins.LOGIN_LIFE.total_seconds(), script=True
    )
    return response


@blueprint.route("/launch", methods=["GET", "POST"])
def launch() -> ResponseReturnValue:
    if "error" in request.values:
        said = f"{request.values['error']} {request.values.get('error_description', '')}"
        expired = request.values["error"] == "launch_no_longer_valid"  # Canvas's word.
        raise LaunchRefused("state" if expired else "message", f"The LMS refused the login: {said}")
    if not request.form.get("id_token") or not request.form.get("state"):
        raise LaunchRefused("incomplete", "The launch has no id_token or no state")
    if named := validation.locale_named(request.form["id_token"]):
        locales.follow(i18n.negotiate(named))
    login = logins.find(db, request.form["state"])
    cookie = proof = cookies.read(_proof_name(login))
    if not cookie and login.storage_target:
        if "proof" not in request.form:
            return _storage_page("lti/launch.html", login)
        # Whoever began a login knows its proof, so it counts only from our own page, which read it from the LMS.
        proof = request.form["proof"] if request.origin == public_url() else ""
    logins.use(db, login, proof)
    claims = validation.validate(login, request.form["id_token"], runtime.key_sets)

    hours = runtime.settings.launch_hours
    stored = None if cookie else launches.StoredProof(proof, _storage(login))
    opened = launches.open_launch(db, login.platform, claims, hours, stored, i18n.current.get())
    if opened is None:
        cause = "not_enrolled" if claims.administers_lms else "no_role"
        refusal = LaunchRefused(cause, f"Roles: {', '.join(claims.roles) or 'none'}", login.platform)
        refusal.person, refusal.person_lms_id = claims.full_name or claims.sub, claims.sub
        logins.record(db, refusal)
        db.commit()
        return _explain(refusal)  # The launch itself is valid, and LTI requires that it be accepted.
    db.commit()
    g.token = opened.token
    response = make_response(redirect(_first_page(opened), 303))
    if cookie:
        cookies.write(response, _proof_name(login), "", "/lti", 0)
        cookies.write(
            response, binding.COOKIE, opened.secret, f"/s/{opened.token}", hours * 3600 + COOKIE_GRACE_SECONDS
        )
    return response


def _first_page(opened: launches.OpenedLaunch) -> str:
    if opened.launch.deep_linking:
        return url_for("deep_linking.choose")
    if opened.launch.role != "staff":
        return url_for("student.quiz")
    if opened.launch.link and opened.launch.link.quiz_id is None:
        return url_for("deep_linking.empty")
    return url_for("teacher.student", person_id=opened.reviewed.id) if opened.reviewed else url_for("teacher.home")


def _proof_name(login: Login) -> str:
    """One for each login, so that two frames launching together do not overwrite each other's."""
    return f"keymark_{login.state}"


def _storage(login: Login) -> dict[str, str]:
    address = urlsplit(login.platform.auth_url)
    return {
        "key": _proof_name(login),
        "target": login.storage_target,
        "origin": f"{address.scheme}://{address.netloc}",
    }


def _storage_page(template: str, login: Login, **values: Any) -> str:
    return render_template(template, storage=_storage(login), **values)


@blueprint.get("/jwks")
def key_set() -> dict[str, Any]:
    return runtime.keyring.key_set(db)


@blueprint.get("/canvas.json")
def canvas_key() -> dict[str, Any]:
    return dynamic_registration.canvas_key(public_url())


@blueprint.get("/register")
def register() -> str:
    invitation, url, token = (
        request.args.get(name, "") for name in ("invite", "openid_configuration", "registration_token")
    )
    return render_template(
        "lti/registered.html", platform=registration.register(runtime, public_url(), invitation, url, token)
    )
