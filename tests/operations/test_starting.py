"""The command line, first start, and migrations."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from lti_tool import database
from lti_tool.errors import Refused
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.base import Base
from lti_tool.tables.platforms import Platform
from tests.services import command_line

ADD = (
    "platform add --issuer https://lms.example --client-id abc --auth-url https://lms.example/auth "
    "--token-url https://lms.example/token --jwks-url https://lms.example/keys --deployment-id"
)


def run(folder, command, **variables):
    return command_line(*command.split(), data_dir=folder, **variables)


def imported_by(code, *arguments):
    report = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", report, *arguments], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_help_imports_nothing_heavy():
    modules = imported_by("from lti_tool.cli import main; main()", "--help")
    assert "serve" in modules
    assert not modules & {"torch", "flask", "sqlalchemy", "celery", "numpy"}


def test_the_split_web_process_never_imports_torch(tmp_path):
    code = (
        "from lti_tool.server import Server, Settings; "
        "settings = Settings(data_dir=sys.argv[1], broker_url='redis+socket://' + sys.argv[1] + '/none'); "
        "Server(settings, port=0).start().stop()"
    )
    modules = imported_by(code, str(tmp_path))
    assert "lti_tool.views.student" in modules
    assert "torch" not in modules


def test_platform_add_can_be_repeated_for_more_deployments(tmp_path):
    assert [run(tmp_path, f"{ADD} {deployment}").exit_code for deployment in "121"] == [0, 0, 0]
    with closing(Runtime(Settings(data_dir=tmp_path))) as runtime, runtime.sessions() as db:
        assert [each.lms_id for each in db.scalars(select(Platform)).one().deployments] == ["1", "2"]
    assert all((tmp_path / name).stat().st_mode & 0o077 == 0 for name in ("secret.key", "keymark.db"))


@pytest.mark.parametrize(
    ("command", "variables", "message"),
    [
        (f"{ADD} 1 --jwks-url keys", {}, "jwks url: must be a full web address"),
        ("admin-password --password short", {}, "at least 12 characters"),
        ("worker", {}, "KEYMARK_BROKER_URL is not set"),
        ("platform invite", {"public_url": "keymark.example"}, "KEYMARK_PUBLIC_URL: must be an address"),
        ("platform invite", {"database_url": "mysql://u:hunter2@db/x"}, "must start with postgresql://"),
        (
            "platform invite",
            {"database_url": "postgresql://u:hunter2@/x?host={folder}"},
            "Cannot open the database",
        ),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(tmp_path, command, variables, message):
    result = run(tmp_path, command, **{name: value.format(folder=tmp_path) for name, value in variables.items()})
    assert (result.exit_code, message in result.output, "hunter2" in result.output) == (1, True, False), result.output


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_every_answer_is_refused(tmp_path, postgres, encoding):
    url = postgres.new_database(f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    for command in ("platform invite", f"backup {tmp_path}/backup.zip"):
        result = run(tmp_path, command, database_url=url)
        assert (result.exit_code, f"encoding {encoding}, and Keymark needs UTF8" in result.output) == (1, True)


def test_a_connection_that_died_while_idle_is_replaced(tmp_path, postgres):
    settings = Settings(data_dir=tmp_path, database_url=postgres.new_database())
    with database.opened(settings) as engine, database.opened(settings) as other:
        with engine.connect() as connection:
            first = connection.scalar(text("SELECT pg_backend_pid()"))
        with other.connect() as connection:
            assert connection.scalar(text("SELECT pg_terminate_backend(:pid, 10000)"), {"pid": first})
        time.sleep(database.TRUSTED_SECONDS)
        with engine.connect() as connection:
            assert connection.scalar(text("SELECT pg_backend_pid()")) != first


def test_migrations_build_exactly_the_tables_in_the_code(server):
    with server.runtime.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_starting_together_or_again_gives_one_key(tmp_path, new_database_url):
    settings = Settings(data_dir=tmp_path, database_url=new_database_url())

    def start(_):
        with closing(Runtime(settings)) as runtime, runtime.sessions() as db:
            return runtime.secret, runtime.keyring.key_set(db)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(start, range(3))) == [start(0)] * 3
    assert len(start(0)[1]["keys"]) == 1


def test_a_database_from_a_newer_release_is_left_alone(tmp_path):
    with closing(Runtime(Settings(data_dir=tmp_path))) as runtime, runtime.transaction() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Refused, match="newer release"):
        Runtime(Settings(data_dir=tmp_path))
