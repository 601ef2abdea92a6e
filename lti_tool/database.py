"""Connections, migrations, and the few operations that must behave alike on SQLite and PostgreSQL.

Both run at "read committed": SQLite begins a transaction at the first write, and until then each query sees the
latest commit. To read, decide and write safely, `lock` a row first.
"""

import sqlite3
from pathlib import Path
from typing import Any, TypeVar, cast

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import URL, CursorResult, Delete, Engine, Update, create_engine, event, make_url, select, text, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from lti_tool.errors import Refused
from lti_tool.settings import Settings
from lti_tool.tables.base import Base

Row = TypeVar("Row", bound=Base)


def connect(settings: Settings) -> Engine:
    file = settings.data_dir / "keymark.db"
    if settings.database_url is None and not file.exists():
        file.touch(mode=0o600)
    url = make_url(settings.database_url or URL.create("sqlite", database=str(file)))
    # Parameters hold answers and tokens, which must stay out of logged errors.
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": settings.web_threads + 10}
    if url.get_backend_name() != "sqlite":
        return create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 5}, **options)
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"}, **options)

    @event.listens_for(engine, "connect")
    def _configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
        # SQLite's own lower() knows only ASCII, so a search for "élodie" would miss "Élodie".
        connection.create_function("lower", 1, lambda value: value and value.lower(), deterministic=True)

    return engine


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "lti_tool:migrations")
    return config


def migrate(engine: Engine, data_dir: Path) -> None:
    """Bring the tables up to date in one transaction. Any number of processes may start at once."""
    config = alembic_config()
    with FileLock(data_dir / "migrate.lock"), engine.connect() as connection:
        if engine.name == "sqlite":
            # SQLite alters a table by rebuilding it, and dropping the old one must not cascade.
            connection.execute(text("PRAGMA foreign_keys=OFF"))
            connection.execute(text("BEGIN IMMEDIATE"))
        else:
            connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('keymark migrations'))"))
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Refused(f"This database needs a newer release of Keymark. {error}") from error
        connection.commit()
    engine.dispose()  # So that the connection without foreign keys is never reused.


def lock(db: Session, row: Row) -> Row:
    """Keep other writers off `row` until this transaction ends, and reload it."""
    table = type(row)
    db.flush()
    if db.get_bind().dialect.name == "sqlite":
        changed(db, update(table).where(table.id == row.id).values(id=table.id))
    db.refresh(row, with_for_update={"key_share": True, "of": table})
    return row


def get_or_create(db: Session, table: type[Row], **key: object) -> Row:
    """The row with this unique key. Two callers at once get the same one."""
    query = select(table).filter_by(**key)
    if row := db.scalar(query):
        return row
    dialect = sqlite if db.get_bind().dialect.name == "sqlite" else postgresql
    db.execute(dialect.insert(table).values(**key).on_conflict_do_nothing())
    return db.scalars(query).one()


def changed(db: Session, statement: Update | Delete) -> int:
    """Run an update or delete and count its rows: a claim succeeded if its conditional update changed one."""
    return cast(CursorResult, db.execute(statement, execution_options={"synchronize_session": False})).rowcount


def wake(db: Session, job: str) -> None:
    """Wake a worker for `job` (a name in `tasks.jobs.JOBS`) once this transaction has committed."""
    db.info.setdefault("wake", set()).add(job)
