"""Each LMS's public keys: cached, and fetched again as soon as the LMS signs with one we have not seen."""

import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

import jwt

from lti_tool.lti.http import Http, LmsError
from lti_tool.tables.platforms import Platform

CLOCK_SKEW_SECONDS = 60
FRESH_SECONDS = 3600
USABLE_SECONDS = 24 * 3600
"""While the LMS cannot serve its key set, the last good one serves for this long."""
PATIENCE_SECONDS = 5
"""How long a launch waits for another's fetch. None waits on an LMS that has just failed, to spare the web threads."""
FETCHES_PER_MINUTE = 12
"""Anyone can send a made-up key id, and that must not make us flood the LMS."""


@dataclass
class _Cache:
    keys: dict[str, Any] = field(default_factory=dict)
    fetched_at: float = float("-inf")
    tries: deque[float] = field(default_factory=lambda: deque([float("-inf")], maxlen=FETCHES_PER_MINUTE))
    error: LmsError | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class KeySets:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._caches: dict[tuple[int, str], _Cache] = defaultdict(_Cache)

    def verify(self, platform: Platform, token: str, audience: str, require: tuple[str, ...] = ()) -> dict[str, Any]:
        """The claims of a token that `platform` signed for `audience`. Raises `jwt.InvalidTokenError` or `LmsError`."""
        kid = jwt.get_unverified_header(token).get("kid")
        if not kid:
            raise jwt.InvalidSignatureError("The token names no key (kid)")
        cache, arrived = self._caches[platform.id, platform.jwks_url], time.monotonic()

        def decode() -> dict[str, Any]:
            if kid not in cache.keys or arrived - cache.fetched_at > USABLE_SECONDS:
                raise jwt.InvalidSignatureError("The LMS's key set has no key with the token's kid")
            return jwt.decode(
                token,
                cache.keys[kid],
                ["RS256"],
                audience=audience,
                issuer=platform.issuer,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iat", *require]},
            )

        if cache.keys and arrived - cache.fetched_at > FRESH_SECONDS and arrived - cache.tries[-1] > 60:
            self._refresh(platform, cache, arrived, patience=0)
        try:
            return decode()
        except jwt.InvalidSignatureError:
            self._refresh(platform, cache, arrived, patience=0 if cache.error else PATIENCE_SECONDS)
            if cache.error:
                raise LmsError(cache.error.step, cache.error.reply) from None
            return decode()

    def fetch(self, platform: Platform) -> dict[str, Any]:
        """The LMS's RSA keys by key id, read now."""
        reply = self._http.call("keys", "GET", platform.jwks_url)
        try:
            found = jwt.PyJWKSet.from_dict(reply.json()).keys
        except (jwt.PyJWTError, AttributeError, TypeError, ValueError) as error:
            raise LmsError("keys", reply) from error
        return {key.key_id: key.key for key in found if key.key_id and key.key_type == "RSA"}

    def _refresh(self, platform: Platform, cache: _Cache, arrived: float, patience: float) -> None:
        if not cache.lock.acquire(timeout=patience):
            return
        try:
            just_tried = cache.tries[-1] > arrived  # A class launching together shares one fetch.
            if just_tried or (len(cache.tries) == FETCHES_PER_MINUTE and arrived - cache.tries[0] < 60):
                return
            try:
                cache.keys, cache.fetched_at, cache.error = self.fetch(platform), time.monotonic(), None
            except LmsError as error:
                cache.error = error
            cache.tries.append(time.monotonic())
        finally:
            cache.lock.release()
