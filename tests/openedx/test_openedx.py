"""Keymark against the LTI platform code of Open edX, which was written by others.

Its `LtiAdvantageConsumer` builds, signs and verifies every message. The views here only carry them over HTTP.
"""

from urllib.parse import parse_qsl, urlsplit

import django
import pytest
from django.conf import settings
from flask import Flask, request
from jwcrypto.jwk import JWK

from lti_tool import courses
from lti_tool.authoring import quizzes
from lti_tool.launch import platforms
from tests.campus import HALF_RIGHT, ICE, Visitor, words
from tests.lms import hidden_fields, serving

COURSE = "course-v1:Example+SCI101+2027"
BLOCK = "block-v1:Example+SCI101+2027+type@lti_consumer+block@ice"


class OpenEdx:
    def __init__(self, server, url):
        self.server, self.url = server, url
        self.key = JWK.generate(kty="RSA", size=2048).export_to_pem(private_key=True, password=None).decode()

    def consumer(self):
        """Open edX makes a new one for each request."""
        from lti_consumer.lti_1p3.consumer import LtiAdvantageConsumer

        tool = f"{self.server.url}/lti"
        consumer = LtiAdvantageConsumer(
            iss=self.url,
            lti_oidc_url=f"{tool}/login",
            lti_launch_url=f"{tool}/launch",
            client_id="edx-client",
            deployment_id="1",
            rsa_key=self.key,
            rsa_key_id="edx-key",
            redirect_uris=[f"{tool}/launch"],
            tool_keyset_url=f"{tool}/jwks",
        )
        consumer.enable_deep_linking(f"{tool}/launch", f"{self.url}/deep-linking")
        consumer.enable_ags(f"{self.url}/lineitems", f"{self.url}/lineitems/1")
        return consumer

    def launch(self, role, item=None):
        """Opens the deep-linked `item`, or with none, deep linking."""
        from lti_consumer.data import Lti1p3LaunchData

        consumer, browser = self.consumer(), self.server.app.test_client()
        message = "LtiResourceLinkRequest" if item else "LtiDeepLinkingRequest"
        login = consumer.prepare_preflight_url(Lti1p3LaunchData(f"{role}-id", role, "1", BLOCK, message_type=message))
        preflight = dict(parse_qsl(urlsplit(browser.get(login).location).query))
        consumer.set_user_data(f"{role}-id", role)
        consumer.set_resource_link_claim(BLOCK)
        consumer.set_context_claim(COURSE, context_title="Introduction to Science")
        if item:
            consumer.set_dl_content_launch_parameters(item["url"], item["custom"])
        reply = browser.post(preflight["redirect_uri"], data=consumer.generate_launch_request(preflight))
        assert reply.status_code == 303, words(reply)
        landing = self.server.url + reply.location
        return Visitor(browser, "/".join(landing.split("/")[:5]), landing)


@pytest.fixture
def edx(server):
    if not settings.configured:
        settings.configure(PLATFORM_NAME="Example edX")
        django.setup()
    app = Flask(__name__)
    app.add_url_rule("/jwks", "jwks", lambda: edx.consumer().get_public_keyset())
    app.add_url_rule("/token", "token", lambda: edx.consumer().access_token(request.form), methods=["POST"])
    with serving(app) as web:
        edx = OpenEdx(server, f"http://127.0.0.1:{web.port}")
        urls = {f"{name}_url": f"{edx.url}/{name}" for name in ("auth", "token", "jwks")}
        with server.runtime.transaction() as db:
            details = platforms.Details(issuer=edx.url, client_id="edx-client", deployment_ids=["1"], **urls)
            edx.platform = platforms.add(db, details)
        yield edx


@pytest.mark.usefixtures("shared_grader")
@pytest.mark.parametrize("role", ["staff", "instructor"])
def test_deep_linking_then_a_students_launch(edx, campus, role):
    teacher = edx.launch(role)
    assert "New quiz" in words(teacher.first_page())
    with edx.server.runtime.transaction() as db:
        draft = quizzes.QuizDraft(title="Ice", questions=[quizzes.QuestionDraft(rubric=ICE)])
        quiz = quizzes.create(db, courses.course_for(db, edx.platform, COURSE), draft)
        (question,) = quiz.questions
    action, fields = hidden_fields(teacher.post(f"/choose/{quiz.id}").text)
    (item,) = edx.consumer().check_and_decode_deep_linking_token(fields["JWT"])
    assert (action, item["title"], item["lineItem"]["scoreMaximum"]) == (f"{edx.url}/deep-linking", "Ice", 100)

    student = edx.launch("student", item)
    assert ICE.question in words(student.first_page())
    student.answer(question, HALF_RIGHT)
    campus.mark()
    assert "0.5 of 1 mark" in words(student.first_page())
    assert student.get("/choose").status_code == 403


def test_open_edx_grants_keymark_an_access_token(edx, campus):
    page = campus.admin().form_on(f"/platforms/{edx.platform.id}", "Test the connection")()
    assert "Passed" in words(page)
    assert "Failed" not in words(page)
