from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agend.errors import UserError
from agend.refusals import ENGLISH, explained
from agend.services.schedules.timing import iso, moment_of, next_run
from tests.support.memory_fleet import moment

NEW_YORK = ZoneInfo("America/New_York")  # in 2030 the clocks change on 10 March and 3 November
NOW = moment("2030-03-09T12:00-05:00")


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 9 * * *", "03-09T08:00-05:00", ["03-09T09:00-05:00", "03-10T09:00-04:00"]),
        ("30 2 * * *", "03-09T12:00-05:00", ["03-10T03:00-04:00", "03-11T02:30-04:00"]),
        ("0,30 2 * * *", "03-09T12:00-05:00", ["03-10T03:00-04:00", "03-11T02:00-04:00"]),
        ("30 1 * * *", "11-02T12:00-04:00", ["11-03T01:30-04:00", "11-04T01:30-05:00"]),
        ("30 1 * * *", "11-03T01:10-05:00", ["11-04T01:30-05:00"]),
        ("@hourly", "11-03T00:30-04:00", ["11-03T01:00-04:00", "11-03T01:00-05:00"]),
    ],
)
def test_cron_follows_the_wall_clock_through_skipped_and_repeated_hours(cron, after, expected):
    now = moment(f"2030-{after}")
    for run in expected:
        now = next_run(cron, NEW_YORK, now)
        assert now == moment(f"2030-{run}")


@given(
    st.sampled_from(["* * * * *", "*/20 * * * *", "0 0 * * *", "45 1,2,23 * * *"]),
    st.sampled_from(
        [
            ("America/New_York", "2030-11-03T06:00Z"),
            ("America/Santiago", "2030-09-08T04:00Z"),  # midnight itself is skipped
            ("Australia/Lord_Howe", "2030-04-06T15:00Z"),  # by half an hour
        ]
    ),
    st.integers(-7200, 7200),
)
def test_the_next_run_is_always_ahead_and_never_misses_a_day(cron, change, offset):
    now = moment(change[1]) + offset
    assert now < next_run(cron, ZoneInfo(change[0]), now) <= now + 25 * 3600


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        ("* * * * * *", "five fields"),
        ("", "five fields"),
        ("61 * * * *", "bad minute"),
        ("0 0 30 2 *", "bad day-of-month"),
        ("0 0 */31 2 1#5", "never comes"),
    ],
)
def test_a_bad_cron_names_its_fault(cron, cause):
    with pytest.raises(UserError, match=cause), explained(ENGLISH):
        next_run(cron, NEW_YORK, NOW)


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ("+1h30m", "2030-03-09T13:30:00-05:00"),
        ("１８：３０", "2030-03-09T18:30:00-05:00"),
        ("9:00", "2030-03-10T09:00:00-04:00"),
        ("2030-03-10 02:30", "2030-03-10T03:30:00-04:00"),
        ("2030-11-03T01:30", "2030-11-03T01:30:00-04:00"),
        ("2030-04-01T12:00:00.000Z", "2030-04-01T08:00:00-04:00"),
    ],
)
def test_a_single_time_is_read_in_its_zone(at, expected):
    assert iso(moment_of(at, NEW_YORK, NOW), NEW_YORK.key) == expected


@pytest.mark.parametrize(
    ("at", "cause"),
    [
        ("tomorrow", "not a time"),
        ("25:00", "not a time"),
        ("2030-04-01", "not a time"),
        ("2030-03-09 11:59", "It is now 2030-03-09 12:00 America/New_York"),
        ("+999999999d", "10 years"),
        ("9999-12-31T23:59", "10 years"),
    ],
)
def test_a_bad_time_names_its_fault(at, cause):
    with pytest.raises(UserError, match=cause), explained(ENGLISH):
        moment_of(at, NEW_YORK, NOW)
