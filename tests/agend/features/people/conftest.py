import pytest

from tests.support.team import Team


@pytest.fixture
def team(fleet):
    return Team(fleet)
