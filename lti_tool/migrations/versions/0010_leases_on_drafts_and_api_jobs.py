"""Drafts and API jobs are leased as attempts are, and API callers take turns."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("draft", sa.Column("claims", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("draft", sa.Column("due_at", sa.DateTime(timezone=True)))
    op.execute("UPDATE draft SET due_at = CURRENT_TIMESTAMP")
    with op.batch_alter_table("draft") as draft:
        draft.alter_column("due_at", existing_type=sa.DateTime(timezone=True), nullable=False)

    op.execute("DELETE FROM api_job")  # Each lasts one call, and its caller still holds the answer.
    with op.batch_alter_table("api_job") as job:
        job.drop_column("claimed")
        job.add_column(sa.Column("claims", sa.Integer(), nullable=False))
        job.add_column(sa.Column("due_at", sa.DateTime(timezone=True), nullable=False))
        job.add_column(sa.Column("caller", sa.Text(), nullable=False))
        job.add_column(sa.Column("chars", sa.Integer(), nullable=False))
