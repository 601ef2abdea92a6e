"""The LMS's side of login, access tokens, deep linking and dynamic registration."""

import json
from urllib.parse import urlencode, urlsplit

import jwt
import requests
from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from lti_tool.demo.lms import Lms, current_lms
from lti_tool.demo.messages import CLAIM, DEEP_LINKING_CLAIM, Launch, launch_claims, storage_offer
from lti_tool.demo.records import SCOPES, Json

blueprint = Blueprint("protocol", __name__, url_prefix="/lti")

TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
PLATFORM_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-platform-configuration"
FIXED_AUTH_FIELDS = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
FIXED_TOKEN_FIELDS = {
    "grant_type": "client_credentials",
    "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
}


@blueprint.get("/jwks")
def key_set() -> Json:
    return current_lms().signer.jwks


@blueprint.route("/auth", methods=["GET", "POST"])
def authenticate() -> str:
    lms, asked = current_lms(), request.values
    launch: Launch | None = lms.tickets.redeem("launch", asked.get("lti_message_hint", ""))
    returns = [uri for tool in list(lms.records.tools.values()) for uri in tool.redirect_uris]
    if launch is None and lms.mode == "canvas" and asked.get("redirect_uri") in returns:
        error = {"error": "launch_no_longer_valid", "state": asked.get("state", "")}
        return render_template("post.html", action=asked["redirect_uri"], fields=error)
    if launch is None:
        abort(400, "This launch has been used or has expired. Open the activity again.")
    expected = FIXED_AUTH_FIELDS | {"client_id": launch.tool.client_id, "login_hint": launch.user.id}
    wrong = [name for name, value in expected.items() if asked.get(name) != value]
    if asked.get("redirect_uri") not in launch.tool.redirect_uris:
        wrong.append("redirect_uri")
    if not asked.get("nonce"):
        wrong.append("nonce")
    if wrong:
        abort(400, f"The tool's authentication request has a wrong {', '.join(wrong)}.")
    fields = {"id_token": lms.signer.sign(launch_claims(lms, launch, asked["nonce"])), "state": asked.get("state", "")}
    return render_template("post.html", action=asked["redirect_uri"], fields=fields | storage_offer(lms))


@blueprint.post("/token")
def issue_token() -> ResponseReturnValue:
    lms = current_lms()
    if any(request.form.get(name) != value for name, value in FIXED_TOKEN_FIELDS.items()):
        return _token_reply({"error": "unsupported_grant_type"}, 400)
    assertion = request.form.get("client_assertion", "")
    try:
        tool = lms.records.tools.get(jwt.decode(assertion, options={"verify_signature": False}).get("sub", ""))
        if tool is None or "jti" not in lms.tool_keys.verify(tool, assertion, lms.token_audience):
            return _token_reply({"error": "invalid_client"}, 400)
    except jwt.PyJWTError as error:
        return _token_reply({"error": str(error)}, 400)
    except requests.RequestException:
        if lms.mode == "moodle":  # The only sign Moodle gives that it could not fetch the key set.
            return "<p>Exception - mod_lti\\local\\ltiopenid\\jwks_helper::fix_jwks_alg(): null given</p>", 404
        return _token_reply({"error": "invalid_request", "error_description": "JWK Error"}, 400)

    asked = request.form.get("scope", "").split()
    granted = [scope for scope in asked if scope in tool.scopes]
    if not granted or (lms.mode == "canvas" and granted != asked):  # Moodle drops the others silently.
        return _token_reply({"error": "invalid_scope"}, 400)
    token = lms.tickets.issue("access", (tool, granted))
    lifetime = lms.tickets.LIFETIME
    return _token_reply(
        {"access_token": token, "token_type": "Bearer", "expires_in": lifetime, "scope": " ".join(granted)}, 200
    )


def _token_reply(body: Json, status: int) -> Response:
    mimetype = "text/html" if current_lms().mode == "moodle" else "application/json"
    return Response(json.dumps(body), status, mimetype=mimetype)


@blueprint.post("/deep-link")
def receive_content() -> str:
    lms, ticket = current_lms(), request.args.get("ticket", "")
    launch: Launch | None = lms.tickets.redeem("deep link", ticket)
    if launch is None:
        abort(400, "This selection has been used or has expired. Add the activity again.")
    try:
        claims = lms.tool_keys.verify(launch.tool, request.form.get("JWT", ""), lms.issuer)
    except (jwt.PyJWTError, requests.RequestException) as error:
        abort(400, f"The tool's reply could not be verified: {error}")
    expected = {
        "iss": launch.tool.client_id,
        CLAIM + "message_type": "LtiDeepLinkingResponse",
        CLAIM + "version": "1.3.0",
        CLAIM + "deployment_id": launch.tool.deployment_id,
        DEEP_LINKING_CLAIM + "data": ticket if lms.mode == "canvas" else None,
    }
    if wrong := [name for name, value in expected.items() if claims.get(name) != value]:
        abort(400, f"The tool's reply has a wrong {', '.join(wrong)}.")
    for item in claims.get(DEEP_LINKING_CLAIM + "content_items", []):
        if item.get("type") != "ltiResourceLink":
            abort(400, "Only an ltiResourceLink can be added.")
        if launch.placement == "editor_button":
            item.pop("lineItem", None)
        if lms.mode == "moodle" and item.get("lineItem", {}).get("scoreMaximum", 0) % 1:
            abort(400, "An activity's maximum grade must be a whole number.")
        lms.add_activity(launch.course, launch.tool, item)
    return render_template("added.html", course=launch.course, user=launch.user)


def registration_url(lms: Lms, invitation_url: str) -> str:
    """Where the administrator's browser goes to start dynamic registration."""
    query = {
        "openid_configuration": f"{lms.url}/lti/openid-configuration",
        "registration_token": lms.tickets.issue("registration", True),
    }
    return invitation_url + ("&" if "?" in invitation_url else "?") + urlencode(query)


@blueprint.get("/openid-configuration")
def configuration() -> Json:
    lms = current_lms()
    placements = ["ContentArea"] if lms.mode == "moodle" else ["assignment_selection", "editor_button"]
    messages = [{"type": "LtiResourceLinkRequest"}, {"type": "LtiDeepLinkingRequest", "placements": placements}]
    return {
        "issuer": lms.issuer,
        "authorization_endpoint": lms.auth_url,
        "token_endpoint": lms.token_url,
        "jwks_uri": lms.jwks_url,
        "registration_endpoint": f"{lms.url}/lti/register",
        "scopes_supported": ["openid", *SCOPES],
        "response_types_supported": ["id_token"],
        "id_token_signing_alg_values_supported": ["RS256"],
        "token_endpoint_auth_methods_supported": ["private_key_jwt"],
        "claims_supported": ["sub", "iss", "name", "given_name", "family_name", "email"],
        PLATFORM_CONFIGURATION: {"product_family_code": lms.mode, "version": "demo", "messages_supported": messages},
    }


@blueprint.post("/register")
def register() -> ResponseReturnValue:
    lms = current_lms()
    bearer = request.authorization.token if request.authorization else None
    if not lms.tickets.redeem("registration", bearer or ""):
        return "token_already_used", 401
    asked = request.get_json()
    try:
        settings = asked[TOOL_CONFIGURATION]
        launch_url = settings["target_link_uri"]
        if settings["domain"] != urlsplit(launch_url).netloc:
            return "domain_targetlinkuri_mismatch", 400
        pickers = [each for each in settings.get("messages", []) if each["type"] == "LtiDeepLinkingRequest"]
        tool = lms.add_tool(
            launch_url,
            name=asked["client_name"],
            login_url=asked["initiate_login_uri"],
            launch_url=launch_url,
            deep_link_url=pickers[0].get("target_link_uri", launch_url) if pickers else launch_url,
            redirect_uris=asked["redirect_uris"],
            jwks_url=asked["jwks_uri"],
            scopes=[scope for scope in asked["scope"].split() if scope in SCOPES],
            custom=settings.get("custom_parameters", {}),
            shares_names="name" in settings.get("claims", []),
        )
    except (KeyError, TypeError, ValueError):
        return "invalid_registration", 400
    if lms.mode == "canvas":  # With the Apps page it makes the deployment itself, and names it here.
        return asked | {"client_id": tool.client_id, "deployment_id": tool.deployment_id}
    if lms.mode == "blackboard":  # Each school deploys the tool afterwards.
        return asked | {"client_id": tool.client_id}
    return asked | {"client_id": tool.client_id, TOOL_CONFIGURATION: settings | {"deployment_id": tool.deployment_id}}
