"""Registered LMSs, our signing keys, and what happens before a launch is accepted."""

from datetime import datetime

from sqlalchemy import UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lti_tool.tables.base import Base, belongs_to, now


class Platform(Base):
    """One registration. Every hosted Canvas has the same issuer, so the client id is part of the key."""

    __tablename__ = "platform"
    __table_args__ = (UniqueConstraint("issuer", "client_id"),)

    name: Mapped[str]
    issuer: Mapped[str]
    client_id: Mapped[str]
    auth_url: Mapped[str]
    token_url: Mapped[str]
    jwks_url: Mapped[str]
    token_audience: Mapped[str] = mapped_column(default="")
    family: Mapped[str] = mapped_column(default="")
    """The LMS's product family code, such as "moodle" or "canvas"."""
    enabled: Mapped[bool] = mapped_column(default=True)
    trusts_course_history: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether a course gets the questions of those that its launches say it was copied from, unasked."""
    paused_until: Mapped[datetime | None]
    """The LMS is throttling us: no score is sent before this."""
    created_at: Mapped[datetime] = mapped_column(default=now)

    deployments: Mapped[list["Deployment"]] = relationship(cascade="all, delete-orphan", order_by="Deployment.id")


class Deployment(Base):
    __tablename__ = "deployment"
    __table_args__ = (UniqueConstraint("platform_id", "lms_id"),)

    platform_id: Mapped[int] = belongs_to("platform", index=False)
    lms_id: Mapped[str]


class Invitation(Base):
    """Permission for one dynamic registration."""

    __tablename__ = "invitation"

    token_digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[datetime]
    used: Mapped[bool] = mapped_column(default=False)


class SigningKey(Base):
    __tablename__ = "signing_key"

    serial: Mapped[int] = mapped_column(unique=True)
    """Unique, so that processes starting together agree on one first key."""
    public_pem: Mapped[str]
    encrypted_pem: Mapped[str]
    signs_from: Mapped[datetime]
    withdrawn_at: Mapped[datetime | None]
    """When it leaves the published key set."""


class Login(Base):
    """A login waiting for its launch. The launch deletes it, so it works once."""

    __tablename__ = "login"

    state: Mapped[str] = mapped_column(unique=True)
    nonce: Mapped[str]
    proof_digest: Mapped[str]
    """Of a secret left in the browser that began the login, in a cookie or in the LMS's storage."""
    storage_target: Mapped[str]
    platform_id: Mapped[int] = belongs_to("platform")
    expires_at: Mapped[datetime] = mapped_column(index=True)

    platform: Mapped[Platform] = relationship()


class Refusal(Base):
    """A login or launch that was refused."""

    __tablename__ = "refusal"

    created_at: Mapped[datetime] = mapped_column(default=now)
    platform_id: Mapped[int | None] = belongs_to("platform")
    cause: Mapped[str]
    """A key of `lti.refusals.CAUSES`."""
    detail: Mapped[str]
    person: Mapped[str] = mapped_column(default="")
    person_lms_id: Mapped[str | None]
    deployment: Mapped[str] = mapped_column(default="")
    """This and the person are kept only from a launch whose signature was good."""

    platform: Mapped[Platform | None] = relationship()
