"""Tying a launch to the browser that made it, so that its address is of no use anywhere else.

Where the browser keeps a cookie, that does it. Otherwise the login's proof stays in the LMS's platform storage, and:

- a page is loaded with a ticket in its address, which works once. Without one the reply is a 401 whose script reads
  the proof, buys a ticket with it and loads the page, so a reload or a redirect needs nothing more;
- a page holds a key, which its scripts and forms send, and which buys the tickets for its links.
"""

import hmac

from flask import current_app, g, request
from sqlalchemy.orm import Session

from lti_tool.authoring.importers import MAX_BYTES
from lti_tool.launch import launches
from lti_tool.tables.base import digest
from lti_tool.tables.courses import Launch
from lti_tool.views import cookies

COOKIE = "keymark_launch"
HEADER = "X-Launch-Key"
MAX_UPLOAD_BYTES = MAX_BYTES + 10_000
"""A file and the rest of its form."""


def holds(db: Session, launch: Launch) -> bool:
    """Whether this request comes from the browser that made the launch. It spends the ticket, if it needs one."""
    g.cookieless = launch.storage is not None  # For error pages too, when a rollback has left `launch` unreadable.
    if not g.cookieless:
        return launches.is_secret(launch, cookies.read(COOKIE))
    if request.method == "POST" or HEADER in request.headers:
        shown = request.headers.get(HEADER) or _form_key(launch)
        return hmac.compare_digest(digest(shown), digest(_key())) or launches.is_secret(launch, shown)
    spent = launches.spend_ticket(db, launch, request.args.get("ticket", ""))
    db.commit()
    return spent


def page_key() -> str:
    """Empty unless this is an authorised request of a launch with no cookie."""
    return _key() if "launch" in g and g.cookieless else ""


def _key() -> str:
    return hmac.new(current_app.config["SECRET_KEY"].encode(), f"launch {g.token}".encode(), "sha256").hexdigest()


def _form_key(launch: Launch) -> str:
    if launch.role == "staff" and request.mimetype == "multipart/form-data":
        request.max_content_length = MAX_UPLOAD_BYTES  # The form is read here, before the view can allow for its file.
    return request.form.get("launch_key", "")
