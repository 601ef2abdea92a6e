"""Everything one running Keymark holds: settings, database, keys, the broker, and its clients."""

import secrets
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import event
from sqlalchemy.orm import Session, sessionmaker

from lti_tool import database
from lti_tool.broker import Broker
from lti_tool.lti.http import Http
from lti_tool.lti.key_sets import KeySets
from lti_tool.lti.keys import Keyring
from lti_tool.lti.services import Services
from lti_tool.settings import Settings

T = TypeVar("T")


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
        self.broker = Broker(settings)
        event.listen(self.sessions, "after_commit", self._send_messages)

        self.keyring = Keyring(self.sessions, self.secret)
        self.http = Http(settings.lms_timeout_seconds)
        self.key_sets = KeySets(self.http)
        self.services = Services(self.http, self.keyring)
        self._singletons: dict[Callable, Any] = {}
        self._singletons_lock = threading.RLock()

    def transaction(self) -> AbstractContextManager[Session]:
        """A session that commits at the end of the `with` block, or rolls back on an error."""
        return self.sessions.begin()

    def singleton(self, build: Callable[["Runtime"], T]) -> T:
        """The one `build(self)` of this process, for state that outlives a request or task, such as the model."""
        with self._singletons_lock:
            if build not in self._singletons:
                self._singletons[build] = build(self)
            return self._singletons[build]

    def close(self) -> None:
        self.stopping.set()
        self.broker.close()
        self.http.close()
        self.engine.dispose()

    def _send_messages(self, db: Session) -> None:
        if keys := db.info.pop("notify", ()):
            self.broker.notify(keys)
        for job in db.info.pop("wake", ()):
            self.broker.wake(job)


def installation_secret(settings: Settings) -> str:
    if settings.secret_key:
        return settings.secret_key.get_secret_value()
    path = settings.data_dir / "secret.key"
    with FileLock(settings.data_dir / "secret.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text().strip()
