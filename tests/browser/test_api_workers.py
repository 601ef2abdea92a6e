"""The API on whole deployments. tests/api has the rest."""

import pytest
import requests

from lti_tool.api import callers
from tests.campus import HALF_RIGHT, ICE


@pytest.mark.parametrize("deployment", ["embedded", "split"])
def test_a_call_goes_through_the_real_workers(deployment, request):
    runtime = request.getfixturevalue(deployment)
    with runtime.transaction() as db:
        headers = {"Authorization": "Bearer " + callers.create_key(db, "Test script")}
    body = {"question": ICE.model_dump(), "answer": HALF_RIGHT}
    assert requests.post(f"{runtime.public_url}/api/v1/grade", json=body, headers=headers).json()["score"] == 0.5
