"""Logs, as text or as one JSON object a line, with no answer and no token in either."""

import logging
import re
import traceback
from typing import Any

from pythonjsonlogger.json import JsonFormatter
from sqlalchemy.exc import OperationalError

REQUESTS = "lti_tool.requests"
_LAUNCH_TOKEN = re.compile(r"(?<=/s/)[\w-]+")


class _Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have left the full text there.
        return _LAUNCH_TOKEN.sub("TOKEN", super().format(record))  # The web server logs paths.

    def formatException(self, ei: Any) -> str:
        """Where it happened and its kind. Its text may quote an answer, as a failed constraint's or parser's does."""
        error = ei[1]
        parts: list[str] = []
        while error is not None and len(parts) < 5:
            outage = error.orig if isinstance(error, OperationalError) else ""
            said = error.strerror if isinstance(error, OSError) else outage
            parts.append(f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__} {said or ''}")
            error = error.__cause__
        return "\ncaused by\n".join(parts)


class _DiscreetJson(_Discreet, JsonFormatter):
    pass


def start(form: str) -> None:
    """JSON is for a collector, and adds a line for each request."""
    handler = logging.StreamHandler()
    if form == "json":
        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(_DiscreetJson("%(levelname)s %(name)s %(message)s", rename_fields=names, timestamp="time"))
    else:
        handler.setFormatter(_Discreet("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("lti_tool").setLevel(logging.INFO)
    logging.getLogger(REQUESTS).setLevel(logging.INFO if form == "json" else logging.WARNING)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A short queue is normal when a class submits.
