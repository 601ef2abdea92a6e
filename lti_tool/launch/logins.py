"""The first half of a launch: one-time state and nonce, tied to a registration and to a browser."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from lti_tool.database import execute_rowcount
from lti_tool.lti.refusals import LaunchRefused
from lti_tool.tables.base import digest, now
from lti_tool.tables.platforms import Login, Platform, Refusal

LOGIN_LIFE = timedelta(minutes=10)


@dataclass(frozen=True)
class PendingLogin:
    login: Login
    proof: str
    """To be left in the browser, which must show it at the launch."""
    next_url: str


def begin(db: Session, parameters: Mapping[str, str], launch_url: str) -> PendingLogin:
    if not parameters.get("iss") or not parameters.get("login_hint"):
        raise LaunchRefused("incomplete", "The login has no iss or no login_hint")
    platform, proof = _platform(db, parameters), secrets.token_urlsafe(24)
    login = Login(
        state=secrets.token_hex(16),
        nonce=secrets.token_hex(16),
        proof_digest=digest(proof),
        storage_target=parameters.get("lti_storage_target", "")[:255],
        platform=platform,
        expires_at=now() + LOGIN_LIFE,
    )
    db.add(login)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": login.state,
        "nonce": login.nonce,
    } | {name: parameters[name] for name in ("login_hint", "lti_message_hint") if name in parameters}
    address = urlsplit(platform.auth_url)
    return PendingLogin(
        login, proof, address._replace(query=urlencode([*parse_qsl(address.query), *query.items()])).geturl()
    )


def _platform(db: Session, parameters: Mapping[str, str]) -> Platform:
    """The client and deployment ids are optional here, but the registration must not be a guess."""
    issuer, client_id = parameters["iss"], parameters.get("client_id")
    query = select(Platform).filter_by(issuer=issuer)
    found = list(db.scalars(query.filter_by(client_id=client_id) if client_id else query))
    if len(found) > 1:
        deployment = parameters.get("lti_deployment_id") or parameters.get("deployment_id")
        found = [platform for platform in found if any(known.lms_id == deployment for known in platform.deployments)]
    if len(found) != 1:
        raise LaunchRefused("unknown_platform", f"Issuer {issuer}, client ID {client_id or 'not given'}")
    return _enabled(found[0])


def _enabled(platform: Platform) -> Platform:
    if not platform.enabled:
        raise LaunchRefused("disabled", platform=platform)
    return platform


def find(db: Session, state: str) -> Login:
    login = db.scalar(select(Login).where(Login.state == state, Login.expires_at > now()))
    if login is None:
        raise LaunchRefused("state")
    _enabled(login.platform)
    return login


def use(db: Session, login: Login, proof: str) -> None:
    """Use the login up, and commit: of two launches at once, only one gets past this."""
    if not secrets.compare_digest(digest(proof), login.proof_digest):
        raise LaunchRefused("browser", platform=login.platform)
    if not execute_rowcount(db, delete(Login).filter_by(id=login.id, state=login.state)):
        raise LaunchRefused("state", platform=login.platform)
    db.commit()


def record(db: Session, refusal: LaunchRefused) -> None:
    db.add(
        Refusal(
            platform_id=refusal.platform_id,
            cause=refusal.cause,
            detail=refusal.detail[:600],
            person=refusal.person,
            person_lms_id=refusal.person_lms_id,
            deployment=refusal.deployment,
        )
    )
