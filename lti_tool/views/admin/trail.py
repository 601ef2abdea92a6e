"""The audit trail."""

from flask import Blueprint, render_template, request
from sqlalchemy import or_, select

from lti_tool.passback.log import person_columns
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.courses import Person
from lti_tool.tables.search import matches
from lti_tool.views.deliveries import newest

blueprint = Blueprint("trail", __name__)


@blueprint.get("/audit")
def index() -> str:
    search = request.args.get("q", "")
    people = select(Person.id).where(matches(search, *person_columns()))
    words = matches(search, AuditEntry.role.expression, AuditEntry.action.expression, AuditEntry.detail.expression)
    entries, more = newest(AuditEntry, or_(words, AuditEntry.actor_id.in_(people), AuditEntry.person_id.in_(people)))
    return render_template("admin/trail.html", entries=entries, more=more, search=search)
