"""Which locale a request is answered in, and what templates need to follow it."""

import json
from collections.abc import Callable
from contextlib import ExitStack

from flask import Flask, g, request
from markupsafe import Markup

import grader
from lti_tool import i18n
from lti_tool.i18n import catalogues


def install(app: Flask) -> None:
    app.jinja_env.add_extension("jinja2.ext.i18n")
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    # With the new style, values are escaped as they are put into a message.
    app.jinja_env.install_gettext_callables(i18n.translate, i18n.translate_plural, newstyle=True)  # type: ignore[attr-defined]
    for each in (in_locale, in_language, in_language_of, for_staff, script_messages):
        app.add_template_global(each)
    app.add_template_filter(i18n.translate, "translated")  # For a constant that `N_` marks.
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
    direction = "rtl" if grader.is_right_to_left(i18n.language()) else "ltr"
    return Markup('lang="{}" dir="{}"').format(i18n.current.get().replace("_", "-"), direction)


def text_attributes(language: str) -> dict[str, str]:
    """The attributes of an element that holds users' text on a question in this language.

    Right-to-left text often starts with a Latin term, which would mislead `auto`. Any other question may yet get an
    answer that runs from right to left.
    """
    return {"lang": language, "dir": "rtl" if grader.is_right_to_left(language) else "auto"}


def in_language(language: str) -> Markup:
    return Markup('lang="{lang}" dir="{dir}"').format(**text_attributes(language))


def in_language_of(question: grader.Question) -> Markup:
    return in_language(grader.language_of(question))


def for_staff(caller: Callable[[], str]) -> Markup:
    """`{% call for_staff() %}` holds staff's part of a preview, which is otherwise in the students' language."""
    with i18n.using(i18n.for_staff(i18n.current.get())):
        return Markup("<div {}>{}</div>").format(in_locale(), caller())


def script_messages() -> str:
    return json.dumps(catalogues.for_scripts(i18n.language()), ensure_ascii=False)
