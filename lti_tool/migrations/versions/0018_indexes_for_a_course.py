"""Indexes that spare a sort of a whole course's verdicts, and of a teacher's marks."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    verdicts = ["link_id", "question_id", "first_verdicts", "last_verdicts", "person_id"]
    op.create_index("ix_progress_verdicts", "progress", verdicts)
    op.create_index("ix_attempt_staff_id_checked_at", "attempt", ["staff_id", "checked_at"])
    op.drop_index("ix_attempt_staff_id", "attempt")
