"""What a person reads and taps every day, at Telegram's real 20 writes a minute.

A test that needs more than 20 writes waits a minute for the rest, so each stays small.
"""

import pytest


@pytest.fixture
def fleet(fleet):
    fleet.pace = {}
    fleet.telegram.writes_per_minute = 20
    yield fleet
    assert not fleet.telegram.floods
