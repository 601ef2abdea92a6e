import time
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest

from lti_tool.demo.lms import Lms
from lti_tool.demo.messages import AGS_CLAIM, CLAIM, DEEP_LINKING_CLAIM, Launch, login_fields
from lti_tool.demo.protocol import FIXED_AUTH_FIELDS, TOOL_CONFIGURATION, registration_url
from lti_tool.demo.records import SCORE_SCOPE
from lti_tool.demo.signing import Signer
from tests.lms import hidden_fields


def auth_request(campus, launch):
    login = login_fields(campus.lms, launch)
    echoed = {name: login[name] for name in ("client_id", "login_hint", "lti_message_hint")}
    return FIXED_AUTH_FIELDS | echoed | {"redirect_uri": campus.tool.launch_url, "nonce": "n", "state": "s"}


def verified_claims(campus, launch):
    page = campus.client.get(campus.lms.auth_url, query_string=auth_request(campus, launch)).text
    key = jwt.PyJWK(campus.client.get(campus.lms.jwks_url).json["keys"][0])
    return jwt.decode(hidden_fields(page)[1]["id_token"], key, ["RS256"], audience=campus.tool.client_id)


def test_a_launch_verifies_against_the_key_set(campus):
    claims = verified_claims(campus, Launch(campus.tool, campus.student, campus.course, campus.activity))
    assert (claims["sub"], claims["nonce"], claims[CLAIM + "custom"]["q"]) == (campus.student.id, "n", "1")
    assert claims[AGS_CLAIM]["lineitem"].endswith("?type_id=1")


def test_a_message_hint_works_once_and_only_for_a_registered_redirect(campus):
    launch = Launch(campus.tool, campus.student, campus.course, campus.activity)
    query = auth_request(campus, launch)
    elsewhere = auth_request(campus, launch) | {"redirect_uri": "http://other.example/"}
    replies = [campus.client.get(campus.lms.auth_url, query_string=each) for each in (query, query, elsewhere)]
    assert [reply.status_code for reply in replies] == [200, 400, 400]


def test_the_token_endpoint_verifies_the_assertion(campus):
    impostor = Signer()
    impostor.kid = campus.signer.kid
    assert campus.ask_for_token().status_code == 200
    assert campus.ask_for_token(signer=impostor).status_code == 400
    for change in ({"aud": campus.lms.token_url + "/"}, {"exp": 1}, {"iat": time.time() + 30}, {"sub": "other"}):
        assert campus.ask_for_token(**change).status_code == 400


@pytest.mark.parametrize(("echo", "status"), [(True, 200), (False, 400)])
@pytest.mark.parametrize("campus", ["canvas"], indirect=True)
def test_deep_linking_adds_the_item_when_the_data_is_echoed(campus, echo, status):
    request = verified_claims(campus, Launch(campus.tool, campus.teacher, campus.course))
    settings = request[DEEP_LINKING_CLAIM + "deep_linking_settings"]
    reply = {
        "iss": campus.tool.client_id,
        "aud": campus.lms.issuer,
        "iat": request["iat"],
        "exp": request["exp"],
        CLAIM + "message_type": "LtiDeepLinkingResponse",
        CLAIM + "version": "1.3.0",
        CLAIM + "deployment_id": campus.tool.deployment_id,
        DEEP_LINKING_CLAIM + "data": settings["data"] if echo else None,
        DEEP_LINKING_CLAIM + "content_items": [{"type": "ltiResourceLink", "lineItem": {"scoreMaximum": 100}}],
    }
    posted = campus.client.post(settings["deep_link_return_url"], data={"JWT": campus.signer.sign(reply)})
    assert posted.status_code == status
    assert len(campus.lms.columns(campus.course)) == 1 + echo


def test_a_registration_token_works_once(campus):
    query = parse_qs(urlsplit(registration_url(campus.lms, "http://new.example/register")).query)
    endpoint = campus.client.get(query["openid_configuration"][0]).json["registration_endpoint"]
    body = {
        "client_name": "New",
        "initiate_login_uri": "http://new.example/login",
        "redirect_uris": ["http://new.example/launch"],
        "jwks_uri": "http://new.example/jwks",
        "scope": SCORE_SCOPE,
        TOOL_CONFIGURATION: {"domain": "new.example", "target_link_uri": "http://new.example/launch"},
    }
    headers = {"Authorization": "Bearer " + query["registration_token"][0]}
    first, second = (campus.client.post(endpoint, json=body, headers=headers) for _ in range(2))
    assert campus.lms.records.tools[first.json["client_id"]].scopes == [SCORE_SCOPE]
    assert second.status_code == 401


def test_a_copy_has_new_ids_its_history_and_no_grades(campus):
    campus.lms.edit_grade(campus.column, campus.student, 5)
    copy = campus.lms.copy_course(campus.lms.copy_course(campus.course, "Second"), "Third")
    (activity,) = campus.lms.activities(copy)
    claims = verified_claims(campus, Launch(campus.tool, campus.student, copy, activity))
    assert claims[CLAIM + "custom"] == {"context_history": "2,1", "groups": "", "q": "1"}
    assert claims[CLAIM + "resource_link"]["id"] != campus.activity.id
    assert campus.lms.column_of(activity).cells == {}


def test_only_a_teacher_edits_the_gradebook(campus):
    def edit(user, score):
        path = f"/as/{user.id}/courses/{campus.course.id}/grades/{campus.column.id}/{campus.student.id}"
        return campus.client.post(path, data={"score": score}, follow_redirects=True)

    assert edit(campus.student, "10").status_code == 403
    assert [edit(campus.teacher, score).status_code for score in ("11", "nan", "ten")] == [400] * 3
    assert "Edited by a teacher" in edit(campus.teacher, "7.5").text
    assert campus.column.cells[campus.student.id].score == 7.5


def test_records_and_key_survive_a_restart(tmp_path):
    first = Lms("http://localhost", folder=tmp_path)
    first.add_user("Demo Student", first.add_course("Biology"))
    second = Lms("http://localhost", folder=tmp_path)
    assert (second.records, second.signer.jwks) == (first.records, first.signer.jwks)
