"""Alembic's entry point. `database.migrate` supplies the connection and owns the transaction."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from lti_tool.tables.base import Base


def _render(kind: str, item: Any, _: object) -> str | Literal[False]:
    """Write our column types as the plain ones beneath, so that a migration never depends on later code."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=_render,
)
context.run_migrations()
