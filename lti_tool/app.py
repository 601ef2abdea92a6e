"""The Flask application."""

import logging
import time
from pathlib import Path

from flask import Flask, Response, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException
from werkzeug.routing import IntegerConverter

from lti_tool.errors import Refused
from lti_tool.i18n import N_, gettext
from lti_tool.operations import logs
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.views import access, blueprints, formats, forms, locales, receipts

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
"""Inside the package when installed from a wheel; beside it in a checkout."""

MAX_REQUEST_BYTES = 2_000_000

# Any site may frame the tool: Canvas nests it inside other tools, and its pages need a token that no other site has.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; object-src 'none'"
)

_HTTP_ERRORS = {
    404: N_("There is nothing at this address."),
    405: N_("This address cannot be opened that way. Go back and try again."),
    413: N_("That is far too long. Shorten it and send it again."),
    500: N_("Keymark had an error, and that may not have been saved. Try again."),
}


class _RowId(IntegerConverter):
    regex = r"[0-9]{1,9}"  # Anything longer overflows the database's integers.


class _App(Flask):
    def log_exception(self, exc_info: object) -> None:
        """By route, since the path holds the launch's token."""
        log.exception("%s %s failed", request.method, request.url_rule)


def create_app(runtime: Runtime | None = None) -> Flask:
    """With no argument, as a WSGI server calls it, settings come from the environment."""
    runtime = runtime or Runtime(Settings())
    app = _App(__name__, template_folder=TEMPLATES, static_folder=TEMPLATES / "static")
    app.extensions["keymark"] = runtime
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES,
        MAX_FORM_PARTS=5000,
        SECRET_KEY=runtime.secret,
        SESSION_COOKIE_NAME="keymark_admin",
        SESSION_COOKIE_PATH="/admin",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=runtime.public_url.startswith("https:"),
    )
    app.url_map.converters["int"] = _RowId
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(formats.FILTERS)
    app.jinja_env.globals.update(form_fields=forms.form_fields, page_url=forms.page_url, outcome=receipts.outcome)
    for blueprint in blueprints():
        app.register_blueprint(blueprint)
    app.teardown_appcontext(access.close_db)
    app.before_request(_note_start)
    locales.install(app)
    app.after_request(_add_headers)
    app.after_request(_log_request)
    for kind in (Refused, HTTPException, OperationalError):
        app.register_error_handler(kind, _explain)
    return app


def _note_start() -> None:
    g.started = time.monotonic()


def _log_request(response: Response) -> Response:
    fields = {"method": request.method, "route": str(request.url_rule or ""), "status": response.status_code}
    milliseconds = round((time.monotonic() - g.started) * 1000)
    logging.getLogger(logs.REQUESTS).info("request", extra=fields | {"milliseconds": milliseconds})
    return response


def _add_headers(response: Response) -> Response:
    framing = "; frame-ancestors 'none'" if request.path.startswith("/admin") else ""
    response.headers.setdefault("Content-Security-Policy", _POLICY + framing)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    access.close_db()
    if isinstance(error, Refused):
        message, status = str(error), error.status
    elif isinstance(error, HTTPException):
        status = error.code or 400
        message = gettext(_HTTP_ERRORS[status]) if status in _HTTP_ERRORS else error.description or error.name
    else:
        log.error("The database is unavailable: %s", getattr(error, "orig", error))
        message = gettext("Keymark cannot use its database, so that may not have been saved. Try again soon.")
        status = 503
    try:
        return _refuse(message, status)
    except OperationalError:  # Looking for a receipt needs the database too.
        return _bare(message, status)


def _refuse(message: str, status: int) -> ResponseReturnValue:
    readable = status != 413
    if readable and (repeat := receipts.replay()):
        return repeat
    if not access.from_script() and (page := forms.refused_page(message, with_values=readable)):
        return page, status
    return _bare(message, status)


def _bare(message: str, status: int) -> ResponseReturnValue:
    if access.from_script():
        return {"error": message}, status
    return render_template("message.html", title=gettext("That did not work"), message=message), status
