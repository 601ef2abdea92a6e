"""Keymark and the demo LMS side by side on one loopback port: the LMS under /lms, the tool everywhere else."""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

import requests
from flask import Flask, redirect
from sqlalchemy import select
from werkzeug import Request, Response
from werkzeug.exceptions import BadGateway, MisdirectedRequest
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from lti_tool.admin import accounts
from lti_tool.demo.app import create_lms_app
from lti_tool.demo.lms import Lms
from lti_tool.demo.records import Tool
from lti_tool.demo.sample import add_sample_course
from lti_tool.launch import platforms
from lti_tool.server import Server
from lti_tool.settings import Settings
from lti_tool.tables.platforms import Platform

CLIENT_ID = "keymark-demo"


class Demo:
    """Uses nothing of a real installation that `settings` may describe, apart from its device and model."""

    def __init__(self, settings: Settings, port: int) -> None:
        self.folder = settings.data_dir / "demo"
        own = dict.fromkeys(("public_url", "database_url", "broker_url", "secret_key")) | {"data_dir": self.folder}
        self.server = Server(settings.model_copy(update=own), "127.0.0.1", port)
        self.url = self.server.url
        self.password = _password(self.folder / "admin-password")
        (self.folder / "lms").mkdir(exist_ok=True)
        # Canvas's manners, since it fits the frame to the page and needs no cookie in any browser.
        self.lms = Lms(f"{self.url}/lms", "canvas", folder=self.folder / "lms")
        self._connect()
        self._apps = DispatcherMiddleware(self.server.app.wsgi_app, {"/lms": self._lms_app()})
        self.server.app.wsgi_app = self._route  # type: ignore[method-assign]

    def _connect(self) -> None:
        """Register each side with the other, at today's port."""
        lms = self.lms
        tool = lms.records.tools.get(CLIENT_ID) or lms.add_tool(self.url, client_id=CLIENT_ID)
        with self.server.runtime.transaction() as db:
            known = {platform.client_id: platform for platform in db.scalars(select(Platform))}
            platform = known[CLIENT_ID] = known.get(CLIENT_ID) or platforms.add(db, self._details(tool, "Demo LMS"))
            for client_id in known.keys() & lms.records.tools.keys():  # A visitor may have registered it again.
                platforms.edit(db, known[client_id], self._details(lms.move_tool(client_id, self.url)))
            accounts.set_password(db, self.password)
            if not lms.records.courses:
                add_sample_course(lms, tool, db, platform)

    def _details(self, tool: Tool, name: str = "") -> platforms.Details:
        return platforms.Details(
            name=name,
            issuer=self.lms.issuer,
            client_id=tool.client_id,
            deployment_ids=[tool.deployment_id],
            auth_url=self.lms.auth_url,
            token_url=self.lms.token_url,
            jwks_url=self.lms.jwks_url,
        )

    def _lms_app(self) -> Flask:
        app = create_lms_app(self.lms)
        app.add_url_rule("/enter-admin", "enter_admin", self._enter_admin)
        app.config["ADMIN_ENTRY"] = f"{self.lms.url}/enter-admin"
        return app

    def _enter_admin(self) -> Response:
        """Sign in to /admin with the password, as a person would, and hand the browser that session."""
        with requests.Session() as browser:
            form = browser.get(f"{self.url}/admin/login", timeout=10)
            csrf = re.findall(r'name="csrf" value="([^"]+)"', form.text)[:1]
            fields = {"csrf": csrf, "password": self.password}
            signed_in = browser.post(form.url, fields, allow_redirects=False, timeout=10)
        if not signed_in.is_redirect:
            raise BadGateway("Keymark refused the demo's admin password. Wait a minute, or restart the demo.")
        response = redirect(f"{self.url}/admin")
        response.headers["Set-Cookie"] = signed_in.headers["Set-Cookie"]
        return response

    def _route(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        if request.host.partition(":")[0] not in ("localhost", "127.0.0.1"):
            # Anyone who reaches these pages is the admin, so a web page must not, by pointing its own name here.
            return MisdirectedRequest(f"The demo is at {self.url}.")(environ, start_response)
        if request.path == "/":
            return redirect(f"{self.lms.url}/")(environ, start_response)
        return self._apps(environ, start_response)


def _password(file: Path) -> str:
    file.touch(mode=0o600)
    if not file.read_text():
        file.write_text(secrets.token_urlsafe(16))
    return file.read_text()
