"""PyLTI1p3's launch validation, with its gaps closed.

Left alone, the library accepts a replay, a missing `exp`, a wrong `azp` and another registration's nonce; allows no
clock skew; and needs third-party cookies. Here the state and nonce come from a `Login` that the caller has already
used up, and the signature is checked by `KeySets`. The library still runs the steps and checks each message type.
"""

from typing import Any, Self

import jwt
from pydantic import ValidationError
from pylti1p3.exception import LtiException
from pylti1p3.message_launch import MessageLaunch

from lti_tool.lti.claims import Claims
from lti_tool.lti.http import LmsError
from lti_tool.lti.key_sets import KeySets
from lti_tool.lti.names import CLAIM
from lti_tool.lti.refusals import LaunchRefused
from lti_tool.tables.platforms import Login


def validate(login: Login, id_token: str, key_sets: KeySets) -> Claims:
    """The claims of a good launch, or `LaunchRefused`."""
    launch = _Launch(login, id_token, key_sets)
    try:
        launch.validate()
    except LaunchRefused as refusal:
        refusal.person = str(launch.signed.get("name") or launch.signed.get("sub") or "")[:255]
        refusal.person_lms_id = str(launch.signed.get("sub") or "")[:255]
        refusal.deployment = str(launch.signed.get(CLAIM + "deployment_id") or "")[:255]
        raise
    return launch.claims


def locale_named(id_token: str) -> str:
    """Read before validation, so that a refusal is in the visitor's language too. It decides nothing else."""
    try:
        claims = jwt.decode(id_token, options={"verify_signature": False})
        return str(claims[CLAIM + "launch_presentation"]["locale"] or "")[:35]
    except (jwt.PyJWTError, KeyError, TypeError):
        return ""


class _Launch(MessageLaunch):
    claims: Claims

    def __init__(self, login: Login, id_token: str, key_sets: KeySets) -> None:
        unused: Any = object()  # The library's request, configuration, session and cookie services.
        super().__init__(unused, unused, unused, unused, requests_session=unused)
        self._login, self._platform, self._id_token, self._key_sets = login, login.platform, id_token, key_sets
        self.signed: dict[str, Any] = {}

    def _refuse(self, cause: str, detail: object = "") -> LaunchRefused:
        return LaunchRefused(cause, str(detail), self._platform)

    def _get_request_param(self, key: str) -> str:
        return self._id_token if key == "id_token" else self._login.state

    def validate_state(self) -> Self:
        return self

    def save_launch_data(self) -> Self:
        return self

    def validate_jwt_format(self) -> Self:
        try:
            super().validate_jwt_format()
        except LtiException as error:
            raise self._refuse("message", error) from error
        if not isinstance(self._jwt["body"], dict):
            raise self._refuse("message", "The token's body is not a JSON object")
        return self

    def validate_nonce(self) -> Self:
        if self._jwt["body"].get("nonce") != self._login.nonce:
            raise self._refuse("nonce")
        return self

    def validate_registration(self) -> Self:
        body: Any = self._jwt["body"]
        ours = self._platform.client_id
        # No other audience is trusted, which the Security Framework says must then be refused.
        if body.get("aud") not in (ours, [ours]) or body.get("azp") not in (ours, None):
            raise self._refuse("audience", f"aud is {body.get('aud')!r} and azp is {body.get('azp')!r}")
        return self

    def validate_jwt_signature(self) -> Self:
        try:
            self.signed = self._key_sets.verify(self._platform, self._id_token, self._platform.client_id)
        except LmsError as error:
            raise self._refuse("keys", error) from error
        except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError) as error:
            raise self._refuse("clock", error) from error
        except jwt.InvalidIssuerError as error:
            raise self._refuse("audience", error) from error
        except (jwt.InvalidSignatureError, jwt.InvalidAlgorithmError) as error:
            raise self._refuse("signature", error) from error
        except (jwt.PyJWTError, TypeError, OverflowError) as error:  # The last two: a list or infinity as a time.
            raise self._refuse("message", error) from error
        return self

    def validate_deployment(self) -> Self:
        try:
            self.claims = Claims.model_validate(self.signed)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
            raise self._refuse("message", "; ".join(problems).replace(CLAIM, "")) from error
        if self.claims.deployment not in {known.lms_id for known in self._platform.deployments}:
            raise self._refuse("deployment", f"Deployment ID {self.claims.deployment}")
        return self

    def validate_message(self) -> Self:
        if not self.claims.choosing_content and not self.claims.resource_link:
            raise self._refuse("message", "No resource link")
        if not self.claims.choosing_content and not self.claims.target_link_uri:
            raise self._refuse("message", "No target link URI")
        try:
            super().validate_message()
        except (LtiException, TypeError) as error:  # The library indexes claims that may be null.
            raise self._refuse("message", error) from error
        return self
