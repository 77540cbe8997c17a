from datetime import datetime

import pytest

from adapters.events import Cause, Failure, LimitReported, Spent
from agend.features.usage.tracking import UsageTracker
from agend.fleet.agent import State
from agend.messaging.address import GENERAL
from agend.services.background_model import BackgroundSpent
from tests.support.memory_fleet import moment
from tests.support.usage import work

TAIPEI = {"timezone": "Asia/Taipei"}
LIMIT = TAIPEI | {"daily_limit_usd": 1}


@pytest.fixture
async def fleet(fleet, monkeypatch):
    """With `tracker`, so that a test can tick it and need not wait a minute."""
    install = UsageTracker.install

    def install_and_keep(tracker, *arguments):
        fleet.tracker = tracker
        install(tracker, *arguments)

    monkeypatch.setattr(UsageTracker, "install", install_and_keep)
    fleet.now = moment("2030-06-01T10:00+08:00")
    await fleet.start(cost_guard=TAIPEI)
    return fleet


@pytest.fixture
async def limited(fleet):
    fleet.configure(cost_guard=LIMIT, daily_summary={"enabled": False})
    return fleet


def spend(fleet, dollars):
    work(fleet, "web", Spent(10, 1, dollars))


def tick(fleet, when):
    fleet.now = moment(when)
    fleet.tracker.tick()


def is_paused(fleet):
    return fleet.agent("web").state is State.PAUSED


async def test_usage_lists_background_calls_apart_and_never_calls_an_unknown_cost_zero(fleet):
    work(fleet, "web", Spent(1_000, 200, 0.5), Spent(234_000, 100, 0.25))
    work(fleet, "api", Spent(2_500_000, 5, credits=1.5), failure=Failure(Cause.OTHER))
    for purpose, spent in (("review", Spent(50, 5, 0.004)), ("summary", Spent(70, 7))):
        fleet.app.bus.publish(BackgroundSpent(fleet.agent("web"), "claude-code", purpose, spent))

    assert fleet.say(GENERAL, "/usage").text.splitlines()[:6] == [
        "📊 Fleet · today",
        "Work · turns: 2 · failed: 1 · 2.7M tokens in, 305 out · ≥ $0.75 · 1.50 credits",
        "• web · turns: 1 · 235.0k tokens in, 300 out · $0.75",
        "• api · turns: 1 · failed: 1 · 2.5M tokens in, 5 out · 1.50 credits",
        "Reviews · 50 tokens in, 5 out · $0.004",
        "Summaries · 70 tokens in, 7 out",
    ]
    of_api = fleet.say("api", "/usage").text
    assert "$" not in of_api
    assert "No price is reported by Codex." in of_api
    assert "Codex" not in fleet.say("api", "/usage web").text
    assert "ghost" in fleet.say("api", "/usage ghost").text


async def test_a_subscription_limit_shows_its_latest_figure_until_it_resets(fleet):
    resets = datetime.fromisoformat("2030-06-01T07:00Z")
    work(fleet, "web", *(LimitReported("five_hour", used, resets) for used in (0.1, 0.42)))
    fleet.now += 3600

    line = "Claude Code · five hour · 42% used · resets 06-01 15:00 · as of 1h 00m ago"
    assert line in fleet.say("web", "/usage").text
    assert "five hour" not in fleet.say("api", "/usage").text
    fleet.now = resets.timestamp()
    assert "five hour" not in fleet.say("web", "/usage").text


async def test_use_is_kept_for_thirty_days(fleet):
    work(fleet, "web", Spent(1, 1, 2), LimitReported("weekly", None))
    tick(fleet, "2030-06-30T23:59+08:00")
    report = fleet.say("web", "/usage").text
    assert "7 days, in all · none\n30 days, in all · turns: 1" in report

    tick(fleet, "2030-07-01T10:01+08:00")
    assert fleet.db.all("SELECT * FROM usage") == fleet.db.all("SELECT * FROM usage_limits") == []


async def test_the_limit_warns_once_and_pauses_once_across_restarts(limited):
    for _ in range(9):
        spend(limited, 0.1)
        await limited.restart()
    (warning,) = limited.posted
    assert "$0.80 spent today" in warning.text
    assert not warning.buzz
    assert not is_paused(limited)

    spend(limited, 0.1)
    assert is_paused(limited)
    await limited.restart()
    assert is_paused(limited)
    assert limited.agent("api").holds == {}
    assert [message.buzz for message in limited.posted] == [False, True]
    assert [issue.agent for issue in limited.app.health.issues()] == ["web"]
    assert "Messages wait until midnight" in limited.say("web", "hello").text
    assert len(limited.queued("web")) == 1


async def test_the_pause_ends_at_midnight_in_the_configured_zone(limited):
    spend(limited, 3)
    (notice,) = limited.posted
    tick(limited, "2030-06-01T15:59Z")
    assert is_paused(limited)

    tick(limited, "2030-06-01T16:00Z")
    assert not is_paused(limited)
    assert limited.footers == {notice.key: "▶️ The pause is over."}
    spend(limited, 0.9)
    assert "$0.90 spent today" in limited.posted[-1].text


@pytest.mark.parametrize("limit", [0, 5])
async def test_raising_or_removing_the_limit_lifts_the_pause_and_lowering_it_pauses(limited, limit):
    spend(limited, 2)
    limited.configure(cost_guard=LIMIT | {"daily_limit_usd": limit})
    assert not is_paused(limited)
    limited.configure(cost_guard=LIMIT)
    assert is_paused(limited)
    assert len(limited.posted) == 2


async def test_resume_allows_one_more_limit_and_a_second_button_adds_nothing(limited):
    spend(limited, 1.5)
    notice, report = limited.posted[0], limited.say("web", "/usage")
    assert "another $1.00" in limited.press(notice, "Resume")
    spend(limited, 0.9)
    assert "Resumed" not in limited.press(report, "Resume")
    await limited.restart()
    assert not is_paused(limited)

    spend(limited, 0.1)
    assert is_paused(limited)
    assert "$2.50 spent today" in limited.posted[-1].text


async def test_reviews_count_toward_the_limit(limited):
    spent = BackgroundSpent(limited.agent("web"), "claude-code", "review", Spent(cost_usd=1))
    limited.app.bus.publish(spent)
    assert is_paused(limited)


async def test_the_limit_says_once_which_backend_it_cannot_price(limited):
    for _ in range(2):
        work(limited, "api", Spent(10**9, 10**9))
        await limited.restart()
    (notice,) = limited.posted
    assert (notice.address, notice.buzz) == (GENERAL, False)
    assert "cannot price Codex" in notice.text
    assert "cannot price Codex" in limited.say(GENERAL, "/usage").text


async def test_the_summary_comes_once_covers_the_late_evening_and_skips_an_idle_day(fleet):
    spend(fleet, 1)
    tick(fleet, "2030-06-01T20:59+08:00")
    assert fleet.posted == []
    tick(fleet, "2030-06-01T21:00+08:00")
    spend(fleet, 2)
    for when in ("01T21:01", "02T12:00", "02T21:00", "03T21:00"):
        tick(fleet, f"2030-06-{when}+08:00")

    first, second = fleet.posted
    assert (first.address, first.buzz) == (GENERAL, False)
    assert "2030-06-01\nWork · turns: 1 · 10 tokens in, 1 out · $1.00" in first.text
    assert first.details.startswith("• web · turns: 1")
    assert "2030-06-02\nWork · turns: 1 · 10 tokens in, 1 out · $2.00" in second.text


async def test_moving_the_summary_later_does_not_send_it_twice(fleet):
    spend(fleet, 1)
    tick(fleet, "2030-06-01T21:00+08:00")
    fleet.configure(cost_guard=TAIPEI, daily_summary={"hour": 22})
    for when in ("21:30", "22:00"):
        tick(fleet, f"2030-06-01T{when}+08:00")
    assert len(fleet.posted) == 1


async def test_a_summary_missed_while_down_does_not_greet_the_next_start(fleet):
    spend(fleet, 1)
    fleet.now = moment("2030-06-01T21:05+08:00")
    await fleet.restart()
    fleet.tracker.tick()
    assert fleet.posted == []


async def test_the_summary_can_be_turned_off(limited):
    spend(limited, 0.1)
    tick(limited, "2030-06-01T21:00+08:00")
    assert limited.posted == []


async def test_a_turn_that_passes_the_limit_holds_the_next_until_resume(limited):
    limited.on("first", Spent(10, 1, 2), "Done.")
    limited.say("web", "first")
    limited.say("web", "second")
    notice = await limited.expect("web", "Paused at the daily limit")
    await limited.idle()
    assert limited.prompts("second") == []
    limited.press(notice, "Resume")
    await limited.until(lambda: limited.prompts("second"))
