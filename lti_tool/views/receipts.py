"""Making a post safe to repeat: a double click, a reload or a retry has the effect of once, and says that it is done.

A form carries an idempotency key from `form_fields()`, and a script's request one from `ask()`. The view ends with
`done`, which commits a receipt together with the work. A repeat runs the view again, is refused by the view's own
checks or by the receipt's unique digest, and is rolled back and sent where the first one went.
"""

import base64
import hashlib
import hmac
import json
import secrets
from datetime import timedelta
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
from flask import g, redirect, request
from flask.typing import ResponseReturnValue
from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from lti_tool.errors import Refused
from lti_tool.i18n import N_, gettext
from lti_tool.tables.base import now, sanitize_text
from lti_tool.tables.receipts import Receipt
from lti_tool.views.access import db, from_script
from lti_tool.views.formats import row_id

RECEIPT_LIFE = timedelta(days=2)
SECRET_LIFE = timedelta(minutes=5)
ALREADY = N_("That was already done, so it was not done again.")


class Outcome(BaseModel):
    message: str
    next: str
    secret: str = ""
    made_at: AwareDatetime = Field(default_factory=now)


def done(message: str, next_url: str, secret: str = "") -> ResponseReturnValue:
    """Commit, and go to `next_url`, which shows `message` if there is one. A script gets `{"next": url}`.

    `secret` is something to show once, such as a new key. That page finds it in `outcome().secret`.
    """
    result = Outcome(message=sanitize_text(message), next=next_url, secret=secret)
    sealed = _cipher().encrypt(result.model_dump_json().encode()).decode()
    receipt = Receipt(
        request_digest=_request_digest() or secrets.token_hex(), sealed=sealed, expires_at=now() + RECEIPT_LIFE
    )
    db.add(receipt)
    try:
        db.commit()
    except IntegrityError as error:
        raise Refused(
            gettext("That was changed elsewhere at the same moment, so it was not saved. Try again."), 409
        ) from error
    g.receipt_committed = True
    return _reply(next_url, f"done={receipt.id}")


def replay() -> ResponseReturnValue | None:
    """The reply to a post that failed, if the same post has already succeeded."""
    if request.method != "POST" or not sender() or "receipt_committed" in g:
        return None
    receipt = db.scalar(select(Receipt).filter_by(request_digest=_request_digest()))
    return None if receipt is None else _reply(_open(receipt).next, f"done={receipt.id}&again=1")


def outcome() -> Outcome | None:
    """Of the post that led to this page."""
    number = request.args.get("done", type=row_id)
    receipt = db.get(Receipt, number) if number and sender() else None
    try:
        result = None if receipt is None else _open(receipt)
    except InvalidToken:  # Someone else's.
        return None
    if result and "again" in request.args:
        result.message = f"{result.message} {gettext(ALREADY)}".strip()
    if result and now() - result.made_at > SECRET_LIFE:
        result.secret = ""
    return result


def sender() -> str:
    """The token of the launch or the administrator's sign-in, once this request has been authorised."""
    return g.token if "launch" in g else g.get("admin_token", "")


def _reply(url: str, query: str) -> ResponseReturnValue:
    parts = urlsplit(url)
    url = parts._replace(query=f"{parts.query}&{query}".lstrip("&")).geturl()
    return {"next": url} if from_script() else redirect(url, 303)


def _request_digest() -> str:
    """Empty without a key. With other values, the same form is another request."""
    key = request.headers.get("Idempotency-Key") or request.form.get("idempotency_key")
    if not key:
        return ""
    fields = json.dumps([sender(), key, request.full_path, sorted(request.form.lists())])
    summed = hashlib.sha256(fields.encode() + request.get_data())
    for file in request.files.values():
        file.seek(0)
        summed.update(file.read())
    return summed.hexdigest()


def _open(receipt: Receipt) -> Outcome:
    return Outcome.model_validate_json(_cipher().decrypt(receipt.sealed))


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(sender().encode(), b"receipts", "sha256")))
