"""Dynamic registration from an invitation, and the connection test."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy import update

from lti_tool.database import execute_rowcount
from lti_tool.errors import Refused
from lti_tool.i18n import gettext, translate
from lti_tool.launch import platforms
from lti_tool.lti import dynamic_registration, names
from lti_tool.lti.http import LmsError
from lti_tool.passback import causes
from lti_tool.runtime import Runtime
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.base import digest, now
from lti_tool.tables.platforms import Invitation, Platform


def register(runtime: Runtime, public_url: str, invitation: str, configuration_url: str, token: str) -> Platform:
    """Nothing is fetched without a good invitation. One that fails leaves it unused, so that it can be tried again."""
    if not _mark(runtime, invitation, used=True):
        raise Refused(
            gettext(
                "This invitation is missing, used or expired. "
                "Ask Keymark's administrator for a new link, from Platforms in /admin."
            ),
            403,
        )
    try:
        return _register(runtime, public_url, configuration_url, token)
    except Exception:
        _mark(runtime, invitation, used=False)
        raise


def _mark(runtime: Runtime, invitation: str, used: bool) -> int:
    valid = Invitation.token_digest == digest(invitation), Invitation.expires_at > now(), Invitation.used != used
    with runtime.transaction() as db:
        return execute_rowcount(db, update(Invitation).where(*valid).values(used=used))


def _register(runtime: Runtime, public_url: str, url: str, token: str) -> Platform:
    if not url:
        raise Refused(gettext("Do not open this link yourself: paste it into your LMS as the tool's registration URL."))
    _check(url)
    found = dynamic_registration.read_configuration(runtime.http, url, token)
    _check(found.registration_endpoint)
    details = platforms.Details.read(
        {
            "name": urlsplit(url).netloc,
            "issuer": found.issuer,
            "client_id": "not yet known",
            "auth_url": found.authorization_endpoint,
            "token_url": found.token_endpoint,
            "jwks_url": found.jwks_uri,
            "token_audience": "" if found.canvas else found.authorization_server,
        }
    )
    made = dynamic_registration.register(runtime.http, found, token, public_url)
    with runtime.transaction() as db:
        if platforms.find(db, details.issuer, made.client_id):
            raise Refused(
                gettext("An LMS with this issuer and client ID is already registered, and was left as it is."), 409
            )
        details = details.model_copy(update={"client_id": made.client_id, "deployment_ids": made.deployment_ids})
        platform = platforms.add(db, details)
        db.add(AuditEntry(role="invited LMS", action="Add a platform", detail=details.summary))
        platform.family = found.product.product_family_code
        db.refresh(platform, ["deployments"])
        return platform


def _check(url: str) -> None:
    try:
        platforms.check_address(url)
    except ValueError as error:
        raise Refused(gettext("The LMS's address %(error)s.", error=error)) from error


@dataclass(frozen=True)
class Check:
    passed: bool
    finding: str
    remedy: str = ""
    reply: str = ""


def check_connection(runtime: Runtime, platform: Platform) -> list[Check]:
    """Make the calls that a launch and a delivery depend on."""
    checks = [_check_keys(runtime, platform), *_check_token(runtime, platform)]
    if not platform.deployments:
        remedy = gettext("Add its deployment ID below, or launch once and allow the deployment under Refused launches.")
        checks.append(Check(False, gettext("No deployment is known, so every launch will be refused."), remedy))
    return checks


def _check_keys(runtime: Runtime, platform: Platform) -> Check:
    remedy = gettext("Check the key set URL, and that this server can reach it.")
    try:
        keys = runtime.key_sets.fetch(platform)
    except LmsError as error:
        return Check(False, gettext("The LMS's public keys could not be read."), remedy, str(error))
    return (
        Check(True, gettext("Read the LMS's public keys."))
        if keys
        else Check(False, gettext("The key set has no RSA key."), remedy)
    )


def _check_token(runtime: Runtime, platform: Platform) -> list[Check]:
    deployment = platform.deployments[0].lms_id if platform.deployments else ""
    checks: list[Check] = []
    # One scope at a time: asked for several, Moodle drops those it will not grant and Canvas refuses them all.
    for scope, purpose in names.SCOPES.items():
        try:
            token = runtime.services.request_token(platform, (scope,), deployment)
        except LmsError as error:
            cause = causes.of(error)
            if cause != "scope":
                return [
                    *checks,
                    Check(False, gettext(causes.CAUSES[cause].what), gettext(causes.CAUSES[cause].remedy), str(error)),
                ]
            granted = False
        else:
            granted = token.scope is None or scope in token.scope.split()
        if granted:
            checks.append(Check(True, gettext("Got an access token to %(purpose)s.", purpose=gettext(purpose))))
        else:
            remedy = translate(causes.CAUSES["scope"].remedy)
            checks.append(Check(False, gettext("Keymark may not %(purpose)s.", purpose=gettext(purpose)), remedy))
    return checks
