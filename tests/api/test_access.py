import re
import time

import jwt
import pytest

from lti_tool.api.callers import TOKEN_TYPE
from lti_tool.demo.messages import launch_claims
from lti_tool.demo.signing import Signer
from lti_tool.tables.api import ApiCall, ApiKey
from lti_tool.tables.platforms import Platform
from tests.campus import words


def site_token(campus, typ=TOKEN_TYPE, signer=None, **changes):
    now = int(time.time())
    claims = {"iss": campus.lms.issuer, "sub": campus.tool.client_id, "aud": f"{campus.url}/api/v1"}
    claims = {name: value for name, value in (claims | {"iat": now, "exp": now + 60} | changes).items() if value}
    key = (signer or campus.lms.signer).private_key
    return jwt.encode(claims, key, "RS256", {"kid": campus.lms.signer.kid, "typ": typ})


def test_a_registered_site_needs_no_key(api, campus):
    assert api.key_points(site_token(campus)).status_code == 200
    assert campus.rows(ApiCall)[0].caller_name == campus.platform.name


def test_a_launch_token_is_no_use(api, campus):
    launch = campus.lms.signer.sign(launch_claims(campus.lms, campus.launch(campus.teacher), "nonce"))
    page_token = campus.open(campus.teacher).base.rpartition("/")[2]
    assert [api.grade(token=token).status_code for token in (launch, page_token)] == [401, 401]


def test_any_flaw_in_a_sites_token_is_refused(api, campus, new_campus):
    other, now = new_campus(), int(time.time())
    flawed = {
        "type": site_token(campus, typ="JWT"),
        "launch audience": site_token(campus, aud=campus.tool.client_id),
        "another Keymark": site_token(campus, aud="https://keymark.example/api/v1"),
        "unknown client": site_token(campus, sub="other\x00"),
        "expired": site_token(campus, iat=now - 200, exp=now - 100),
        "no expiry": site_token(campus, exp=None),
        "long-lived": site_token(campus, exp=now + 3600),
        "unknown key": site_token(campus, signer=Signer()),
        "another site's key": site_token(campus, signer=other.lms.signer),
        "unsigned": jwt.encode(
            {"iss": campus.lms.issuer, "sub": campus.tool.client_id}, None, "none", {"typ": TOKEN_TYPE}
        ),
        "garbage": "a.b.c",
        "unknown API key": "keymark_guess",
        "none": "",
    }
    assert {name: api.grade(token=token).status_code for name, token in flawed.items()} == dict.fromkeys(flawed, 401)


def test_a_site_that_is_switched_off_is_refused(api, campus):
    with api.runtime.transaction() as db:
        db.get(Platform, campus.platform.id).enabled = False
    assert api.key_points(site_token(campus)).status_code == 401


def test_an_unreadable_key_set_is_a_temporary_failure(api, campus):
    campus.lms.faults.fail_next("jwks", "503")
    assert [api.key_points(site_token(campus)).status_code for _ in range(2)] == [503, 200]


def test_an_admin_creates_a_key_sees_its_calls_and_revokes_it(api, campus):
    admin = campus.admin()
    page = admin.form_on("/api", "Create a key")(name="<b>Lab</b> robot")
    token = re.search(r'id="new-key" value="([^"]+)"', page.text)[1]
    assert token not in admin.get("/api").text
    assert re.search(rf"{token[:12]}… \S+ \S+ UTC Never", words(admin.get("/api")))
    assert api.key_points(token).status_code == 200
    assert re.search(rf"{token[:12]}…( \S+ \S+ UTC){{2}}", words(admin.get("/api")))
    admin.post(f"/api/keys/{campus.rows(ApiKey)[-1].id}/revoke")
    assert api.key_points(token).status_code == 401

    log = admin.get("/api/calls")
    assert "<b>Lab</b> robot key-points" in words(log)
    assert token not in log.text
    failures = words(admin.get("/api/calls?failed=1&q=robot"))
    assert "has been revoked" in failures
    assert "Done" not in failures


def test_each_caller_has_a_rate_limit_of_its_own(api, campus, monkeypatch):
    monkeypatch.setattr(api.runtime.settings, "api_calls_per_minute", 2)
    replies = [api.key_points() for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 429]
    assert replies[-1].headers["Retry-After"] == "60"
    assert api.key_points(site_token(campus)).status_code == 200


@pytest.mark.parametrize("path", ["/api", "/api/calls", "/moodle/qtype_keymark.zip"])
def test_an_api_key_opens_no_admin_page(api, path):
    reply = api.server.app.test_client().get(f"/admin{path}", headers={"Authorization": f"Bearer {api.key}"})
    assert reply.location == "/admin/login"
