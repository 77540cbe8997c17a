import re
from datetime import datetime

import pytest

from adapters.events import Cause, Failure, LimitReported, Spent
from agend.fleet.agent import State
from agend.services.background_model import BackgroundSpent
from agend.services.task_board import Task, TaskPriority, TaskStatus
from tests.support.console import Document
from tests.support.memory_fleet import AGENTS, moment
from tests.support.usage import work

TAIPEI = {"timezone": "Asia/Taipei"}
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
async def fleet(fleet):
    fleet.now = moment("2030-06-10T10:00+08:00")
    fleet.configure(cost_guard=TAIPEI)
    return fleet


def background(fleet, name, purpose, spent):
    fleet.app.bus.publish(BackgroundSpent(fleet.agent(name), "claude-code", purpose, spent))


def rows(page):
    """Of both tables, by their first cell."""
    found = (
        re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row, re.S)
        for row in re.findall(r"<tr>.*?</tr>", page.html, re.S)
    )
    cells = ([Document(cell).text for cell in row] for row in found)
    return {first: rest for first, *rest in cells}


def link(page, words):
    (found,) = [f["href"] for tag, f, own in page.elements if (tag, own) == ("a", [words])]
    return found


def command(page, text):
    return [fields for _, fields, _ in page.elements if fields.get("data-command") == text]


async def test_every_empty_section_says_what_to_do(console):
    text = await console.text("activity")

    for advice in ("Give an agent some work", "daily_limit_usd", "Add one below", "Ask an agent"):
        assert advice in text
    assert "In progress" not in text


async def test_the_figures_are_those_of_usage_and_an_unknown_cost_is_not_free(fleet, console):
    work(fleet, "web", Spent(235_000, 300, 0.75))
    work(fleet, "api", Spent(2_500_000, 5), failure=Failure(Cause.OTHER))
    background(fleet, "web", "review", Spent(50, 5, 0.04))
    background(fleet, "api", "summary", Spent(70, 7, credits=1.5))

    page = await console.page("activity?measure=cost")

    report = fleet.say("general", "/usage").text
    assert "• web · turns: 1 · 235.0k tokens in, 300 out · $0.75" in report
    assert "7 days, in all · turns: 2 · failed: 1 · 2.7M tokens in, 317 out · ≥ $0.79" in report
    table, in_all = rows(page), "≥ $0.79 · 1.50 credits"
    assert table["web"] == ["$0.75", "1", "—", "235.0k", "300", "235.3k", "$0.75"]
    assert table["api"] == ["no price", "1", "1", "2.5M", "5", "2.5M", "no price"]
    assert table["In all"] == [in_all, "2", "1", "2.7M", "317", "2.7M", in_all]
    assert table["Day"] == ["In all", "web", "Other agents (1)", "Reviews", "Summaries"]
    assert table["2030-06-10"] == [in_all, "$0.75", "no price", "$0.04", "1.50 credits"]
    assert "No price is reported by Codex." in page.text
    assert "Some use on this day has no price" in page.text
    assert "Some use on this day" not in await console.text("activity")


async def test_days_are_the_persons_and_a_range_ends_today(fleet, console):
    for when, tokens in (("03T15:59Z", 1), ("03T16:00Z", 20), ("10T15:59Z", 300)):
        fleet.now = moment(f"2030-06-{when}")
        await console.page("activity")  # what was read of a day that is not over must not stay
        work(fleet, "web", Spent(tokens))

    week = await console.page("activity")
    fortnight = rows(await console.page(link(week, "14 days")))

    assert [rows(week)[key][0] for key in ("2030-06-04", "2030-06-10")] == ["20", "300"]
    assert rows(week)["In all"][-2] == "320"
    assert (fortnight["2030-06-03"][0], fortnight["In all"][-2]) == ("1", "321")
    assert "Asia/Taipei" in week.text


async def test_a_day_that_a_change_of_zone_brings_back_is_read_again(fleet, console):
    await console.page("activity")
    fleet.configure(cost_guard={"timezone": "America/New_York"})
    work(fleet, "web", Spent(7))
    fleet.configure(cost_guard=TAIPEI)

    assert rows(await console.page("activity"))["2030-06-09"][0] == "7"


async def test_a_large_fleet_is_its_top_few_and_the_others_and_each_can_be_seen(fleet, console):
    fleet.configure({f"agent{n}": {} for n in range(1, 21)}, cost_guard=TAIPEI)
    for n in range(1, 21):
        work(fleet, f"agent{n}", Spent(n, 0, 21 - n))
    background(fleet, "agent3", "review", Spent(100))
    background(fleet, "agent4", "review", Spent(400))

    page = await console.page("activity")
    whole = await console.page(link(page, "Show all 20"))
    by_cost = await console.page(link(page, "Cost"))
    one = rows(await console.page("activity?agent=agent3"))

    assert rows(page)["2030-06-10"] == ["710", "20", "19", "18", "17", "16", "15", "105", "500"]
    assert (rows(page)["12 more"][-2], "agent12" in rows(page)) == ("78", False)
    assert (rows(whole)["agent1"][-2], "12 more" in rows(whole)) == ("1", False)
    assert rows(by_cost)["Day"][1:3] == ["agent1", "agent2"]
    assert one["2030-06-10"] == ["103", "3", "100"]


@pytest.mark.parametrize(
    ("query", "reason"),
    [("days=9999", "7, 14, 30"), ("measure=joy", "tokens, cost"), ("agent=ghost", "ghost")],
)
async def test_an_address_that_asks_for_what_is_not_there_says_why(console, query, reason):
    response = await console.http.get(f"activity?{query}")

    assert (response.status_code, reason in response.text) == (404, True)


async def test_the_nearest_to_the_daily_limit_is_first_and_can_be_resumed_once(fleet, console):
    fleet.configure(AGENTS | {"docs": {}}, cost_guard=TAIPEI | {"daily_limit_usd": 1})
    work(fleet, "docs", Spent(1, 1, 0.85))
    work(fleet, "web", Spent(1, 1, 0.9))
    background(fleet, "web", "review", Spent(1, 1, 0.6))

    page = await console.page("activity")
    assert "web Paused · $1.50 of $1.00 Resume docs $0.85 of $1.00" in page.text
    assert "The cost guard cannot price Codex" in page.text
    assert re.findall(r'class="gauge (\w*)"', page.html) == ["over", "near"]

    (resume,) = page.buttons("Resume")
    assert "another $1.00" in await console.click(resume)
    assert fleet.agent("web").state is not State.PAUSED
    assert "another" not in await console.click(resume)
    assert "docs $0.85 of $1.00 web $1.50 of $2.50" in await console.text("activity")


async def test_a_subscriptions_limits_are_shown_until_they_reset(fleet, console):
    resets = datetime.fromisoformat("2030-06-10T07:00Z")
    work(fleet, "web", LimitReported("five_hour", 0.42, resets), LimitReported("weekly", None))
    fleet.on("Hello", Failure(Cause.USAGE_LIMIT, resets_at=resets))
    await fleet.answer_to("api", "Hello")

    text = await console.text("activity")
    assert "Claude Code · five hour 42% used · resets 06-10 15:00" in text
    assert "Codex Used up · resets 06-10 15:00" in text

    fleet.now = resets.timestamp()
    text = await console.text("activity")
    assert ("resets" in text, "Claude Code · weekly" in text) == (False, True)


async def test_schedules_are_added_run_paused_and_deleted_with_the_chats_commands(fleet, console):
    (add,) = (await console.page("activity")).buttons("Schedule it")
    await console.click(add, "to=web", "weekdays 9am", f"Run the tests {MARKUP}")
    await console.click(add, "to=api", "in 90m", "Log in with password=Tr0ub4dor-and-3")

    page = await console.page("activity")
    assert page.text.index("api · once, 2030-06-10 11:30") < page.text.index("Run the tests")
    assert "web · weekdays 09:00 · next 2030-06-11 09:00" in page.text
    assert MARKUP in page.text
    assert "Tr0ub4dor" not in page.html

    await console.click(*command(page, "/schedules run 1"))
    await fleet.expect("web", "OK")
    assert fleet.prompts("Run the tests")
    await console.click(*command(page, "/schedules pause 1"))
    await console.click(*page.buttons("Yes, delete #2"))
    page = await console.page("activity")
    assert ("⏸ paused" in page.text, "Log in" in page.text) == (True, False)

    await console.click(*page.buttons("Resume"))
    assert "next 2030-06-11" in await console.text("activity")


async def test_the_schedule_of_an_agent_that_was_removed_cannot_be_run(fleet, console):
    fleet.say("api", "/schedules add daily 9am Run the tests")
    fleet.configure({"web": {}})

    page = await console.page("activity")

    assert "api (removed)" in page.text
    assert (page.buttons("Run now"), len(page.buttons("Yes, delete #1"))) == ([], 1)


async def test_tasks_stand_in_columns_and_move_when_they_are_closed(fleet, console):
    save = fleet.app.task_board.save
    save(Task("Migrate", "web", status=TaskStatus.CLAIMED, assignee="api"))
    save(Task(MARKUP, "web", "Use password=Tr0ub4dor-and-3", depends_on=(1,)))
    save(Task("Hotfix", "web", priority=TaskPriority.URGENT))

    async def columns():
        page = await console.page("activity")
        regions = re.findall(r'<div id="(\w+)" class="column">(.*?)(?=<div id=|$)', page.html, re.S)
        return page, {name: re.findall(r'data-part="task:(\d+)', own) for name, own in regions}

    page, before = await columns()
    assert before == {"open": ["3", "2"], "claimed": ["1"], "blocked": [], "done": []}
    assert f"{MARKUP} #2 waits for #1" in page.text
    assert "Tr0ub4dor" not in page.html

    await console.click(*command(page, "/tasks done 1"))
    await console.click(*command(page, "/tasks cancel 3"))
    page, after = await columns()
    assert after == {"open": ["2"], "claimed": [], "blocked": [], "done": ["3", "1"]}
    assert ("waits for" in page.text, "Hotfix #3 Cancelled" in page.text) == (False, True)
