"""The front page, and what a monitor reads."""

import secrets

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import text

from lti_tool.errors import Refused
from lti_tool.operations import heartbeats
from lti_tool.operations.metrics import Metrics
from lti_tool.tables.base import digest
from lti_tool.views.access import db, runtime

blueprint = Blueprint("health", __name__)


@blueprint.get("/")
def front() -> str:
    return render_template("front.html")


@blueprint.get("/healthz")
def healthz() -> dict[str, str]:
    """200 when answers can be saved, and 503 when the database is unreachable."""
    db.execute(text("SELECT 1"))
    return {"status": "ok"}


@blueprint.get("/readyz")
def readyz() -> ResponseReturnValue:
    """200 when they will also be marked and their scores sent."""
    workers = heartbeats.alive(db)
    return workers, 200 if all(workers.values()) else 503


@blueprint.get("/metrics")
def metrics() -> Response:
    wanted, given = runtime.settings.metrics_token, request.headers.get("Authorization", "")
    if wanted is None or not secrets.compare_digest(digest(given), digest(f"Bearer {wanted.get_secret_value()}")):
        raise Refused("Set KEYMARK_METRICS_TOKEN, and send it in the header `Authorization: Bearer TOKEN`.", 401)
    return Response(generate_latest(Metrics(db)), content_type=CONTENT_TYPE_LATEST)
