"""A deleted row's id is never given to another."""

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import Table, event, text

from lti_tool import database as databases
from lti_tool.settings import Settings
from lti_tool.tables.base import Base


def test_an_erased_persons_ids_do_not_reach_the_next(campus, graded):
    erased, admin = graded(campus).send(50), campus.admin()
    old, export = erased.deliveries[0], admin.form_on(f"/students/{erased.person_id}", "Export")
    admin.post(f"/students/{erased.person_id}/erase", lms_id=erased.user.id)
    new = graded(campus, erased.activity, "Newcomer").send(70).deliveries[0]
    assert (new.id != old.id, new.cell_id != old.cell_id, export().status_code) == (True, True, 404)


def test_that_holds_in_the_first_releases_sqlite_and_after_a_table_is_rebuilt(tmp_path, monkeypatch):
    insert = text("INSERT INTO heartbeat (queue, seen_at) VALUES ('grading', '2027-01-31') RETURNING id")
    with databases.opened(Settings(data_dir=tmp_path)) as engine, databases.altering(engine, tmp_path) as connection:
        event.remove(Table, "before_create", databases.never_reuse_ids)
        try:
            databases.upgrade(connection, "0005")
        finally:
            event.listen(Table, "before_create", databases.never_reuse_ids)
        first = connection.scalar(insert)
        databases.upgrade(connection)
        made = dict(connection.execute(text("SELECT name, sql FROM sqlite_master")).all())
        assert [name for name in Base.metadata.tables if "AUTOINCREMENT" not in made[name]] == []
        assert ("WHERE latest" in made["ix_delivery_latest"], "only_latest_is_sent" in made["delivery"]) == (True, True)

        def rebuild(*_):
            with Operations(MigrationContext.configure(connection)).batch_alter_table("heartbeat", recreate="always"):
                pass

        connection.execute(text("DELETE FROM heartbeat"))
        monkeypatch.setattr(databases.command, "upgrade", rebuild)
        databases.upgrade(connection)
        assert connection.scalar(insert) > first
