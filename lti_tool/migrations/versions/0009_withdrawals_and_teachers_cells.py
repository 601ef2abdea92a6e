"""Withdrawals, cells that stay a teacher's, and what the administrator is shown of an API key."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    with op.batch_alter_table("delivery") as delivery:
        delivery.alter_column("score", existing_type=sa.Double(), nullable=True)
    with op.batch_alter_table("api_key") as key:
        key.add_column(sa.Column("prefix", sa.Text(), nullable=False, server_default=""))
        key.add_column(sa.Column("last_used_at", sa.DateTime(timezone=True)))
        key.add_column(sa.Column("suspended", sa.Boolean(), nullable=False, server_default=sa.false()))
    with op.batch_alter_table("cell") as cell:
        cell.add_column(sa.Column("submitted_at", sa.DateTime(timezone=True)))
        cell.add_column(sa.Column("unconfirmed_submission", sa.DateTime(timezone=True)))
        cell.add_column(sa.Column("edited", sa.Boolean(), nullable=False, server_default=sa.false()))
        cell.add_column(sa.Column("decision", sa.Text(), nullable=False, server_default=""))
        cell.add_column(sa.Column("decided_score", sa.Double()))

    calls = "api_call WHERE caller = 'key ' || CAST(api_key.id AS TEXT)"
    op.execute(f"UPDATE api_key SET last_used_at = (SELECT max(api_call.created_at) FROM {calls})")
    first_answer = "(SELECT min(submitted_at) FROM delivery WHERE cell_id = cell.id)"
    op.execute(f"UPDATE cell SET submitted_at = {first_answer} WHERE sent_score IS NOT NULL")
    op.execute(
        f"UPDATE cell SET unconfirmed_submission = {first_answer} "
        "WHERE sent_score IS NULL AND CAST(unconfirmed AS TEXT) != '[]'"
    )
    for decision, column in (("keep", "kept_score"), ("replace", "replace_score")):
        op.execute(f"UPDATE cell SET decision = '{decision}', decided_score = {column} WHERE {column} IS NOT NULL")
    op.execute(
        "UPDATE cell SET edited = true, sent_score = NULL, shown_score = NULL, sent_comment = '' "
        "WHERE decision != '' OR id IN (SELECT cell_id FROM delivery WHERE latest AND state IN ('conflict', 'kept'))"
    )
    # Outside Moodle, what was taken for a late penalty was a teacher's grade.
    op.execute(
        "UPDATE cell SET shown_score = NULL WHERE id IN "
        "(SELECT cell_id FROM delivery JOIN platform ON platform.id = platform_id WHERE family != 'moodle')"
    )
    with op.batch_alter_table("cell") as cell:
        cell.drop_column("kept_score")
        cell.drop_column("replace_score")
