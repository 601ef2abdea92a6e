"""Connections, migrations, and the few operations that must behave alike on SQLite and PostgreSQL.

Both run at "read committed": SQLite begins a transaction at the first write, and until then each query sees the
latest commit. To read, decide and write safely, `lock` a row first.
"""

import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Delete,
    Engine,
    Table,
    Update,
    create_engine,
    event,
    inspect,
    make_url,
    select,
    text,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import InvalidatePoolError, OperationalError
from sqlalchemy.orm import Session
from sqlalchemy.pool import ConnectionPoolEntry

from lti_tool.errors import Refused
from lti_tool.settings import Settings
from lti_tool.tables import search
from lti_tool.tables.base import Base

Row = TypeVar("Row", bound=Base)
TRUSTED_SECONDS = 0.5


@contextmanager
def explained() -> Iterator[None]:
    """For a command's first use of the database, where a failure most likely means a wrong setting."""
    try:
        yield
    except OSError as error:
        raise Refused(f"Cannot use the data folder (KEYMARK_DATA_DIR): {error}") from error
    except OperationalError as error:
        raise Refused(f"Cannot open the database (KEYMARK_DATABASE_URL): {error.orig}") from error


@contextmanager
def opened(settings: Settings) -> Iterator[Engine]:
    """The database as it is, without migrating it."""
    with explained():
        engine = connect(settings)
        try:
            yield engine
        finally:
            engine.dispose()


def connect(settings: Settings) -> Engine:
    settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    file = settings.data_dir / "keymark.db"
    if settings.database_url is None and not file.exists():
        file.touch(mode=0o600)
    url = make_url(settings.database_url or URL.create("sqlite", database=str(file)))
    # Parameters hold answers and tokens, which must stay out of logged errors.
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": settings.web_threads + 10}
    if url.get_backend_name() != "sqlite":
        # Last in, first out, so that a connection that has prepared the common statements is the one used.
        engine = create_engine(url, pool_use_lifo=True, connect_args={"connect_timeout": 5}, **options)
        _ping_when_idle(engine)
        event.listen(engine, "connect", _require_utf8, insert=True)  # Before SQLAlchemy's own first query.
        return engine
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"}, **options)

    @event.listens_for(engine, "connect")
    def _configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}").close()
        # SQLite's own lower() knows only ASCII, and it has nothing that removes accents.
        connection.create_function("lower", 1, lambda value: value and value.lower(), deterministic=True)
        connection.create_function("fold", 1, search.fold, deterministic=True)

    return engine


def _ping_when_idle(engine: Engine) -> None:
    """As `pool_pre_ping`, which replaces dead connections, but not for one that has only just been used."""

    @event.listens_for(engine, "checkin")
    def _note(_: object, entry: ConnectionPoolEntry) -> None:
        entry.info["used_at"] = time.monotonic()

    @event.listens_for(engine, "checkout")
    def _ping(connection: Any, entry: ConnectionPoolEntry, _: object) -> None:
        if time.monotonic() - entry.info.get("used_at", math.inf) > TRUSTED_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except engine.dialect.loaded_dbapi.Error as error:
                raise InvalidatePoolError from error


def _require_utf8(connection: Any, _: object) -> None:
    """No other encoding holds every character that a student can type."""
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        connection.close()
        raise Refused(
            f"The database (KEYMARK_DATABASE_URL) has the encoding {encoding}, and Keymark needs UTF8. Make another "
            "with `createdb --encoding UTF8 --locale C.UTF-8 --template template0`, and move any data with pg_dump."
        )


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "lti_tool:migrations")
    return config


def migrate(engine: Engine, data_dir: Path) -> None:
    """Bring the tables up to date. Any number of processes may start at once."""
    with altering(engine, data_dir) as connection:
        upgrade(connection)


@contextmanager
def altering(engine: Engine, data_dir: Path) -> Iterator[Connection]:
    """One transaction in which tables may be changed, in one process at a time."""
    with FileLock(data_dir / "migrate.lock"), engine.connect() as connection:
        connection.detach()  # So that one without foreign keys is never reused.
        if engine.name == "sqlite":
            # SQLite alters a table by rebuilding it, and dropping the old one must not cascade.
            connection.execute(text("PRAGMA foreign_keys=OFF"))
            connection.execute(text("BEGIN IMMEDIATE"))
        else:
            connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('keymark migrations'))"))
        yield connection
        connection.commit()


def upgrade(connection: Connection, target: str = "head") -> None:
    config = alembic_config()
    config.attributes["connection"] = connection
    try:
        with _keeping_sequences(connection):
            command.upgrade(config, target)
    except CommandError as error:
        raise Refused(f"This data needs a newer release of Keymark. {error}") from error


@event.listens_for(Table, "before_create")
def never_reuse_ids(table: Table, *_: object, **__: object) -> None:
    """SQLite would give a deleted row's id to the next, and an open page or a worker would take one for the other.

    A listener, so that it also holds when a migration rebuilds a table.
    """
    table.dialect_options["sqlite"]["autoincrement"] = True


@contextmanager
def _keeping_sequences(connection: Connection) -> Iterator[None]:
    """A table that SQLite rebuilds forgets the ids of its deleted rows."""
    has_any = inspect(connection).has_table("sqlite_sequence")
    highest = connection.execute(text("SELECT name, seq FROM sqlite_sequence")).mappings().all() if has_any else []
    yield
    for row in highest:
        connection.execute(text("UPDATE sqlite_sequence SET seq = :seq WHERE name = :name AND seq < :seq"), dict(row))


def revision(connection: Connection) -> str | None:
    """The last migration applied. None for a database that Keymark has never opened."""
    return MigrationContext.configure(connection).get_current_revision()


@contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Every query sees the same moment, and no writer waits."""
    with engine.connect() as connection:
        begin = "BEGIN" if engine.name == "sqlite" else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        connection.execute(text(begin))
        yield connection


def scrub(engine: Engine) -> None:
    """Empty SQLite's write-ahead log, which keeps the bytes of deleted rows. Writers wait, so it soon gives up."""
    if engine.name == "sqlite":
        with engine.connect() as connection:
            connection.detach()
            connection.execute(text("PRAGMA busy_timeout=2000"))
            connection.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))


def lock(db: Session, row: Row) -> Row:
    """Keep other writers off `row` until this transaction ends, and reload it."""
    table = type(row)
    db.flush()
    if dialect_of(db) == "sqlite":
        execute_rowcount(db, update(table).where(table.id == row.id).values(id=table.id))
    db.refresh(row, with_for_update={"key_share": True, "of": table})
    return row


def get_or_create(db: Session, table: type[Row], **key: object) -> Row:
    """The row with this unique key. Two callers at once get the same one."""
    return db.scalar(select(table).filter_by(**key)) or db.get_one(table, _create(db, table, key))


def id_of(db: Session, table: type[Row], **key: object) -> int:
    """As `get_or_create`, without loading the row."""
    return db.scalar(select(table.id).filter_by(**key)) or _create(db, table, key)


def _create(db: Session, table: type[Row], key: dict[str, object]) -> int:
    made = db.scalar(upsert(dialect_of(db), table).values(**key).on_conflict_do_nothing().returning(table.id))
    return made or db.scalars(select(table.id).filter_by(**key)).one()


def dialect_of(db: Session) -> str:
    return db.get_bind().dialect.name


def upsert(dialect: str, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict. One that updates the row also locks it, on both databases."""
    return (sqlite if dialect == "sqlite" else postgresql).insert(table)


def execute_rowcount(db: Session, statement: Update | Delete) -> int:
    """Run an update or delete and count its rows: a claim succeeded if its conditional update changed one."""
    return cast(CursorResult, db.execute(statement, execution_options={"synchronize_session": False})).rowcount


def wake(db: Session, job: str) -> None:
    """Wake a worker for `job` (a name in `workers.JOBS`) once this transaction has committed."""
    db.info.setdefault("wake", set()).add(job)


def notify(db: Session, *keys: str) -> None:
    """End `runtime.broker.wait(key)` for each of these once this transaction has committed."""
    db.info.setdefault("notify", []).extend(keys)
