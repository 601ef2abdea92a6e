"""The model that a grading worker holds."""

import gc
import logging
import threading
import time
from typing import TYPE_CHECKING

import grader
from lti_tool.runtime import Runtime

if TYPE_CHECKING:
    from grader import Grader

log = logging.getLogger(__name__)

RELOAD_SECONDS = 15
KNOWN_GOOD = {"question": "Why does ice float?", "references": ["It is less dense than water."]}


class LazyGrader:
    """This process's grader: `runtime.singleton(LazyGrader).get()`. Only jobs on the grading queue may use it."""

    def __init__(self, runtime: Runtime) -> None:
        self._settings = runtime.settings
        self._grader: Grader | None = None
        self._next_load = 0.0
        self._loading = threading.Lock()

    def get(self) -> "Grader | None":
        """None while it cannot be loaded."""
        with self._loading:
            if self._grader is None and time.monotonic() >= self._next_load:
                self._load()
            return self._grader

    def _load(self) -> None:
        try:
            loaded = grader.Grader.load(self._settings.model_dir, self._settings.device, wait=False)
            loaded.warm_up()
            self._grader = loaded
            gc.freeze()  # Or each full collection walks torch's objects, and holds an answer up by 300 ms.
            log.info("The grader is ready (model %s)", self._grader.version)
        except Exception as error:
            log.exception("The grader could not be loaded, so answers will wait: %s", error)
            self._next_load = time.monotonic() + RELOAD_SECONDS

    def works(self) -> bool:
        """Tells a bad answer from a broken model, which is dropped and loaded again later."""
        try:
            if self._grader and self._grader.grade(KNOWN_GOOD, ["It is lighter."]):
                return True
        except Exception:
            log.exception("The grader fails on every answer, so answers will wait")
        self._grader, self._next_load = None, time.monotonic() + RELOAD_SECONDS
        return False
