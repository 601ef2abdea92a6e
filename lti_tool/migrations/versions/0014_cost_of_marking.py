"""What an answer costs to mark decides its lane and its batch."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("attempt", sa.Column("cost", sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE attempt SET cost = length(text) WHERE state = 'pending'")
    op.execute("DELETE FROM api_job")  # Each lasts one call, and its caller still holds the answer.
    op.alter_column("api_job", "chars", new_column_name="cost")
