"""The LMS's own key, its check of what tools sign, and its short-lived tickets."""

import secrets
import time
from pathlib import Path
from typing import Any

import jwt
import requests
from jwcrypto.jwk import JWK

from lti_tool.demo.records import Json, Tool


class Signer:
    def __init__(self, file: Path | None = None):
        if file and file.exists():
            self._key = JWK.from_pem(file.read_bytes())
        else:
            self._key = JWK.generate(kty="RSA", size=2048)
            if file:
                file.touch(mode=0o600)
                file.write_bytes(self._key.export_to_pem(private_key=True, password=None))
        self.kid = self._key.thumbprint()
        self.private_key = self._key.get_op_key("sign")

    @property
    def jwks(self) -> Json:
        return {"keys": [self._key.export_public(as_dict=True) | {"kid": self.kid, "alg": "RS256", "use": "sig"}]}

    def sign(self, claims: Json) -> str:
        return jwt.encode(claims, self.private_key, "RS256", headers={"kid": self.kid})


class ToolKeys:
    """Tools' key sets: cached, and fetched again when a message names a key that is not in them."""

    def __init__(self) -> None:
        self._fetched: dict[str, Json] = {}

    def verify(self, tool: Tool, token: str, audience: str) -> Json:
        """Raises `jwt.PyJWTError`, or `requests.RequestException` if the key set cannot be fetched."""
        kid = jwt.get_unverified_header(token).get("kid")
        key = _find_key(tool.jwks or self._fetched.get(tool.jwks_url, {}), kid)
        if key is None and tool.jwks is None:
            reply = requests.get(tool.jwks_url, timeout=10)
            reply.raise_for_status()
            self._fetched[tool.jwks_url] = reply.json()
            key = _find_key(reply.json(), kid)
        if key is None:
            raise jwt.InvalidKeyError("the tool's key set has no signing key with this kid")
        return jwt.decode(token, key, ["RS256"], audience=audience, options={"require": ["iss", "iat", "exp"]})


def _find_key(jwks: Json, kid: str | None) -> jwt.PyJWK | None:
    # Canvas passes over a key without `alg` and `use`.
    usable = (key for key in jwks.get("keys", []) if key.get("alg") == "RS256" and key.get("use") == "sig")
    return next((jwt.PyJWK(key) for key in usable if kid and key.get("kid") == kid), None)


class Tickets:
    """Random names for values, good for an hour: message hints, access tokens and the like."""

    LIFETIME = 3600

    def __init__(self) -> None:
        self._issued: dict[tuple[str, str], tuple[float, Any]] = {}

    def issue(self, kind: str, value: Any) -> str:
        name = secrets.token_urlsafe(24)
        self._issued[kind, name] = (time.monotonic() + self.LIFETIME, value)
        return name

    def read(self, kind: str, name: str) -> Any:
        expires, value = self._issued.get((kind, name), (0, None))
        return value if time.monotonic() < expires else None

    def redeem(self, kind: str, name: str) -> Any:
        """As `read`, but only once."""
        expires, value = self._issued.pop((kind, name), (0, None))
        return value if time.monotonic() < expires else None

    def revoke(self, kind: str) -> None:
        for key in [key for key in list(self._issued) if key[0] == kind]:
            self._issued.pop(key, None)
