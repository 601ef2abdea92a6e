"""The web server, with the workers inside it when there is no broker."""

import gc
import signal
import socket
import threading
from typing import Any, Self

from waitress import wasyncore
from waitress.server import create_server

from lti_tool.app import create_app
from lti_tool.authoring.importers import MAX_BYTES
from lti_tool.dispatcher import Dispatcher
from lti_tool.errors import Refused
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.workers import Workers


class Server:
    """Listens from the moment it is created; port 0 takes a free one. `workers=False` leaves all work waiting.

    Until `start`, `app.wsgi_app` may be wrapped in middleware.
    """

    def __init__(self, settings: Settings, host: str = "127.0.0.1", port: int = 8000, workers: bool = True) -> None:
        try:
            listener = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
            )
        except OSError as error:
            raise Refused(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port.") from error
        self.port: int = listener.getsockname()[1]
        self.url = settings.public_url or f"http://localhost:{self.port}"
        try:
            self.runtime = Runtime(settings, self.url)
        except BaseException:
            listener.close()
            raise
        self.app = create_app(self.runtime)
        self._workers = Workers(self.runtime) if workers and settings.embedded else None
        self._channels: dict[int, Any] = {}
        self._web = create_server(
            self.app,
            map=self._channels,
            sockets=[listener],
            threads=settings.web_threads,
            connection_limit=900,  # Under the usual limit of 1,024 open files.
            channel_timeout=30,
            cleanup_interval=5,
            backlog=2048,
            asyncore_use_poll=True,
            max_request_body_size=4 * MAX_BYTES,  # So that the view, which can explain, refuses most oversized uploads.
            ident="Keymark",
        )
        self._web.task_dispatcher = Dispatcher(self._web.task_dispatcher, settings.web_threads)
        self._thread = threading.Thread(target=self._web.run, name="web", daemon=True)

    def start(self) -> Self:
        self._thread.start()
        if self._workers:
            self._workers.start()
        return self

    def wait(self) -> None:
        """Serve until interrupted, then stop."""
        wait_for_signal()
        self.stop()

    def stop(self) -> None:
        if self._workers:
            self._workers.stop()
        self._web.task_dispatcher.shutdown()
        if self._thread.is_alive():
            self._web.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
            self._thread.join(5)
        else:
            wasyncore.close_all(self._channels)
        self.runtime.close()

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop()


def wait_for_signal() -> None:
    """For a process that has finished starting: block until Ctrl+C or SIGTERM."""
    # By default the collector stops one request in ten for 2 ms, and now and then walks every library's objects.
    gc.freeze()
    gc.set_threshold(50_000)
    received = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: received.set())
    while not received.wait(0.5):  # Python runs a handler only when the main thread wakes.
        pass
