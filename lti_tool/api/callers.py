"""Who may call the API: a registered LMS that signs with its LTI key, or the holder of a key from /admin."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import jwt
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from lti_tool.errors import Refused
from lti_tool.launch import platforms
from lti_tool.lti.http import LmsError
from lti_tool.runtime import Runtime
from lti_tool.tables.api import ApiKey
from lti_tool.tables.base import digest, now

KEY_PREFIX = "keymark_"
TOKEN_TYPE = "keymark-api+jwt"
LONGEST_TOKEN_SECONDS = 300
MAX_NAME_CHARS = 100
SHOWN_CHARS = len(KEY_PREFIX) + 4
LAST_USE_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class Caller:
    id: str
    name: str


def audience(runtime: Runtime) -> str:
    return f"{runtime.public_url}/api/v1"


def identify(runtime: Runtime, db: Session, token: str) -> Caller:
    if not token:
        raise Refused("Send an API key from /admin/api in the header `Authorization: Bearer KEY`.", 401)
    if token.count(".") == 2:
        return _site(runtime, db, token)
    key = db.scalar(select(ApiKey).filter_by(token_digest=digest(token)))
    if key is None:
        raise Refused("Keymark does not know this API key.", 401)
    if key.revoked_at:
        raise Refused(f"The API key “{key.name}” has been revoked.", 401)
    if key.suspended:
        raise Refused(f"The API key “{key.name}” came back with a restore. Reinstate it in /admin/api.", 401)
    if key.last_used_at is None or now() - key.last_used_at > LAST_USE_PRECISION:
        with runtime.transaction() as own:
            own.execute(update(ApiKey).filter_by(id=key.id).values(last_used_at=now()))
    return Caller(f"key {key.id}", key.name)


def _site(runtime: Runtime, db: Session, token: str) -> Caller:
    """The site's key also signs launches, which any student can read. The type and audience tell them apart."""
    try:
        unverified = jwt.decode_complete(token, options={"verify_signature": False})
        if unverified["header"].get("typ") != TOKEN_TYPE:
            raise Refused(f"This is not an API token: its `typ` must be {TOKEN_TYPE}.", 401)
        issuer, client_id = (str(unverified["payload"].get(name))[:255] for name in ("iss", "sub"))
        platform = platforms.find(db, issuer, client_id)
        if platform is None or not platform.enabled:
            raise Refused(f"No platform that is switched on has the issuer {issuer} and client ID {client_id}.", 401)
        claims = runtime.key_sets.verify(platform, token, audience(runtime))
    except jwt.InvalidAudienceError as error:
        raise Refused(f"The token's audience must be {audience(runtime)}.", 401) from error
    except jwt.InvalidTokenError as error:
        raise Refused(f"The token was refused: {error}.", 401) from error
    except LmsError as error:
        raise Refused("Keymark could not read the site's key set. Run its connection test in /admin.", 503) from error
    if float(claims["exp"]) - float(claims["iat"]) > LONGEST_TOKEN_SECONDS:
        raise Refused(f"A token may last {LONGEST_TOKEN_SECONDS} seconds at most.", 401)
    return Caller(f"platform {platform.id}", platform.name)


def create_key(db: Session, name: str) -> str:
    """The key itself, which is not stored."""
    if not 0 < len(name.strip()) <= MAX_NAME_CHARS:
        raise Refused(f"Give the key a name of up to {MAX_NAME_CHARS} characters.")
    token = KEY_PREFIX + secrets.token_urlsafe(32)
    db.add(ApiKey(name=name.strip(), token_digest=digest(token), prefix=token[:SHOWN_CHARS]))
    return token


def revoke_key(db: Session, key_id: int) -> ApiKey:
    key = _key(db, key_id)
    key.revoked_at = key.revoked_at or now()
    return key


def reinstate_key(db: Session, key_id: int) -> ApiKey:
    key = _key(db, key_id)
    if key.revoked_at:
        raise Refused("A revoked key cannot be reinstated. Create a new one.", 409)
    key.suspended = False
    return key


def _key(db: Session, key_id: int) -> ApiKey:
    if key := db.get(ApiKey, key_id):
        return key
    raise Refused("There is no such key.", 404)
