"""The locale of a launch, of a student's last visit, and of a delivery's comment. All were English until now."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    for table in ("launch", "visit", "delivery"):
        op.add_column(table, sa.Column("locale", sa.Text(), server_default="en", nullable=False))
