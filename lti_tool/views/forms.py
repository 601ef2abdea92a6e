"""Showing a refusal where it happened: on the form that was sent, with what was typed still in it.

A view only raises `Refused`. The page that the request came from is then rendered afresh, as a browser would get it,
and the request's values are put back into its form.
"""

import secrets
from urllib.parse import unquote, urlencode, urlsplit

from bs4 import BeautifulSoup, Tag
from flask import Response, current_app, g, get_template_attribute, request
from markupsafe import Markup
from werkzeug.datastructures import MultiDict
from werkzeug.test import EnvironBuilder

from lti_tool.views import binding, receipts

_NOT_REFILLED = ("hidden", "password", "file", "submit")
"""Hidden fields keep their fresh values, so that sending the form again is a decision on what the page now shows."""


def form_fields(name: object = "", page: str = "") -> Markup:
    """The hidden fields of every form that posts.

    `name` tells apart a page's forms that post to one address. `page` is an address that shows this same form again,
    if the present one may not.
    """
    fields = {"idempotency_key": secrets.token_urlsafe(12), "form_name": name, "form_page": page or page_url()}
    return get_template_attribute("_parts.html", "hidden")(fields)


def page_url() -> str:
    """This page's address, without its ticket or the outcome of the post that led to it."""
    query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] not in ("done", "again", "ticket")])
    return f"{request.path}?{query}".removesuffix("?")


def refused_page(message: str, with_values: bool) -> str | None:
    """None if no such page can be shown. A request that was not authorised may be another site's, and gets none."""
    if not receipts.sender() or request.blueprint == "student":
        return None
    values = (request.form if request.method == "POST" else request.args) if with_values else MultiDict()
    url = _origin(values)
    if not url or (html := _fetch(url)) is None:
        return None
    page = BeautifulSoup(html, "html.parser")
    for each in page.select("form:not([action])"):
        each["action"] = url
    notice = BeautifulSoup(get_template_attribute("_parts.html", "refusal")(message, url), "html.parser")
    if form := next((each for each in page.select("form") if with_values and _was_sent(each, values)), None):
        _refill(form, values)
        form.insert_before(notice)
        for details in form.find_parents("details"):
            details["open"] = ""
    elif page.main:
        page.main.insert(0, notice)
    return str(page)


def _origin(values: MultiDict) -> str:
    """The page that the request came from, if it is one of the same launch's, or of the administrator's."""
    own = request.path if request.method == "POST" else ""
    try:
        parts = urlsplit(values.get("form_page") or request.referrer or own)
    except ValueError:
        return ""
    area = f"/s/{g.token}/" if "launch" in g else "/admin/"
    return f"{parts.path}?{parts.query}".removesuffix("?") if f"{parts.path}/".startswith(area) else ""


def _fetch(url: str) -> str | None:
    parts = urlsplit(url)
    proofs = {"Cookie": request.headers.get("Cookie", ""), binding.HEADER: binding.page_key()}
    environ = EnvironBuilder(parts.path, request.host_url, parts.query, headers=proofs.items()).get_environ()
    with current_app.app_context():  # So that it shares no `g` with this request.
        reply = Response.from_app(current_app, environ, buffered=True)
    return reply.get_data(as_text=True) if (reply.status_code, reply.mimetype) == (200, "text/html") else None


def _was_sent(form: Tag, values: MultiDict) -> bool:
    actions = [form["action"], *(button["formaction"] for button in form.select("[formaction]"))]
    named = form.select_one("[name=form_name]")
    return (
        str(form.get("method", "get")).upper() == request.method
        and request.path in (unquote(urlsplit(str(action)).path) for action in actions)
        and (named["value"] if named else "") == values.get("form_name", "")
    )


def _refill(form: Tag, values: MultiDict) -> None:
    left = {name: list(sent) for name, sent in values.lists()}
    for field in form.select(":is(input, textarea, select)[name]:not([disabled])"):
        sent, kind = left.get(str(field["name"]), []), field.get("type")
        if kind in ("checkbox", "radio"):
            _switch(field, "checked", field.get("value", "on") in sent)
        elif kind in _NOT_REFILLED or not sent:
            continue
        elif field.name == "select":
            for option in field.select("option"):
                _switch(option, "selected", option.get("value", option.text) in sent)
        elif field.name == "textarea":
            field.string = "\n" + sent.pop(0)  # Browsers drop a first line break.
        else:
            field["data-zoned" if field.has_attr("data-zoned") else "value"] = sent.pop(0)


def _switch(tag: Tag, attribute: str, on: bool) -> None:
    del tag[attribute]
    if on:
        tag[attribute] = ""
