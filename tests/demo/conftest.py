import time
import uuid
from types import SimpleNamespace

import pytest

from lti_tool.demo.app import create_lms_app
from lti_tool.demo.lms import Lms
from lti_tool.demo.protocol import FIXED_TOKEN_FIELDS
from lti_tool.demo.records import SCOPES
from lti_tool.demo.signing import Signer


class Campus(SimpleNamespace):
    """An LMS with one course and activity, seen from a tool whose key the test holds."""

    def ask_for_token(self, scopes=SCOPES, signer=None, **changes):
        now, client_id = int(time.time()), self.tool.client_id
        claims = {"iss": client_id, "sub": client_id, "aud": self.lms.token_url, "iat": now, "exp": now + 60}
        assertion = (signer or self.signer).sign(claims | {"jti": uuid.uuid4().hex} | changes)
        form = FIXED_TOKEN_FIELDS | {"client_assertion": assertion, "scope": " ".join(scopes)}
        return self.client.post(self.lms.token_url, data=form)

    def bearer(self, scopes=SCOPES):
        return {"Authorization": "Bearer " + self.ask_for_token(scopes).get_json(force=True)["access_token"]}


@pytest.fixture(scope="session")
def tool_signer():
    return Signer()


@pytest.fixture
def campus(request, tool_signer):
    lms = Lms("http://localhost", getattr(request, "param", "moodle"))
    tool = lms.add_tool("http://tool.example", jwks=tool_signer.jwks)
    course = lms.add_course("Biology")
    activity = lms.add_activity(course, tool, {"title": "Cells", "custom": {"q": 1}, "lineItem": {"scoreMaximum": 10}})
    return Campus(
        lms=lms,
        client=create_lms_app(lms).test_client(),
        signer=tool_signer,
        tool=tool,
        course=course,
        activity=activity,
        column=lms.column_of(activity),
        student=lms.add_user("Demo Student", course),
        teacher=lms.add_user("Demo Teacher", course, "Instructor"),
    )
