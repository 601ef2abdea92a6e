"""The administrator's password and sign-ins. There is no default: until one is set, nobody can sign in."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from lti_tool.database import get_or_create, lock
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.tables.admin import AdminAccount, AdminSession
from lti_tool.tables.base import digest, now, sanitize_text

MIN_PASSWORD_CHARS = 12
FREE_GUESSES = 5
LONGEST_LOCK_SECONDS = 60
SESSION_LIFE = timedelta(hours=12)


def account(db: Session) -> AdminAccount | None:
    return db.scalar(select(AdminAccount))


def set_password(db: Session, password: str) -> None:
    if len(password) < MIN_PASSWORD_CHARS:
        raise Refused(
            gettext(
                "The password needs at least %(min_password_chars)s characters.", min_password_chars=MIN_PASSWORD_CHARS
            )
        )
    hashed = generate_password_hash(sanitize_text(password))
    admin = get_or_create(db, AdminAccount, name="admin")
    admin.password_hash, admin.wrong_passwords, admin.locked_until = hashed, 0, now()
    db.execute(delete(AdminSession))


def sign_in(db: Session, password: str) -> str:
    """A session token. Commits, since a guess must be counted before it is checked, and whether or not it is right."""
    admin = account(db)
    if admin is None:
        raise Refused(gettext("No password has been set. Run `keymark admin-password` on the server."), 403)
    if admin.locked_until > now() or lock(db, admin).locked_until > now():
        raise Refused(gettext("Too many wrong passwords. Wait a minute and try again."), 429)
    admin.wrong_passwords += 1
    if (excess := admin.wrong_passwords - FREE_GUESSES) >= 0:
        admin.locked_until = now() + timedelta(seconds=min(5 * (excess + 1), LONGEST_LOCK_SECONDS))
    db.commit()
    if not check_password_hash(admin.password_hash, sanitize_text(password)):
        raise Refused(gettext("That is not the password."), 403)
    admin.wrong_passwords, admin.locked_until = 0, now()
    token = secrets.token_urlsafe(32)
    db.add(AdminSession(token_digest=digest(token), expires_at=now() + SESSION_LIFE))
    db.commit()
    return token


def is_signed_in(db: Session, token: str) -> bool:
    live = select(AdminSession.id).where(AdminSession.token_digest == digest(token), AdminSession.expires_at > now())
    return db.scalar(live) is not None


def sign_out(db: Session, token: str) -> None:
    db.execute(delete(AdminSession).filter_by(token_digest=digest(token)))
