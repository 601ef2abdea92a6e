"""Heartbeats, and who was refused."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "heartbeat",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_heartbeat")),
        sa.UniqueConstraint("queue", name=op.f("uq_heartbeat_queue")),
    )
    with op.batch_alter_table("refusal", schema=None) as batch_op:
        batch_op.add_column(sa.Column("person_lms_id", sa.Text(), nullable=True))
