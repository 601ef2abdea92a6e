"""Keymark's signing keys. They are kept in the database, encrypted with the installation's secret."""

from datetime import timedelta
from functools import lru_cache
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from pylti1p3.registration import Registration
from sqlalchemy import delete, func, or_, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, sessionmaker

from lti_tool.errors import Refused
from lti_tool.tables.base import now
from lti_tool.tables.platforms import SigningKey

OVERLAP = timedelta(days=1)
"""A key is published this long before it signs and after it stops, which outlasts an LMS's cached key set."""


class Keyring:
    def __init__(self, sessions: sessionmaker[Session], secret: str) -> None:
        self._sessions = sessions
        self._password = secret.encode()
        try:
            with sessions.begin() as db:
                if not self.published(db):
                    db.add(self._generate(serial=1, wait=timedelta()))
        except IntegrityError:
            pass  # Another process started at the same moment, and its key serves both.
        self._signer()

    def published(self, db: Session) -> list[SigningKey]:
        """Newest first."""
        listed = or_(SigningKey.withdrawn_at.is_(None), SigningKey.withdrawn_at > now())
        return list(db.scalars(select(SigningKey).where(listed).order_by(SigningKey.serial.desc())))

    def current(self, db: Session) -> SigningKey:
        keys = self.published(db)
        return next((key for key in keys if key.signs_from <= now()), keys[-1])

    def key_set(self, db: Session) -> dict[str, Any]:
        return {"keys": [public_jwk(key.public_pem) for key in self.published(db)]}

    def sign(self, claims: dict[str, Any]) -> str:
        kid, key = self._signer()
        return jwt.encode(claims, key, "RS256", headers={"kid": kid})

    def rotate(self, db: Session, at_once: bool = False) -> None:
        """Add a key that takes over after `OVERLAP`. After a leak, `at_once` withdraws every older key now."""
        key = self._generate(db.scalars(select(func.max(SigningKey.serial))).one() + 1, OVERLAP * (not at_once))
        if at_once:
            db.execute(delete(SigningKey))
        else:
            retire = update(SigningKey).where(SigningKey.withdrawn_at.is_(None))
            db.execute(retire.values(withdrawn_at=key.signs_from + OVERLAP))
        db.add(key)

    def _signer(self) -> tuple[str, Any]:
        with self._sessions() as db:
            key = self.current(db)
        try:
            return public_jwk(key.public_pem)["kid"], _decrypt(key.encrypted_pem, self._password)
        except ValueError as error:
            raise Refused(
                "This database was set up with another secret. Give every Keymark process the same secret.key "
                "in KEYMARK_DATA_DIR, or set KEYMARK_SECRET_KEY to that file's content.",
                500,
            ) from error

    def _generate(self, serial: int, wait: timedelta) -> SigningKey:
        key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
        encryption = serialization.BestAvailableEncryption(self._password)
        return SigningKey(
            serial=serial,
            public_pem=key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo).decode(),
            encrypted_pem=key.private_bytes(pem, serialization.PrivateFormat.PKCS8, encryption).decode(),
            signs_from=now() + wait,
        )


def opens(encrypted_pem: str, secret: str) -> bool:
    try:
        _decrypt(encrypted_pem, secret.encode())
    except ValueError:
        return False
    return True


@lru_cache(maxsize=16)
def public_jwk(pem: str) -> dict[str, Any]:
    return dict(Registration.get_jwk(pem))


@lru_cache(maxsize=16)
def _decrypt(pem: str, password: bytes) -> Any:
    return serialization.load_pem_private_key(pem.encode(), password)
