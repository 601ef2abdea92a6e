"""Marking answers again after staff's marks, and mends to a rubric."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    for table in ("question", "attempt", "chore"):
        op.add_column(table, sa.Column("examples_revision", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("question", sa.Column("taught_at", sa.DateTime(timezone=True)))
    op.add_column("question", sa.Column("dismissed", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("attempt", sa.Column("remarked", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("attempt", sa.Column("proposal", sa.JSON(none_as_null=True)))
    op.add_column("progress", sa.Column("score_shown", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("progress", sa.Column("lower_score", sa.Double()))
    op.execute("UPDATE progress SET score_shown = true WHERE score IS NOT NULL")
    with op.batch_alter_table("chore", table_kwargs={"sqlite_autoincrement": True}) as job:
        job.add_column(sa.Column("mend", sa.JSON(none_as_null=True)))
        job.drop_constraint(job.f("ck_chore_kind"), type_="check")
        job.create_check_constraint(
            job.f("ck_chore_kind"), "kind IN ('check', 'bench', 'regrade', 'apply', 'release', 'recount', 'remark')"
        )
