"""Connecting an LMS, testing the connection, and rotating keys."""

import html
import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from lti_tool.demo.protocol import registration_url
from lti_tool.demo.records import SCORE_SCOPE
from lti_tool.errors import Refused
from lti_tool.launch import platforms
from lti_tool.lti import key_sets, keys, names
from lti_tool.tables.base import now
from lti_tool.tables.platforms import Invitation, Platform, Refusal, SigningKey
from tests.campus import words
from tests.lms import forged_form, open_launch, rotate_key, running_lms

pytestmark = pytest.mark.one_database


def invitation(admin):
    page = admin.follow(admin.post("/invitations"))
    return html.unescape(re.search(r'id="invitation" value="([^"]+)"', page.text)[1])


def form_of(campus, **changes):
    return campus.details.model_dump(exclude={"deployment_ids"}) | {"deployments": campus.tool.deployment_id} | changes


def test_an_invitation_registers_one_lms_that_can_then_launch_and_grade(either, graded):
    link, browser = invitation(either.admin()), either.client()
    assert "paste it into your LMS" in browser.get(link).text
    assert "org.imsglobal.lti.close" in browser.get(registration_url(either.lms, link)).text
    assert browser.get(registration_url(either.lms, link)).status_code == 403

    _, either.platform = either.rows(Platform)
    either.tool = either.lms.records.tools[either.platform.client_id]
    assert either.tool.custom["context_history"] == "$Context.id.history"
    groups = {"moodle": "$Moodle.Person.userGroupIds", "canvas": "$Canvas.course.sectionIds"}
    assert either.tool.custom["groups"] == groups[either.lms.mode]
    assert graded(either).send(70).grade == 70


def test_nothing_is_registered_without_a_live_invitation(campus):
    link = invitation(campus.admin())
    with campus.runtime.transaction() as db:
        db.execute(update(Invitation).values(expires_at=now()))
    for url in (link, f"{campus.url}/lti/register", f"{campus.url}/lti/register?invite=guess"):
        assert campus.client().get(registration_url(campus.lms, url)).status_code == 403
    assert len(campus.lms.records.tools) == 1


@pytest.mark.parametrize(
    ("mode", "issuer", "status"),
    [("moodle", "https://lms.example", 400), ("canvas", "https://canvas.instructure.com", 200)],
)
def test_only_canvas_may_name_an_issuer_on_another_host(campus, mode, issuer, status):
    with running_lms(mode, issuer) as lms:
        assert campus.client().get(registration_url(lms, invitation(campus.admin()))).status_code == status


def test_a_registration_is_never_replaced(campus):
    moved = f"{campus.lms.url}/other-keys"
    reply = campus.admin().post("/platforms/new", **form_of(campus, jwks_url=moved))
    assert reply.status_code == 409
    assert moved in reply.text
    assert [each.jwks_url for each in campus.rows(Platform)] == [campus.lms.jwks_url]


def test_manual_entry_checks_addresses_and_can_be_edited(campus):
    admin = campus.admin()
    reply = admin.post("/platforms/new", **form_of(campus, client_id="2", jwks_url="http://lms.example/keys"))
    assert (reply.status_code, "must start with https://" in reply.text) == (400, True)
    assert admin.post("/platforms/new", **form_of(campus, client_id=" 2 ")).status_code == 303
    added = campus.rows(Platform, client_id="2")[0]
    assert admin.post(f"/platforms/{added.id}", **form_of(campus)).status_code == 409
    admin.post(f"/platforms/{added.id}", **form_of(campus, client_id="2", name="Renamed", deployments="1\r\n7:abc"))
    page = admin.get(f"/platforms/{added.id}").text
    assert "Renamed" in page
    assert "1\n7:abc" in page


def test_deployments_may_have_commas_between(campus):
    page = campus.admin().form_on(f"/platforms/{campus.platform.id}", "Save")(deployments="7, 8;9:abc,\r\n7")
    assert ">7\n8\n9:abc<" in page.text


def test_the_connection_test_uses_and_keeps_what_was_typed(campus):
    test, typed = campus.admin().form_on(f"/platforms/{campus.platform.id}", "Test"), f"{campus.lms.url}/other-keys"
    assert "not saved" not in words(test())
    page = test(jwks_url=typed)
    assert ("public keys could not be read" in words(page), "not saved" in words(page)) == (True, True)
    assert (f'value="{typed}"' in page.text, campus.rows(Platform)[0].jwks_url) == (True, campus.lms.jwks_url)
    assert "Public key set URL: must be a full web address" in words(test(jwks_url="keys"))


def test_an_invitation_can_be_withdrawn(campus):
    admin = campus.admin()
    link = invitation(admin)
    assert "Unused invitation" not in words(admin.form_on("/platforms", "Withdraw")())
    assert campus.client().get(registration_url(campus.lms, link)).status_code == 403


def test_an_unknown_deployment_can_be_allowed_from_its_refusal(campus):
    campus.tool.deployment_id = "another"
    assert open_launch(campus.lms, campus.launch(campus.teacher), campus.client()).status_code == 400
    campus.admin().post(f"/refusals/{campus.rows(Refusal)[0].id}/allow")
    assert campus.open(campus.teacher).first_page().status_code == 200


def test_switching_a_platform_off_stops_launches_and_holds_scores(campus, graded):
    student, admin = graded(campus).queue(40), campus.admin()
    admin.post(f"/platforms/{campus.platform.id}/switch", enabled="no")
    campus.deliver()
    assert (student.grade, student.tab.get("/quiz").status_code) == (None, 401)
    admin.post(f"/platforms/{campus.platform.id}/switch", enabled="yes")
    campus.deliver()
    assert student.grade == 40


def test_the_connection_test_requests_tokens_and_explains_failures(either):
    admin, tool = either.admin(), either.tool

    def report():
        return words(admin.form_on(f"/platforms/{either.platform.id}", "Test the connection")())

    assert "Failed" not in report()
    assert len(either.lms.faults.of("token")) == len(names.SCOPES)
    tool.scopes = [SCORE_SCOPE]
    assert "Keymark may not read the gradebook" in report()
    either.lms.tool_keys.__init__()
    tool.jwks_url = f"{either.url}/no-such-page"
    assert "could not fetch or use Keymark's public keys" in report()
    either.lms.records.tools.clear()
    assert "Check the client ID" in report()
    with either.runtime.transaction() as db:
        db.get(Platform, either.platform.id).jwks_url = f"{either.lms.url}/no-such-page"
    assert "public keys could not be read" in report()


def test_the_canvas_key_names_what_canvas_needs(campus):
    key = campus.client().get("/lti/canvas.json").json
    placements = {each["placement"] for each in key["extensions"][0]["settings"]["placements"]}
    assert {"assignment_selection", "editor_button"} <= placements
    assert key["oidc_initiation_url"] == campus.tool.login_url
    [jwk] = campus.client().get(key["public_jwk_url"]).json["keys"][:1]
    assert jwk.keys() == {"kid", "kty", "n", "e", "alg", "use"}


def test_the_lms_may_rotate_its_key_or_stop_serving_it(campus, monkeypatch):
    for _ in range(3):
        campus.open(campus.teacher)
        campus.open(campus.teacher)
        rotate_key(campus.lms)
    campus.open(campus.teacher)
    assert len(campus.lms.faults.of("jwks")) == 4
    campus.lms.faults.fail_randomly(1, faults=("503",), kinds=("jwks",))
    monkeypatch.setattr(key_sets, "FRESH_SECONDS", 0)
    assert campus.open(campus.teacher).first_page().status_code == 200


def test_unknown_key_ids_do_not_flood_the_lms(campus):
    for number in range(key_sets.FETCHES_PER_MINUTE + 5):
        client = campus.client()
        form = forged_form(campus.lms, campus.launch(campus.teacher), client, header={"kid": str(number)})
        assert client.post(campus.tool.launch_url, data=form).status_code == 400
    assert len(campus.lms.faults.of("jwks")) == key_sets.FETCHES_PER_MINUTE
    campus.open(campus.teacher)


def test_our_next_key_is_published_before_it_signs(campus, graded):
    student, admin = graded(campus), campus.admin()

    def sends_with(key_set, score):
        """As an LMS that never refreshes its copy of our keys."""
        campus.tool.jwks = key_set
        campus.lms.tickets.revoke("access")
        return student.send(score).grade == score

    def let_pass(time):
        with campus.runtime.transaction() as db:
            for key in campus.runtime.keyring.published(db):
                key.signs_from, key.withdrawn_at = key.signs_from - time, key.withdrawn_at and key.withdrawn_at - time

    before = campus.client().get("/lti/jwks").json
    admin.post("/keys")
    during = campus.client().get("/lti/jwks").json
    assert sends_with(before, 10)
    let_pass(keys.OVERLAP + timedelta(minutes=1))
    assert sends_with(during, 20)
    assert not sends_with(before, 30)
    let_pass(keys.OVERLAP)
    assert campus.client().get("/lti/jwks").json["keys"] == during["keys"][:1]

    admin.post("/keys", when="now")
    [fresh] = campus.client().get("/lti/jwks").json["keys"]
    assert fresh not in during["keys"]


def test_private_keys_need_the_installations_secret(campus):
    assert all("BEGIN ENCRYPTED PRIVATE KEY" in key.encrypted_pem for key in campus.rows(SigningKey))
    with pytest.raises(Refused, match="another secret"):
        keys.Keyring(campus.runtime.sessions, "some other secret")


@pytest.mark.parametrize(
    "url", ["", "lms.example/token", "ftp://lms.example", "http://localhost.example/", "https://a b/"]
)
def test_an_address_must_be_https_or_loopback(url):
    with pytest.raises(ValueError, match="https://"):
        platforms.check_address(url)
