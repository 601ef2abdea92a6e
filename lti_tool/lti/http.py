"""Every call to an LMS: bounded in time and size, never redirected, and with no token left in its errors."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.cookiejar import DefaultCookiePolicy
from importlib.metadata import version
from typing import Any

import requests
import urllib3
from markupsafe import Markup

MAX_REPLY_BYTES = 20_000_000
_JWT = r"eyJ[\w-]+\.[\w-]+\.[\w-]*"
_TOKEN_VALUE = r"""(?:(?<=access_token)|(?<=registration_token))["'\s:=]+[^\s"'&]+"""


@dataclass(frozen=True)
class LmsResponse:
    """`status` is None when none came; `reason` then says why."""

    status: int | None
    reason: str
    body: bytes = field(default=b"", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    next_url: str | None = None
    token: str = field(default="", repr=False)

    @property
    def ok(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    def json(self) -> Any:
        """None if the body is not JSON. The content type is no guide: Moodle labels its tokens as HTML."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    @property
    def summary(self) -> str:
        """What the LMS said, fit for a log. Moodle explains itself only in the reason phrase."""
        text = self.body[:100_000].decode(errors="replace")
        if text.lstrip().startswith("<"):
            text = Markup(re.sub(r"(?is)<(script|style|head)\b.*?(</\1>|$)", " ", text)).striptags()
        text = f"{self.reason} {text}"
        if self.token:
            text = text.replace(self.token, "[token]")
        return " ".join(re.sub(f"{_JWT}|{_TOKEN_VALUE}", " [token]", text).split())[:1000]

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "")
        try:
            return float(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None


class LmsError(Exception):
    """A call that failed or whose reply made no sense. `step` names the call."""

    def __init__(self, step: str, reply: LmsResponse) -> None:
        super().__init__(f"{reply.status or 'No reply:'} {reply.summary}")
        self.step = step
        self.reply = reply


class Http:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"Keymark/{version('keymark')}"  # Canvas refuses calls without one.
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))  # Registrations share hosts.

    def call(self, step: str, method: str, url: str, token: str = "", **options: Any) -> LmsResponse:
        """A 2xx reply, or `LmsError`."""
        reply = self._send(method, url, token, **options)
        if not reply.ok:
            raise LmsError(step, reply)
        return reply

    def close(self) -> None:
        self._session.close()

    def _send(
        self, method: str, url: str, token: str, headers: Mapping[str, str] | None = None, **options: Any
    ) -> LmsResponse:
        headers = {"Accept": "application/json", **(headers or {})}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        deadline = time.monotonic() + self._timeout
        try:
            with self._session.request(
                method, url, headers=headers, timeout=self._timeout, allow_redirects=False, stream=True, **options
            ) as response:
                body = bytearray()
                while chunk := response.raw.read1(65536, decode_content=True):
                    body += chunk
                    if time.monotonic() > deadline:
                        raise requests.Timeout
                    if len(body) > MAX_REPLY_BYTES:
                        return LmsResponse(None, "The reply was too large.")
                next_url = response.links.get("next", {}).get("url")
                return LmsResponse(
                    response.status_code, response.reason or "", bytes(body), response.headers, next_url, token
                )
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            return LmsResponse(None, f"Timed out after {self._timeout:g} seconds.")
        except requests.exceptions.SSLError:
            return LmsResponse(None, "The LMS's TLS certificate could not be verified.")
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            # Not the error's text, which quotes the URL: a registration's may hold a token.
            return LmsResponse(None, f"The connection failed ({type(error).__name__}).")
