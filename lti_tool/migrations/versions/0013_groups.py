"""The groups that launches name, and a tutor's choice to keep to their own."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("membership", sa.Column("own_groups_only", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_table(
        "group_membership",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("membership_id", sa.Integer(), sa.ForeignKey("membership.id", ondelete="CASCADE"), nullable=False),
        sa.Column("lms_id", sa.Text(), nullable=False),
        sa.UniqueConstraint("membership_id", "lms_id"),
    )
