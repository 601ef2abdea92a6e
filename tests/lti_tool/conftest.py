import pytest

from tests.graded import Graded


@pytest.fixture
def graded():
    return Graded


@pytest.fixture(params=["moodle", "canvas"])
def either(request, new_campus):
    """A campus in each mode."""
    return new_campus(request.param)
