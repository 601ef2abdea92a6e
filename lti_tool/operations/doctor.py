"""`keymark doctor`: try each thing that an installation depends on, and say how to mend what fails."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any, Literal, NamedTuple

from alembic.script import ScriptDirectory
from kombu.exceptions import OperationalError as BrokerError
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

import grader
from lti_tool import database
from lti_tool.admin import accounts
from lti_tool.broker import Broker
from lti_tool.errors import Refused
from lti_tool.grading.model import KNOWN_GOOD
from lti_tool.launch import registration
from lti_tool.lti.http import LmsError
from lti_tool.operations import heartbeats
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.platforms import Platform
from lti_tool.tables.quizzes import QuestionVersion

LOW_DISK_BYTES = 1e9
_IN_ENGLISH = KNOWN_GOOD, ["Ice is less dense than water.", "I had toast for breakfast."]
_IN_SPANISH = (
    {"question": "¿Por qué flota el hielo?", "references": ["Es menos denso que el agua."]},
    ["El hielo es menos denso que el agua.", "Hoy he desayunado una tostada."],
)
"""A question, with a right answer and a wrong one."""


class Finding(NamedTuple):
    level: Literal["ok", "warning", "FAILED"]
    part: str
    text: str


def examine(settings: Settings, other_languages: bool = False) -> Iterator[Finding]:
    """The model for other languages is tried if that is asked for, or a question needs it."""
    yield from _settings(settings)
    yield _broker(settings)
    try:
        yield _database(settings)
        runtime = Runtime(settings)
    except Refused as refusal:
        yield Finding("FAILED", "database", str(refusal))
    else:
        with closing(runtime):
            yield from _installation(runtime)
            yield from _platforms(runtime)
            other_languages = other_languages or _has_other_languages(runtime)
    yield from _models(settings, other_languages)


def _settings(settings: Settings) -> Iterator[Finding]:
    if (settings.public_url or "").startswith("https:"):
        yield Finding("ok", "settings", f"The public address is {settings.public_url}.")
    else:
        yield Finding("warning", "settings", "A real LMS needs an https:// address in KEYMARK_PUBLIC_URL.")
    for path in (settings.data_dir / "secret.key", settings.data_dir / "keymark.db"):
        if path.exists() and path.stat().st_mode & 0o077:
            yield Finding("FAILED", "settings", f"Other users have access to {path}. Run chmod 600 on it.")


def _broker(settings: Settings) -> Finding:
    if settings.embedded:
        return Finding("ok", "broker", "None is set, so `keymark serve` runs the workers.")
    try:
        with closing(Broker(settings)) as queue:
            queue.connect()
    except BrokerError as error:
        return Finding("FAILED", "broker", f"Cannot reach KEYMARK_BROKER_URL: {error}")
    return Finding("ok", "broker", "It answers.")


def _database(settings: Settings) -> Finding:
    """A check must not migrate tables that an older release may be using."""
    head = ScriptDirectory.from_config(database.alembic_config()).get_current_head()
    with database.opened(settings) as engine, engine.connect() as connection:
        if database.revision(connection) not in (None, head):
            raise Refused("Its tables belong to another release. If that is older, start this one to migrate them.")
        version = ".".join(map(str, connection.dialect.server_version_info or ()))
        return Finding("ok", "database", f"{engine.name} {version} answers.")


def _installation(runtime: Runtime) -> Iterator[Finding]:
    folder = runtime.settings.data_dir
    free = shutil.disk_usage(folder).free
    yield Finding("ok" if free > LOW_DISK_BYTES else "warning", "disk", f"{free / 1e9:.1f} GB is free in {folder}.")
    with runtime.sessions() as db:
        if accounts.account(db) is None:
            yield Finding("warning", "admin", "Nobody can sign in to /admin. Run `keymark admin-password`.")
        for queue, alive in heartbeats.alive(db).items():
            if alive:
                yield Finding("ok", "workers", f"A {queue} worker is at work.")
            else:
                yield Finding("warning", "workers", f"No {queue} worker has been heard from for a minute.")
        ours = runtime.keyring.key_set(db)
    if runtime.settings.public_url:
        url = f"{runtime.public_url}/lti/jwks"
        try:
            same = runtime.http.call("keys", "GET", url).json() == ours
        except LmsError as error:
            yield Finding("warning", "web", f"{url} cannot be read from here, and each LMS must read it. {error}")
        else:
            text = f"{url} {'serves' if same else 'does not serve'} this installation's keys."
            yield Finding("ok" if same else "FAILED", "web", text)


def _platforms(runtime: Runtime) -> Iterator[Finding]:
    with runtime.sessions() as db:
        platforms = db.scalars(select(Platform).filter_by(enabled=True).options(selectinload("*"))).all()
    if not platforms:
        yield Finding("warning", "LMS", "None is connected. Run `keymark platform invite`.")
    for platform in platforms:
        for check in registration.check_connection(runtime, platform):
            text = f"{platform.name}: {check.finding} {check.remedy} {check.reply}"
            yield Finding("ok" if check.passed else "FAILED", "LMS", text.strip())


def _has_other_languages(runtime: Runtime) -> bool:
    latest = select(func.max(QuestionVersion.id)).group_by(QuestionVersion.question_id)
    with runtime.sessions() as db:
        versions = db.scalars(select(QuestionVersion).where(QuestionVersion.id.in_(latest)))
        return any(grader.marking_language(each.spec) != grader.ENGLISH for each in versions)


def _models(settings: Settings, other_languages: bool) -> Iterator[Finding]:
    try:
        model = grader.Grader.load(settings.model_dir, settings.device)
    except Exception as error:
        yield Finding("FAILED", "model", f"It cannot be loaded: {error}")
        return
    yield _trial(model, "model", *_IN_ENGLISH)
    yield Finding("ok", "device", f"Marking runs on {model.device}.")
    if other_languages:
        yield _trial(model, "languages", *_IN_SPANISH)
    else:
        text = "No question needs the model for other languages. `keymark doctor --languages` fetches it ahead of time."
        yield Finding("ok", "languages", text)


def _trial(model: "grader.Grader", part: str, question: Mapping[str, Any], answers: list[str]) -> Finding:
    started = time.monotonic()
    try:
        results = model.grade(question, answers)
    except Exception as error:
        return Finding("FAILED", part, f"The model cannot be loaded or run: {error}")
    right, wrong = (result.score or 0 for result in results)
    text = f"{results[0].model_version} gave a right answer {right:g} and a wrong one {wrong:g}"
    return Finding("ok" if right > wrong else "FAILED", part, f"{text}, in {time.monotonic() - started:.1f} s.")
