"""The `keymark` command. Commands import what they need when run, so that `--help` is quick."""

import json
import os
import pkgutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lti_tool.errors import Refused

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from lti_tool.authoring.importers.reading import Reader
    from lti_tool.runtime import Runtime
    from lti_tool.settings import Settings

OTHER_COMMANDS = ["grader.cli:COMMANDS", "lti_tool.demo.command:demo"]
"""A command, or a list of them, defined elsewhere."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        self._add_others()
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            self._add_others()
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            raise click.ClickException(str(refusal)) from refusal

    def _add_others(self) -> None:
        for found in map(pkgutil.resolve_name, OTHER_COMMANDS):
            for command in found if isinstance(found, list) else [found]:
                self.add_command(command)


@click.group(cls=Commands)
@click.version_option(package_name="keymark")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Instant feedback on free-text answers inside Moodle and Canvas."""
    ctx.obj = _bank_records  # For `grade`, which cannot import the importers: the grader is a library.


def _bank_records(file: Path, read: "Reader") -> Iterator[dict[str, Any]] | None:
    from lti_tool.authoring.importers import banks, question_files

    return question_files.records(file, read, _report) if banks.is_bank(file.name) else None


def _report(note: str) -> None:
    click.echo(note, err=True)


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--model",
    "model_dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder made by `keymark train`. Default: the shipped model.",
)
def questions(file: Path, model_dir: Path | None) -> None:
    """Print each question in FILE, a question bank or JSON Lines, with the rubric that it would be marked by."""
    import grader
    from lti_tool.authoring.importers import question_files

    model = cache(lambda: grader.Grader.load(model_dir))
    try:
        for record in question_files.records(file, lambda question: model().read(question), _report):
            click.echo(json.dumps(record))
    except grader.InputError as error:
        raise Refused(str(error)) from error


def read_settings() -> "Settings":
    from pydantic import ValidationError

    from grader import problems
    from lti_tool.settings import Settings

    try:
        return Settings()
    except ValidationError as error:
        lines = ("".join(f"KEYMARK_{name}: ".upper() for name in place) + message for place, message in problems(error))
        raise Refused("\n".join(lines)) from error


def start_logging() -> None:
    from lti_tool.operations import logs

    logs.start(read_settings().log_format)


@contextmanager
def _audited(action: str, detail: str = "") -> Iterator[tuple["Runtime", "Session"]]:
    """A transaction that also puts the command in the audit trail."""
    from lti_tool.runtime import Runtime
    from lti_tool.tables.audit import AuditEntry

    with closing(Runtime(read_settings())) as runtime, runtime.transaction() as db:
        db.add(AuditEntry(role="command line", action=action, detail=detail))
        yield runtime, db


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def serve(host: str, port: int) -> None:
    """Run the web server, and the workers too unless a broker is set."""
    from lti_tool.admin import accounts
    from lti_tool.server import Server

    start_logging()
    settings = read_settings()
    server = Server(settings, host, port).start()
    click.echo(f"Keymark is at {server.url} with its data in {settings.data_dir}")
    if not settings.embedded:
        click.echo("A broker is set, so marking and passback need `keymark worker`.")
    with server.runtime.transaction() as db:
        if accounts.account(db) is None:
            click.echo(f"To use {server.url}/admin, set a password with `keymark admin-password`.")
    server.wait()


@main.command()
@click.option(
    "--queue", "queues", multiple=True, type=click.Choice(["grading", "passback"]), help="Do only this kind of work."
)
def worker(queues: tuple[str, ...]) -> None:
    """Mark answers and send scores to the LMS, in a split deployment."""
    from lti_tool.runtime import Runtime
    from lti_tool.server import wait_for_signal
    from lti_tool.workers import Workers

    start_logging()
    settings = read_settings()
    if settings.embedded:
        raise Refused("KEYMARK_BROKER_URL is not set. Without a broker, `keymark serve` runs the workers itself.")
    if set(queues) == {"passback"}:
        os.nice(10)  # On a shared machine, feedback goes ahead of the gradebook.
    with closing(Runtime(settings)) as runtime, Workers(runtime, queues) as workers:
        click.echo(f"Working on: {', '.join(workers.queues)}")
        wait_for_signal()


@main.command("admin-password")
@click.password_option(help="Asked for if left out, which keeps it out of the shell's history.")
def admin_password(password: str) -> None:
    """Set the password for /admin, and sign everyone out of it."""
    from lti_tool.admin import accounts

    with _audited("Set the admin password") as (_, db):
        accounts.set_password(db, password)
    click.echo("The admin password is set.")


@main.command()
@click.option("--languages", is_flag=True, help="Fetch and try the model for languages other than English too.")
def doctor(languages: bool) -> None:
    """Check the settings, database, broker, workers, model, device and each LMS."""
    from lti_tool.operations.doctor import examine

    failed = False
    for level, part, text in examine(read_settings(), languages):
        colour = {"ok": "green", "warning": "yellow", "FAILED": "red"}[level]
        click.echo(f"{click.style(f'{level:8}', colour)} {part:9} {text}")
        failed |= level == "FAILED"
    raise SystemExit(int(failed))


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole database to FILE, a zip. Keymark may keep running."""
    from lti_tool.operations.backup import make

    rows = sum(make(read_settings(), file).rows.values())
    click.echo(f"Wrote {rows:,} rows to {file}. It does not hold the installation's secret: keep a copy of that too.")


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--keep-keys/--new-keys",
    help="Keep the backup's signing keys, API keys and invitations, if none has been withdrawn since it was made.",
)
def restore(file: Path, keep_keys: bool) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL."""
    from lti_tool.operations.backup import restore

    manifest = restore(read_settings(), file, keep_keys)
    made = f"{manifest.made_at:%Y-%m-%d %H:%M:%S} UTC"
    with _audited("Restore a backup", f"Made {made}"):
        click.echo(f"Restored {sum(manifest.rows.values()):,} rows, as they were at {made}.")
    if not keep_keys:
        click.echo("The signing key is new. API keys are suspended: reinstate those that you trust in /admin/api.")


@main.group()
def platform() -> None:
    """Connect an LMS."""


@platform.command("add")
@click.option("--issuer", required=True, help="The LMS's issuer, which Moodle calls its platform ID.")
@click.option("--client-id", required=True)
@click.option("--deployment-id", "deployment_ids", required=True, multiple=True, help="May be repeated.")
@click.option("--auth-url", required=True, help="The authentication request URL.")
@click.option("--token-url", required=True, help="The access token URL.")
@click.option("--jwks-url", required=True, help="The public key set URL.")
@click.option("--name", default="", help="What to call it in /admin.")
@click.option("--token-audience", default="", help="Only if the LMS wants one other than its token URL.")
def add_platform(**fields: Any) -> None:
    """Register an LMS, or add a deployment to one."""
    from lti_tool.launch import platforms

    details = platforms.Details.read(fields)
    with _audited("Add a platform", details.summary) as (_, db):
        name = platforms.add(db, details).name
    click.echo(f"Registered {name}.")


@platform.command("invite")
def invite_platform() -> None:
    """Print a one-time link for dynamic registration."""
    from lti_tool.launch import platforms

    with _audited("Invite a platform") as (runtime, db):
        token = platforms.invite(db)
    click.echo(f"{runtime.public_url}/lti/register?invite={token}")
