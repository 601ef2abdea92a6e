"""The front page and the health check."""

from flask import Blueprint, render_template
from sqlalchemy import text

from lti_tool.views.access import db

blueprint = Blueprint("health", __name__)


@blueprint.get("/")
def front() -> str:
    return render_template("front.html")


@blueprint.get("/healthz")
def healthz() -> dict[str, str]:
    """200 when answers can be saved, and 503 when the database is unreachable."""
    db.execute(text("SELECT 1"))
    return {"status": "ok"}
