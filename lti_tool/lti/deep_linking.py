"""The signed reply that places a quiz in the LMS."""

from typing import Any

from pylti1p3.deep_link import DeepLink
from pylti1p3.registration import Registration

from lti_tool.lti import names, quirks
from lti_tool.lti.claims import Claims
from lti_tool.lti.keys import Keyring
from lti_tool.tables.platforms import Platform

FRAME_SIZE = {"width": 800, "height": 700}


def request_from(claims: Claims) -> dict[str, Any] | None:
    """What must be remembered from a deep-linking launch in order to answer it."""
    if not claims.choosing_content or claims.deep_linking is None:
        return None
    return claims.deep_linking.model_dump() | {
        "deployment": claims.deployment,
        "accept_lineitem": quirks.takes_line_item(claims),
    }


def item(request: dict[str, Any], launch_url: str, title: str, content_id: str, grading: str) -> dict[str, Any]:
    """`grading` is a value of `Link.grading`."""
    link: dict[str, Any] = {
        "type": "ltiResourceLink",
        "title": title,
        "url": launch_url,
        "custom": {names.CONTENT_PARAMETER: content_id, names.GRADING_PARAMETER: grading},
    }
    if "iframe" in request["accept_presentation_document_targets"]:
        link["iframe"] = FRAME_SIZE
    if grading == "activity":
        link["lineItem"] = {
            "scoreMaximum": names.MAXIMUM,
            "label": title,
            "resourceId": content_id,
            "tag": "keymark",
            "submissionReview": {"url": launch_url},
        }
    return link


def response(keyring: Keyring, platform: Platform, request: Any, items: list[dict[str, Any]]) -> str:
    """No items means that the teacher cancelled."""
    registration = Registration().set_issuer(platform.issuer).set_client_id(platform.client_id)
    claims: dict[str, Any] = DeepLink(registration, request["deployment"], request).get_message_jwt([])
    # The library's items have no frame size, its `data` may be null, and it leaves no room for clock skew.
    claims |= {names.DEEP_LINKING + "content_items": items, "aud": platform.issuer, "iat": claims["iat"] - 60}
    return keyring.sign({name: value for name, value in claims.items() if value is not None})
