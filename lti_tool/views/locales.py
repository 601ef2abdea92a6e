"""Which locale a request is answered in, and what templates need to follow it."""

import json
from contextlib import ExitStack

from flask import Flask, g, request
from markupsafe import Markup

from lti_tool import i18n
from lti_tool.i18n import catalogues


def install(app: Flask) -> None:
    app.jinja_env.add_extension("jinja2.ext.i18n")
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    # With the new style, values are escaped as they are put into a message.
    app.jinja_env.install_gettext_callables(i18n.translate, i18n.translate_plural, newstyle=True)  # type: ignore[attr-defined]
    app.jinja_env.globals.update(in_locale=in_locale, in_language=in_language, script_messages=script_messages)
    app.before_request(_follow_browser)
    app.teardown_request(_restore)


def follow(locale: str) -> None:
    """For the rest of this request."""
    g.setdefault("locales", ExitStack()).enter_context(i18n.using(locale))


def _follow_browser() -> None:
    """Until a launch names a locale. The API's errors are for programmers, and stay in English."""
    if not request.path.startswith("/api/"):
        locale = i18n.negotiate(*request.accept_languages.values())
        follow(locale if request.path.startswith(("/lti/login", "/lti/launch", "/s/")) else i18n.for_staff(locale))


def _restore(_: BaseException | None) -> None:
    g.pop("locales", ExitStack()).close()


def in_locale() -> Markup:
    """The attributes of an element that holds Keymark's own words."""
    locale = i18n.current.get()
    return Markup('lang="{}" dir="{}"').format(locale.replace("_", "-"), i18n.direction(locale))


def in_language(language: str | None) -> Markup:
    """The attributes of an element that holds users' text on a question in this language. None is "not known".

    Right-to-left text often starts with a Latin term, which would mislead `auto`. Any other question may yet get an
    answer that runs from right to left.
    """
    right_to_left = language and i18n.direction(language) == "rtl"
    return Markup('lang="{}" dir="{}"').format(language or "", "rtl" if right_to_left else "auto")


def script_messages() -> str:
    return json.dumps(catalogues.for_scripts(i18n.language()), ensure_ascii=False)
