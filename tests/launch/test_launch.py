"""Login and launch: what is accepted, what is refused, and what rights it gives."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import requests
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lti_tool.demo.messages import AGS_CLAIM, CLAIM, ROLE, launch_claims, login_fields
from lti_tool.demo.signing import Signer
from lti_tool.jobs.pools import KeyedThreadPool
from lti_tool.launch import rosters
from lti_tool.tables.courses import Launch, Membership, Visit
from lti_tool.tables.platforms import Refusal
from tests.campus import words
from tests.lms import BAD_PAYLOADS, forged_form, launch_form


def forger(campus):
    """A function that launches a student with altered claims, and returns the reply."""
    launch = campus.launch(campus.add_student(), campus.add_quiz()[1])

    def forge(**changes):
        client = campus.client()
        return client.post(campus.tool.launch_url, data=forged_form(campus.lms, launch, client, **changes))

    forge.launch = launch
    return forge


def test_every_bad_launch_is_refused_explained_and_listed(campus):
    forge, ours, now = forger(campus), campus.tool.client_id, int(time.time())
    cases = BAD_PAYLOADS | {
        "no exp": {"drop": ["exp"]},
        "no iat": {"drop": ["iat"]},
        "no nonce": {"drop": ["nonce"]},
        "no target": {"drop": [CLAIM + "target_link_uri"]},
        "another nonce": {"change": {"nonce": "another"}},
        "wrong azp": {"change": {"azp": "another"}},
        "wrong audience": {"change": {"aud": "another"}},
        "extra audience": {"change": {"aud": [ours, "another"], "azp": ours}},
        "wrong issuer": {"change": {"iss": "https://other.example"}},
        "unknown deployment": {"change": {CLAIM + "deployment_id": "99"}},
        "expired beyond the skew": {"change": {"iat": now - 200, "exp": now - 90}},
        "early beyond the skew": {"change": {"iat": now + 600, "exp": now + 700}},
        "another key": {"key": Signer().private_key},
        "script as a column": {"change": {AGS_CLAIM: {"lineitem": "javascript:1"}}},
    }
    assert len(BAD_PAYLOADS) == 12
    for name, changes in cases.items():
        reply = forge(**changes)
        assert reply.status_code == 400, name
        assert "your teacher" in words(reply) or "open the activity again" in words(reply), name
    assert len(campus.rows(Refusal)) == len(cases)
    assert not campus.rows(Launch)
    page = campus.admin().get("/refusals").text
    assert "roles: Field required" in page
    assert "eyJ" not in page


def test_an_unsigned_token_is_refused(campus):
    client = campus.client()
    form = launch_form(campus.lms, forger(campus).launch, client)
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    form["id_token"] = jwt.encode(claims, None, "none", {"kid": campus.lms.signer.kid})
    assert client.post(campus.tool.launch_url, data=form).status_code == 400


def test_sparse_and_skewed_launches_are_accepted(campus):
    forge, now = forger(campus), int(time.time())
    cases = [
        {"drop": ["name", "given_name", "family_name", "email"]},
        {"drop": [CLAIM + "context", CLAIM + "custom", CLAIM + "tool_platform", AGS_CLAIM]},
        {"change": {"aud": [campus.tool.client_id], "name": None, CLAIM + "custom": []}},
        {"change": {"iat": now + 50, "exp": now + 110}},
        {"change": {"iat": now - 100, "exp": now - 30}},
        {"change": {"name": "Nul\x00 🧊"}},
    ]
    for changes in cases:
        assert forge(**changes).status_code == 303, changes


def test_only_course_roles_give_rights(campus):
    forge = forger(campus)
    cases = [
        ([ROLE + "membership#Learner", ROLE + "institution/person#Instructor"], "quiz"),
        ([ROLE + "membership#Learner", ROLE + "system/person#Administrator"], "quiz"),
        ([ROLE + "membership/Learner#Instructor"], "quiz"),
        (["Learner"], "quiz"),
        (["Instructor"], "teach"),
        ([ROLE + "membership/Instructor#TeachingAssistant", ROLE + "system/person#User"], "teach"),
        ([ROLE + "system/person#Administrator", "Administrator"], None),
        ([ROLE + "membership#Mentor", "https://other.example/membership#Instructor"], None),
        ([], None),
    ]
    for roles, page in cases:
        reply = forge(change={CLAIM + "roles": roles})
        if page:
            assert reply.headers["Location"].split("/")[3] == page, roles
        else:
            assert re.search("neither a student nor a teacher|not enrolled", words(reply)), roles
    assert len(campus.rows(Launch)) == 6


def test_a_launch_works_once_even_when_raced(campus):
    browser = requests.Session()
    form = launch_form(campus.lms, forger(campus).launch, browser)
    cookies = browser.cookies.get_dict()

    def post(_):
        return requests.post(campus.tool.launch_url, form, cookies=cookies, allow_redirects=False).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(post, range(6))) == [303, 400, 400, 400, 400, 400]


def test_a_launch_is_refused_in_a_browser_that_did_not_begin_it(either):
    first, second = either.client(), either.client()
    form = launch_form(either.lms, forger(either).launch, first)
    proof = first.get_cookie(f"keymark_{form['state']}", path="/lti").value
    second.post(either.tool.launch_url, data=form)
    # Nor can another site supply the proof on that browser's behalf.
    reply = second.post(either.tool.launch_url, data=form | {"proof": proof}, headers={"Origin": either.lms.url})
    assert reply.status_code == 400
    assert not either.rows(Launch)


def test_one_registration_cannot_use_anothers_login(campus, new_campus):
    other = new_campus(issuer=campus.lms.issuer)
    client = campus.client()
    form = launch_form(campus.lms, forger(campus).launch, client)
    nonce = jwt.decode(form["id_token"], options={"verify_signature": False})["nonce"]
    form["id_token"] = other.lms.signer.sign(launch_claims(other.lms, forger(other).launch, nonce))
    assert client.post(campus.tool.launch_url, data=form).status_code == 400


def test_a_login_without_a_client_id_works_only_when_it_is_not_a_guess(campus, new_campus):
    fields = login_fields(campus.lms, forger(campus).launch)
    del fields["client_id"]
    assert campus.client().get("/lti/login", query_string=fields).status_code == 302
    new_campus(issuer=campus.lms.issuer)  # Its deployment id is "1" too.
    assert campus.client().get("/lti/login", query_string=fields).status_code == 400


def test_with_no_public_url_only_this_machines_names_are_echoed(server, campus):
    def launch_url(host):
        return campus.client().get("/lti/canvas.json", headers={"Host": host}).json["target_link_uri"]

    assert launch_url(f"127.0.0.1:{server.port}") == f"http://127.0.0.1:{server.port}/lti/launch"
    assert launch_url("other.example:8000") == campus.tool.launch_url


def test_two_tabs_do_not_mix_and_each_reloads(campus):
    student, client = campus.add_student(), campus.client()
    activities = [campus.add_quiz(title=title)[1] for title in ("First quiz", "Second quiz")]
    forms = [launch_form(campus.lms, campus.launch(student, each), client) for each in activities]
    pages = [client.post(campus.tool.launch_url, data=form).headers["Location"] for form in reversed(forms)]
    for _ in range(2):
        assert "Second quiz" in client.get(pages[0]).text
        assert "First quiz" in client.get(pages[1]).text


def test_a_shared_address_gives_nothing_away(campus):
    teacher = campus.open(campus.teacher, campus.add_quiz()[1])
    assert teacher.first_page().status_code == 200
    assert campus.client().get(teacher.landing).status_code == 401


def test_submission_review_opens_that_students_work_for_staff_only(campus):
    student, classmate, activity = campus.add_student("Reviewed"), campus.add_student(), campus.add_quiz()[1]
    campus.open(student, activity)
    review = campus.open(campus.teacher, activity, for_user=student)
    assert review.landing.endswith(f"/students/{campus.person_id(student)}")
    assert "Reviewed" in review.first_page().text
    assert "Reviewed" not in campus.open(classmate, activity, for_user=student).first_page().text

    elsewhere = campus.lms.add_course("Another course")
    outsider = campus.add_student("Outsider", elsewhere)
    campus.open(outsider, campus.add_quiz(course=elsewhere)[1])
    assert "Outsider" not in campus.open(campus.teacher, activity, for_user=outsider).first_page().text


def test_canvas_dates_are_kept_and_unknown_variables_ignored(new_campus):
    campus = new_campus("canvas")
    custom = {"lock_at": "2030-01-31T12:00:00+01:00", "unlock_at": "$Canvas.assignment.unlockAt.iso8601"}
    campus.open(campus.add_student(), campus.add_quiz(custom=custom)[1])
    [visit] = campus.rows(Visit)
    assert (visit.opens_at, visit.closes_at.isoformat()) == (None, "2030-01-31T11:00:00+00:00")


def test_a_teachers_launch_reads_the_whole_roster(either):
    for number in range(25):
        either.add_student(f"Student {number}")
    either.open(either.teacher, either.add_quiz()[1])
    rosters.read_due(either.runtime)
    either.runtime.singleton(KeyedThreadPool).join(30)
    assert len(either.rows(Membership, role="student", active=True, launched_at=None)) == 25
    assert len(either.rows(Membership, role="staff", active=True)) == 1


def test_no_claim_of_any_shape_causes_a_server_error(campus):
    forge = forger(campus)
    names = sorted(launch_claims(campus.lms, forge.launch, "").keys() - {"iss"})
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
    keys = st.sampled_from(["id", "title", "scope", "lineitem", "keymark_quiz", "lock_at", "product_family_code"])
    values = st.recursive(
        scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner), max_leaves=4
    )

    @settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(names), values)
    def check(name, value):
        assert forge(change={name: value}).status_code in (200, 303, 400)

    check()
