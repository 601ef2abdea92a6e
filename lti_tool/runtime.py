"""Everything one running Keymark holds: settings, database, keys, the queue, and its clients."""

import secrets
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import event
from sqlalchemy.orm import Session, sessionmaker

from lti_tool import database
from lti_tool.lti.http import Http
from lti_tool.lti.key_sets import KeySets
from lti_tool.lti.keys import Keyring
from lti_tool.lti.services import Services
from lti_tool.settings import Settings
from lti_tool.tasks.queue import Queue

Part = TypeVar("Part")


class Runtime:
    """Creating one migrates the database and, on first start, generates the secret and the signing key."""

    def __init__(self, settings: Settings, local_url: str = "http://localhost:8000") -> None:
        self.settings = settings
        self.public_url = settings.public_url or local_url
        self.stopping = threading.Event()

        with database.explained():
            self.engine = database.connect(settings)
            self.secret = installation_secret(settings)
            database.migrate(self.engine, settings.data_dir)
        self.sessions = sessionmaker(self.engine, expire_on_commit=False)
        self.queue = Queue(settings)
        event.listen(self.sessions, "after_commit", self._send_wake_ups)

        self.keyring = Keyring(self.sessions, self.secret)
        self.http = Http(settings.lms_timeout_seconds)
        self.key_sets = KeySets(self.http)
        self.services = Services(self.http, self.keyring)
        self._parts: dict[Callable, Any] = {}
        self._parts_lock = threading.RLock()

    def transaction(self) -> AbstractContextManager[Session]:
        """A session that commits at the end of the `with` block, or rolls back on an error."""
        return self.sessions.begin()

    def part(self, build: Callable[["Runtime"], Part]) -> Part:
        """The one `build(self)` of this process, for state that outlives a request or task, such as the model."""
        with self._parts_lock:
            if build not in self._parts:
                self._parts[build] = build(self)
            return self._parts[build]

    def close(self) -> None:
        self.stopping.set()
        self.queue.close()
        self.http.close()
        self.engine.dispose()

    def _send_wake_ups(self, db: Session) -> None:
        for job in db.info.pop("wake", ()):
            self.queue.wake(job)


def installation_secret(settings: Settings) -> str:
    if settings.secret_key:
        return settings.secret_key.get_secret_value()
    path = settings.data_dir / "secret.key"
    with FileLock(settings.data_dir / "secret.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text().strip()
