"""Backup and restore: a zip of one JSON Lines file a table, the same for SQLite and PostgreSQL.

Tables are read from the database's own catalogue, not from the code. So a new table needs nothing here, and a backup
from an older release is loaded into that release's tables and then migrated.
"""

import base64
import json
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel
from sqlalchemy import (
    JSON,
    Connection,
    DateTime,
    LargeBinary,
    MetaData,
    Table,
    delete,
    event,
    func,
    select,
    text,
    update,
)
from sqlalchemy.exc import OperationalError, StatementError

from lti_tool import database
from lti_tool.errors import Refused
from lti_tool.lti import keys
from lti_tool.runtime import installation_secret
from lti_tool.settings import Settings
from lti_tool.tables.admin import AdminSession
from lti_tool.tables.api import ApiKey
from lti_tool.tables.base import UtcTime, now
from lti_tool.tables.platforms import Invitation, SigningKey

MANIFEST = "keymark-backup.json"
CHUNK, BINARY_CHUNK = 1000, 20
"""Rows held in memory at once."""
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, KeyError, TypeError, ValueError, StatementError)
_MADE_AT_START = {"signing_key", "heartbeat"}
"""A database with rows only in these has never been used."""


class Manifest(BaseModel):
    format: Literal[1] = 1
    made_at: datetime
    revision: str
    rows: dict[str, int]


def make(settings: Settings, path: Path) -> Manifest:
    """One moment's state, taken while Keymark runs. The file appears only when it is whole."""
    if path.exists():
        raise Refused(f"{path} already exists. Choose another name.")
    with database.opened(settings) as engine, database.snapshot(engine) as connection, ExitStack() as stack:
        if (revision := database.revision(connection)) is None:
            raise Refused("There is no Keymark database here. Check KEYMARK_DATA_DIR and KEYMARK_DATABASE_URL.")
        try:
            partial = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=path.parent))) / path.name
            partial.touch(mode=0o600)
            with partial.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED) as archive:
                    rows = {table.name: _dump(connection, table, archive) for table in _tables(connection)}
                    manifest = Manifest(made_at=now(), revision=revision, rows=rows)
                    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
                file.flush()
                os.fsync(file.fileno())
            partial.rename(path)
        except OSError as error:
            raise Refused(f"Cannot write {path}: {error.strerror}.") from error
    return manifest


def restore(settings: Settings, path: Path, keep_keys: bool = False) -> Manifest:
    """Fill an unused database, in one transaction: after any failure it is as it was."""
    with database.opened(settings) as engine, database.altering(engine, settings.data_dir) as connection:
        _clear(connection)
        try:
            with ZipFile(path) as archive:
                manifest = Manifest.model_validate_json(archive.read(MANIFEST))
                database.upgrade(connection, manifest.revision)
                rows = {table.name: _load(connection, table, archive) for table in _tables(connection)}
        except OperationalError:
            raise
        except _DAMAGE as error:
            raise Refused(f"{path} is not a whole Keymark backup ({type(error).__name__}).") from error
        if rows != manifest.rows:
            raise Refused(f"{path} is not a whole Keymark backup: rows are missing.")
        database.upgrade(connection)
        _end_credentials(connection, keep_keys)
        secret = installation_secret(settings)
        if not all(keys.opens(pem, secret) for pem in connection.scalars(select(SigningKey.encrypted_pem))):
            raise Refused(
                "This backup's signing keys need the secret that it was made under. Put that secret.key in "
                "KEYMARK_DATA_DIR, or set KEYMARK_SECRET_KEY. If it is lost, leave out --keep-keys."
            )
    return manifest


def _end_credentials(connection: Connection, keep_keys: bool) -> None:
    """A backup cannot know what was revoked after it was made, so nothing in it lets anyone in unasked."""
    connection.execute(delete(AdminSession))
    if not keep_keys:
        connection.execute(delete(SigningKey))  # The next start makes one.
        connection.execute(delete(Invitation))
        connection.execute(update(ApiKey).values(suspended=True))


def _tables(connection: Connection) -> list[Table]:
    """Parents first."""
    metadata = MetaData()

    @event.listens_for(metadata, "column_reflect")
    def _portable(_inspector: object, _table: object, column: dict[str, Any]) -> None:
        if isinstance(column["type"], DateTime):
            column["type"] = UtcTime()
        elif isinstance(column["type"], JSON):
            column["type"] = JSON(none_as_null=True)

    metadata.reflect(connection)
    return [table for table in metadata.sorted_tables if table.name != "alembic_version"]


def _chunk(table: Table) -> int:
    return BINARY_CHUNK if any(isinstance(column.type, LargeBinary) for column in table.columns) else CHUNK


def _as_text(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else base64.b64encode(value).decode()


def _dump(connection: Connection, table: Table, archive: ZipFile) -> int:
    count = 0
    query = select(table).order_by(*table.primary_key).execution_options(yield_per=_chunk(table))
    with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as file:
        for row in connection.execute(query).mappings():
            file.write(json.dumps(dict(row), default=_as_text).encode() + b"\n")
            count += 1
    return count


def _load(connection: Connection, table: Table, archive: ZipFile) -> int:
    from_text: dict[type, Callable[[str], object]] = {UtcTime: datetime.fromisoformat, LargeBinary: base64.b64decode}
    parsers = {
        each.name: from_text[kind] for each in table.columns for kind in from_text if isinstance(each.type, kind)
    }
    with archive.open(f"{table.name}.jsonl") as file:
        while rows := [dict(json.loads(line)) for line in islice(file, _chunk(table))]:
            for row in rows:
                row.update({name: parse(row[name]) for name, parse in parsers.items() if row[name] is not None})
            connection.execute(table.insert(), rows)
    if connection.dialect.name == "postgresql":  # Rows that come with their ids do not advance the sequence.
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
    return connection.scalars(select(func.count()).select_from(table)).one()


def _clear(connection: Connection) -> None:
    """Drop the tables that merely starting Keymark has made."""
    tables = _tables(connection)
    ours = database.revision(connection) is not None
    for table in tables:
        if not ours or (table.name not in _MADE_AT_START and connection.execute(select(table).limit(1)).first()):
            raise Refused("This database is in use, and a restore replaces nothing. Point Keymark at an empty one.")
    for table in reversed(tables):
        table.drop(connection)
    connection.execute(text("DROP TABLE IF EXISTS alembic_version"))
