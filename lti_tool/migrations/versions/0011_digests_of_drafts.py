"""What each draft was when it was imported, so that a file imported twice is noticed."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("draft", sa.Column("digest", sa.Text(), server_default="", nullable=False))
