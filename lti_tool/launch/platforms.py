"""Registering an LMS. A registration is never replaced by another."""

import ipaddress
import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, field_validator
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

import grader
from lti_tool.database import execute_rowcount, get_or_create
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.lti.claims import Id
from lti_tool.tables.base import digest, now
from lti_tool.tables.platforms import Deployment, Invitation, Platform

INVITATION_LIFE = timedelta(days=7)
_ADDRESSES = ("auth_url", "token_url", "jwks_url")


def check_address(url: str) -> str:
    """Over plain HTTP, anyone on the path could swap the LMS's keys and launch as a teacher."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or not url.isprintable() or " " in url:
        raise ValueError("must be a full web address, starting with https://")
    if parts.scheme == "http" and not _is_loopback(parts.hostname):
        raise ValueError("must start with https://, unless the LMS is on this machine")
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


Address = Annotated[str, AfterValidator(check_address)]


class Details(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, str_max_length=2000)

    name: str = ""
    issuer: Id
    client_id: Id
    deployment_ids: list[Id] = []
    auth_url: Address
    token_url: Address
    jwks_url: Address
    token_audience: str = ""

    @field_validator("deployment_ids", mode="before")
    @classmethod
    def _split(cls, given: Sequence[str]) -> list[str]:
        return re.findall(r"[^\s,;]+", " ".join(given))

    def platform(self) -> Platform:
        """Not stored."""
        deployments = [Deployment(lms_id=each) for each in dict.fromkeys(self.deployment_ids)]
        return Platform(**self.model_dump(exclude={"deployment_ids"}), deployments=deployments)

    @property
    def summary(self) -> str:
        """For the audit trail: whose launches are now trusted."""
        deployments = ", ".join(self.deployment_ids) or "none"
        return f"{self.issuer}, client {self.client_id}, deployments {deployments}, keys at {self.jwks_url}"

    @classmethod
    def read(cls, fields: Mapping[str, Any], labels: Mapping[str, str] | None = None) -> Self:
        """From a command line, or from a form whose fields have these `labels`."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            named = labels or {name: name.replace("_", " ") for name in cls.model_fields}
            problems = (f"{named[str(place[0])]}: {message}." for place, message in grader.problems(error))
            raise Refused(" ".join(problems)) from error


def add(db: Session, details: Details) -> Platform:
    """Repeating a registration only adds its new deployments."""
    platform = find(db, details.issuer, details.client_id)
    if platform is None:
        platform = details.platform()
        platform.name = details.name or urlsplit(details.auth_url).netloc
        db.add(platform)
        db.flush()
    elif any(getattr(platform, name) != getattr(details, name) for name in _ADDRESSES):
        raise Refused(
            gettext(
                "%(name)s already has this issuer and client ID, with other addresses. If it has moved, edit it in "
                "/admin. If this is another LMS, create the tool there again for a new ID.",
                name=platform.name,
            ),
            409,
        )
    for deployment in details.deployment_ids:
        allow_deployment(db, platform, deployment)
    return platform


def find(db: Session, issuer: str, client_id: str) -> Platform | None:
    return db.scalar(select(Platform).filter_by(issuer=issuer, client_id=client_id))


def edit(db: Session, platform: Platform, details: Details) -> None:
    if find(db, details.issuer, details.client_id) not in (None, platform):
        raise Refused(gettext("Another platform already has this issuer and client ID."), 409)
    for name in ("issuer", "client_id", "token_audience", *_ADDRESSES):
        setattr(platform, name, getattr(details, name))
    platform.name = details.name or platform.name
    existing = {deployment.lms_id: deployment for deployment in platform.deployments}
    platform.deployments = [
        existing.get(name) or Deployment(lms_id=name) for name in dict.fromkeys(details.deployment_ids)
    ]


def allow_deployment(db: Session, platform: Platform, deployment: str) -> None:
    get_or_create(db, Deployment, platform_id=platform.id, lms_id=deployment)
    db.expire(platform, ["deployments"])


def invite(db: Session) -> str:
    """The token for `/lti/register?invite=`."""
    token = secrets.token_urlsafe(24)
    db.add(Invitation(token_digest=digest(token), expires_at=now() + INVITATION_LIFE))
    return token


def open_invitations(db: Session) -> Sequence[Invitation]:
    live = select(Invitation).where(~Invitation.used, Invitation.expires_at > now())
    return db.scalars(live.order_by(Invitation.id.desc())).all()


def withdraw_invitation(db: Session, invitation_id: int) -> None:
    if not execute_rowcount(db, delete(Invitation).filter_by(id=invitation_id, used=False)):
        raise Refused(gettext("That invitation has been used or withdrawn. Look for its platform in the list."), 409)
