"""When nothing is sent to a whole LMS: it has asked Keymark to slow down, or it is switched off."""

from datetime import timedelta
from math import ceil

from sqlalchemy import ColumnElement, and_, or_, update
from sqlalchemy.orm import Session

from lti_tool.database import wake
from lti_tool.i18n import gettext
from lti_tool.tables.base import now
from lti_tool.tables.platforms import Platform

LONGEST_PAUSE_SECONDS = 6 * 3600


def pause(db: Session, platform_id: int, seconds: float) -> None:
    until = now() + timedelta(seconds=min(seconds, LONGEST_PAUSE_SECONDS))
    sooner = or_(Platform.paused_until.is_(None), Platform.paused_until < until)
    db.execute(update(Platform).filter_by(id=platform_id).where(sooner).values(paused_until=until))


def resume(db: Session, platform: Platform) -> None:
    platform.paused_until = None
    wake(db, "deliver")


def receiving() -> ColumnElement[bool]:
    """Picks the platforms that scores may be sent to now."""
    return and_(Platform.enabled, or_(Platform.paused_until.is_(None), Platform.paused_until <= now()))


def explain(platform: Platform) -> str:
    """Why its scores wait. Empty if they do not."""
    if not platform.enabled:
        return gettext("%(name)s is switched off in Keymark, so all its scores wait.", name=platform.name)
    if platform.paused_until is None or platform.paused_until <= now():
        return ""
    minutes = ceil((platform.paused_until - now()).total_seconds() / 60)
    return gettext(
        "%(name)s asked Keymark to slow down, so all its scores are paused for up to %(minutes)s min more.",
        name=platform.name,
        minutes=minutes,
    )
