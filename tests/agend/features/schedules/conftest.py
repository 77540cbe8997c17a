import pytest

from agend.services import hops as trails
from agend.features import cooperation, schedules
from tests.support.still_fleet import StillFleet


def install(fleet, clock):
    trails.install(fleet)
    cooperation.install(fleet)
    return schedules.install(fleet, clock)


@pytest.fixture
def still(db):
    return StillFleet(db, install, "2030-06-01T08:00+08:00")
