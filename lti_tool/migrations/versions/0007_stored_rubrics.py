"""Stored rubrics, drafts that wait to be read, and which quizzes have been placed."""

import sqlalchemy as sa
from alembic import op

from lti_tool.migrations import splitter_0_1_0

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("draft", sa.Column("unread", sa.Boolean(), server_default=sa.true(), nullable=False))
    op.add_column("draft", sa.Column("mark_scheme", sa.Text(), server_default="", nullable=False))
    op.add_column("quiz", sa.Column("placed", sa.Boolean(), server_default=sa.true(), nullable=False))
    op.add_column("quiz", sa.Column("editor_id", sa.Text(), nullable=True))
    _store_rubrics()


def _store_rubrics() -> None:
    """Each version with bare model answers gets the key points that it has been marked by."""
    versions = sa.table("question_version", sa.column("id", sa.Integer), sa.column("content", sa.JSON))
    connection = op.get_bind()
    for version_id, content in connection.execute(sa.select(versions)).all():
        if not content["key_points"]:
            derived = [
                splitter_0_1_0.rubric(content["question"], reference["text"], index)
                for index, reference in enumerate(content["references"])
            ]
            connection.execute(
                versions.update().filter_by(id=version_id).values(content=content | {"derived": derived})
            )
