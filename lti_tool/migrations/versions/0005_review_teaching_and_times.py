"""Review, teaching and times."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "draft",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("course_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("marks", sa.Double(), nullable=False),
        sa.Column("rubric", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["course_id"], ["course.id"], name=op.f("fk_draft_course_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_draft")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("draft", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_draft_course_id"), ["course_id"], unique=False)

    op.create_table(
        "extension",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("link_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("closes_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["link_id"], ["link.id"], name=op.f("fk_extension_link_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["person_id"], ["person.id"], name=op.f("fk_extension_person_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_extension")),
        sa.UniqueConstraint("link_id", "person_id", name=op.f("uq_extension_link_id_person_id")),
    )
    with op.batch_alter_table("extension", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_extension_person_id"), ["person_id"], unique=False)

    op.create_table(
        "marked_answer",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("question_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("points", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("taught", sa.Boolean(), nullable=False),
        sa.Column("tested", sa.JSON(none_as_null=True), nullable=True),
        sa.CheckConstraint("score BETWEEN 0 AND 1", name=op.f("ck_marked_answer_score")),
        sa.ForeignKeyConstraint(
            ["person_id"], ["person.id"], name=op.f("fk_marked_answer_person_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["question_id"], ["question.id"], name=op.f("fk_marked_answer_question_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_marked_answer")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("marked_answer", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_marked_answer_person_id"), ["person_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_marked_answer_question_id"), ["question_id"], unique=False)

    op.create_table(
        "chore",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("quiz_id", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("cursor", sa.Integer(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("claims", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.CheckConstraint(
            "kind IN ('check', 'bench', 'regrade', 'apply', 'release', 'recount')", name=op.f("ck_chore_kind")
        ),
        sa.CheckConstraint("state IN ('running', 'done', 'failed')", name=op.f("ck_chore_state")),
        sa.ForeignKeyConstraint(["quiz_id"], ["quiz.id"], name=op.f("fk_chore_quiz_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version_id"], ["question_version.id"], name=op.f("fk_chore_version_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_chore")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("chore", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_chore_quiz_id"), ["quiz_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_chore_state"), ["state"], unique=False)
        batch_op.create_index(batch_op.f("ix_chore_version_id"), ["version_id"], unique=False)

    op.create_table(
        "regraded",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("chore_id", sa.Integer(), nullable=False),
        sa.Column("progress_id", sa.Integer(), nullable=False),
        sa.Column("before", sa.Double(), nullable=True),
        sa.Column("after", sa.Double(), nullable=True),
        sa.Column("results", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(["chore_id"], ["chore.id"], name=op.f("fk_regraded_chore_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["progress_id"], ["progress.id"], name=op.f("fk_regraded_progress_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_regraded")),
    )
    with op.batch_alter_table("regraded", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_regraded_chore_id"), ["chore_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_regraded_progress_id"), ["progress_id"], unique=False)

    with op.batch_alter_table("attempt", schema=None) as batch_op:
        batch_op.add_column(sa.Column("released", sa.Boolean(), server_default=sa.false(), nullable=False))
        batch_op.add_column(sa.Column("requested_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("request_note", sa.Text(), server_default="", nullable=False))
        batch_op.add_column(sa.Column("staff_score", sa.Double(), nullable=True))
        batch_op.add_column(sa.Column("staff_result", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("staff_comment", sa.Text(), server_default="", nullable=False))
        batch_op.add_column(sa.Column("staff_id", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("checked_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("revision", sa.Integer(), server_default="0", nullable=False))
        batch_op.create_check_constraint(batch_op.f("ck_attempt_staff_score"), "staff_score BETWEEN 0 AND 1")
        batch_op.create_index(batch_op.f("ix_attempt_staff_id"), ["staff_id"], unique=False)
        batch_op.create_foreign_key(
            batch_op.f("fk_attempt_staff_id"), "person", ["staff_id"], ["id"], ondelete="SET NULL"
        )

    op.execute(
        "UPDATE attempt SET requested_at = (SELECT review_requested_at FROM progress WHERE id = attempt.progress_id) "
        "WHERE number = (SELECT max(number) FROM attempt AS other WHERE other.progress_id = attempt.progress_id)"
    )
    with op.batch_alter_table("progress", schema=None) as batch_op:
        batch_op.add_column(sa.Column("extra_tries", sa.Integer(), server_default="0", nullable=False))
        batch_op.add_column(sa.Column("revision", sa.Integer(), server_default="0", nullable=False))
        batch_op.add_column(sa.Column("claimed_by_id", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("claimed_until", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("answers", sa.Integer(), server_default="0", nullable=False))
        batch_op.add_column(sa.Column("score", sa.Double(), nullable=True))
        batch_op.add_column(sa.Column("waiting", sa.Boolean(), server_default=sa.false(), nullable=False))
        batch_op.add_column(sa.Column("first_score", sa.Double(), nullable=True))
        batch_op.add_column(sa.Column("last_score", sa.Double(), nullable=True))
        batch_op.add_column(sa.Column("first_verdicts", sa.Text(), server_default="", nullable=False))
        batch_op.add_column(sa.Column("last_verdicts", sa.Text(), server_default="", nullable=False))
        batch_op.add_column(sa.Column("review", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("review_number", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("review_verdicts", sa.Text(), server_default="", nullable=False))
        batch_op.create_index(batch_op.f("ix_progress_claimed_by_id"), ["claimed_by_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_progress_link_id_review"), ["link_id", "review"], unique=False)
        batch_op.create_foreign_key(
            batch_op.f("fk_progress_claimed_by_id"), "person", ["claimed_by_id"], ["id"], ondelete="SET NULL"
        )
        batch_op.drop_column("review_requested_at")

    with op.batch_alter_table("question_version", schema=None) as batch_op:
        batch_op.add_column(sa.Column("warnings", sa.JSON(), server_default="[]", nullable=False))

    with op.batch_alter_table("quiz", schema=None) as batch_op:
        batch_op.add_column(sa.Column("counts", sa.Text(), server_default="best", nullable=False))
        batch_op.add_column(sa.Column("opens_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("closes_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("revision", sa.Integer(), server_default="0", nullable=False))
        batch_op.create_check_constraint(batch_op.f("ck_quiz_counts"), "counts IN ('best', 'last', 'first')")

    # A recount fills in the summaries of work already done.
    op.execute(
        "INSERT INTO chore (quiz_id, kind, state, cursor, done, total, claims, due_at, created_at) "
        "SELECT id, 'recount', 'running', 0, 0, 0, 0, created_at, created_at FROM quiz"
    )
