"""What the grader made of each example, so that it is read only once."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("marked_answer", sa.Column("features_digest", sa.Text(), nullable=True))
    op.add_column("marked_answer", sa.Column("features_cache", sa.Text(), nullable=True))
