"""Launches tied to a browser without a cookie, the order of drafts, and trust in a platform's course history."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    # An open launch with no cookie has an empty digest, which no secret matches, so it must be opened again.
    op.alter_column("launch", "cookie_digest", new_column_name="secret_digest")
    op.add_column("launch", sa.Column("storage", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("launch", sa.Column("ticket_digest", sa.Text(), nullable=True))
    op.add_column(
        "platform", sa.Column("trusts_course_history", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("progress", sa.Column("draft_page", sa.Text(), server_default="", nullable=False))
    op.add_column("progress", sa.Column("draft_serial", sa.Integer(), server_default="0", nullable=False))
