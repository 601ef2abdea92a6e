"""The demo LMS on a loopback port, with what only tests need: faults, forged launches and a browserless launch."""

import html
import io
import random
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import jwt
import requests
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from lti_tool.demo.app import create_lms_app
from lti_tool.demo.lms import Lms
from lti_tool.demo.messages import CLAIM, launch_claims, login_fields
from lti_tool.demo.signing import Signer

FAULTS = ("timeout", "401", "429", "500", "503", "lost")


@dataclass
class Call:
    kind: str  # token, jwks, scores, results, lineitems or members
    method: str
    body: bytes
    status: int
    fault: str | None


class Faults:
    """WSGI middleware that records a tool's server-to-server calls and breaks some of them.

    A fault is an HTTP status; "timeout" (stalls, does nothing); "lost" (takes effect, but the reply is a 504);
    "late" (takes effect, then stalls); or "throttle" (the 403 of older Canvas).
    """

    def __init__(self, app):
        self.app = app
        self.calls = []
        self.stall_seconds = 2.0
        self._lock = threading.Lock()
        self.heal()

    def heal(self):
        self._next = {}
        self.fail_randomly(0)

    def fail_next(self, kind, *faults):
        self._next.setdefault(kind, []).extend(faults)

    def fail_randomly(self, rate, faults=FAULTS, kinds=("token", "scores", "results", "lineitems"), seed=0):
        self._rate, self._faults, self._kinds, self._random = rate, faults, kinds, random.Random(seed)

    def of(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def _draw(self, kind):
        with self._lock:
            if self._next.get(kind):
                return self._next[kind].pop(0)
            if kind in self._kinds and self._random.random() < self._rate:
                return self._random.choice(self._faults)
            return None

    def __call__(self, environ, start_response):
        request = Request(environ)
        match = re.search(r"/(token|jwks|scores|results|members|lineitems)(/\d+)?$", request.path)
        if not match:
            return self.app(environ, start_response)
        body = request.get_data()
        fault = self._draw(match[1])
        if fault in (None, "lost", "late"):
            reply = Response.from_app(self.app, environ | {"wsgi.input": io.BytesIO(body)}, buffered=True)
        if fault in ("timeout", "late"):
            time.sleep(self.stall_seconds)
        if fault in ("timeout", "late", "lost"):
            reply = Response("Gateway Timeout", 504)
        elif fault == "throttle":
            reply = Response("403 Forbidden (Rate Limit Exceeded)", 403)
        elif fault:
            reply = Response("Injected fault", int(fault))
        self.calls.append(Call(match[1], request.method, body, reply.status_code, fault))
        return reply(environ, start_response)


class QuietHandler(WSGIRequestHandler):
    def log_request(self, *_):
        pass


@contextmanager
def serving(app, port=0):
    """Serves a WSGI app on 127.0.0.1 and yields the server, whose `.port` is set and whose `.app` may be replaced."""
    server = make_server("127.0.0.1", port, app, threaded=True, request_handler=QuietHandler)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        thread.join()


@contextmanager
def running_lms(mode="moodle", issuer=None):
    """Yields an empty `Lms` at http://127.0.0.1:PORT, with `.faults`. A tool on `localhost` is a third party to it."""
    with serving(None) as server:
        lms = Lms(f"http://127.0.0.1:{server.port}", mode, issuer=issuer)
        server.app = lms.faults = Faults(create_lms_app(lms))
        yield lms


def rotate_key(lms):
    lms.signer = Signer()


def hidden_fields(page):
    """The action and hidden inputs of the first form on a page that posts itself."""
    fields = {}
    for tag in re.findall(r"<input[^>]*>", page):
        attributes = {name: html.unescape(value) for name, value in re.findall(r'([\w-]+)="([^"]*)"', tag)}
        if attributes.get("type") == "hidden":
            fields[attributes["name"]] = attributes.get("value", "")
    return html.unescape(re.search(r'<form[^>]* action="([^"]*)"', page)[1]), fields


def begin_login(lms, launch, client):
    """Posts the login with a Flask test client or `requests.Session`; returns the tool's authentication URL."""
    stay = {"allow_redirects": False} if isinstance(client, requests.Session) else {}
    reply = client.post(launch.tool.login_url, data=login_fields(lms, launch), **stay)
    if "Location" in reply.headers:
        return reply.headers["Location"]
    # The tool may move on by script, once it has stored its state in the browser.
    found = re.search(re.escape(lms.auth_url) + r"\?[^\"'<\s]+", reply.text.replace(r"\u0026", "&"))
    assert found, f"the login answered {reply.status_code}: {reply.text[:500]}"
    return html.unescape(found[0])


def launch_form(lms, launch, client):
    """Logs in through the LMS's real endpoint; returns the `id_token` and `state` to post to the tool."""
    reply = requests.get(begin_login(lms, launch, client), timeout=10)
    assert reply.ok, reply.text
    return hidden_fields(reply.text)[1]


def open_launch(lms, launch, client):
    """A whole launch without a browser; returns the tool's reply to the launch post."""
    return client.post(launch.tool.launch_url, data=launch_form(lms, launch, client))


def forged_form(lms, launch, client, change=None, drop=(), header=None, key=None):
    """As `launch_form`, with claims changed or dropped, another JWT header, or another signing key."""
    query = parse_qs(urlsplit(begin_login(lms, launch, client)).query)
    claims = launch_claims(lms, launch, query["nonce"][0]) | (change or {})
    kept = {name: value for name, value in claims.items() if name not in drop}
    header = {"kid": lms.signer.kid} if header is None else header
    return {"id_token": jwt.encode(kept, key or lms.signer.private_key, "RS256", header), "state": query["state"][0]}


LTI_CLAIMS = [CLAIM + name for name in ("message_type", "version", "deployment_id", "resource_link", "roles")]

# The twelve bad payloads of the LTI certification guide, as arguments to `forged_form`.
BAD_PAYLOADS = {
    "no kid": {"header": {}},
    "wrong kid": {"header": {"kid": "no-such-key"}},
    "wrong version": {"change": {CLAIM + "version": "11.3"}},
    "no version": {"drop": [CLAIM + "version"]},
    "not an LTI message": {"drop": [*LTI_CLAIMS, CLAIM + "target_link_uri", CLAIM + "context", CLAIM + "custom"]},
    "several claims missing": {"drop": ["aud", "iss", "sub", CLAIM + "deployment_id", CLAIM + "roles"]},
    "bad iat and exp": {"change": {"iat": 11111, "exp": 22222}},
    "no message type": {"drop": [CLAIM + "message_type"]},
    "no roles": {"drop": [CLAIM + "roles"]},
    "no deployment id": {"drop": [CLAIM + "deployment_id"]},
    "no resource link id": {"change": {CLAIM + "resource_link": {"title": "No id"}}},
    "no sub": {"drop": ["sub"]},
}
