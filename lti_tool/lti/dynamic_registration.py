"""How Keymark describes itself to an LMS: dynamic registration, and Canvas's developer key."""

from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, ValidationError

from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.lti import names, quirks
from lti_tool.lti.claims import Id, Message, Product, Url
from lti_tool.lti.http import Http, LmsError

TITLE = "Keymark"
DESCRIPTION = "Short free-text questions with instant feedback on each key point."
CANVAS_PLACEMENTS = ("assignment_selection", "link_selection", "editor_button")
_CANVAS = "https://canvas.instructure.com/lti/"


class Configuration(Message):
    issuer: str
    authorization_endpoint: Url
    token_endpoint: Url
    jwks_uri: Url
    registration_endpoint: Url
    authorization_server: str = ""
    scopes_supported: tuple[str, ...] = tuple(names.SCOPES)
    product: Product = Field(Product(), validation_alias=names.PLATFORM_CONFIGURATION)

    @property
    def canvas(self) -> bool:
        return self.product.product_family_code == "canvas"


class _Installed(Message):
    deployment_id: str = ""


class Registered(Message):
    client_id: Id
    deployment_id: str = ""
    tool: _Installed = Field(_Installed(), validation_alias=names.TOOL_CONFIGURATION)

    @property
    def deployment_ids(self) -> list[str]:
        """Blackboard gives none, and nor does a Canvas without the Apps page, until the tool is installed."""
        return list(filter(None, [self.tool.deployment_id or self.deployment_id]))


def read_configuration(http: Http, url: str, token: str) -> Configuration:
    try:
        found = Configuration.model_validate(http.call("configuration", "GET", url, token).json())
    except LmsError as error:
        raise Refused(gettext("Keymark could not read the LMS's configuration. %(error)s", error=error)) from error
    except ValidationError as error:
        raise Refused(gettext("The LMS's address did not return an LTI configuration.")) from error
    if not quirks.may_claim_issuer(found.issuer, url, found.canvas):
        raise Refused(
            gettext(
                "The configuration claims the issuer %(issuer)s, but is served by another site.", issuer=found.issuer
            )
        )
    return found


def register(http: Http, configuration: Configuration, token: str, public_url: str) -> Registered:
    body = _client(configuration, public_url)
    try:
        reply = http.call("registration", "POST", configuration.registration_endpoint, token, json=body)
        return Registered.model_validate(reply.json())
    except LmsError as error:
        raise Refused(
            gettext("The LMS did not accept the registration. Start it again from the LMS. %(error)s", error=error)
        ) from error
    except ValidationError as error:
        raise Refused(gettext("The LMS's reply to the registration has no client ID.")) from error


def canvas_key(public_url: str) -> dict[str, Any]:
    launch_url = f"{public_url}/lti/launch"
    placements = [
        {"placement": name, "message_type": "LtiDeepLinkingRequest", "target_link_uri": launch_url}
        | {"selection_width": 900, "selection_height": 700}
        for name in CANVAS_PLACEMENTS
    ]
    return {
        "title": TITLE,
        "description": DESCRIPTION,
        "oidc_initiation_url": f"{public_url}/lti/login",
        "target_link_uri": launch_url,
        "public_jwk_url": f"{public_url}/lti/jwks",
        "scopes": list(names.SCOPES),
        "custom_fields": quirks.custom_parameters(canvas=True),
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(public_url).netloc,
                "tool_id": "keymark",
                "privacy_level": "public",
                "settings": {"text": TITLE, "icon_url": f"{public_url}/static/icon.svg", "placements": placements},
            }
        ],
    }


def _client(configuration: Configuration, public_url: str) -> dict[str, Any]:
    launch_url, icon_url = f"{public_url}/lti/launch", f"{public_url}/static/icon.svg"
    message: dict[str, Any] = {"type": "LtiDeepLinkingRequest", "target_link_uri": launch_url, "label": TITLE}
    tool = {
        "domain": urlsplit(public_url).netloc,  # Moodle wants the port here too.
        "target_link_uri": launch_url,
        "description": DESCRIPTION,
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "custom_parameters": quirks.custom_parameters(configuration.canvas),
        "messages": [message],
    }
    if configuration.canvas:
        message |= {"placements": [_CANVAS + name for name in CANVAS_PLACEMENTS], "icon_uri": icon_url}
        tool[_CANVAS + "privacy_level"] = "public"  # By default it would send no names.
    return {
        "application_type": "web",
        "client_name": TITLE,
        "logo_uri": icon_url,
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "token_endpoint_auth_method": "private_key_jwt",
        "initiate_login_uri": f"{public_url}/lti/login",
        "redirect_uris": [launch_url],
        "jwks_uri": f"{public_url}/lti/jwks",
        "scope": " ".join(scope for scope in names.SCOPES if scope in configuration.scopes_supported),
        names.TOOL_CONFIGURATION: tool,
    }
