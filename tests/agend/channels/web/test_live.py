"""How an open page is kept current."""

import asyncio
from contextlib import AsyncExitStack

from agend.channels.web import live, routes
from agend.channels.web.live import PageStream
from agend.channels.web.pages.page import View
from agend.channels.web.tabs import Tabs
from agend.messaging.address import GENERAL


async def until_shown(events, words):
    async for event in events:
        if any(words in html for html in event["parts"].values()):
            return event
    raise AssertionError(f"the stream ended without {words}")


async def test_only_what_changed_is_sent_and_without_waiting_for_a_tick(
    fleet, console, monkeypatch
):
    monkeypatch.setattr(live, "TICK_SECONDS", 3600)
    await fleet.turn("web", "apples")
    async with console.stream("agents/web") as events, console.stream() as fleet_events:
        await until_shown(events, "apples")
        fleet.on("pears", "All ripe.")
        fleet.say("web", "pears")
        event = await until_shown(events, "All ripe.")
        assert "apples" not in str(event)
        await until_shown(fleet_events, "All ripe.")


async def test_streams_are_limited_and_a_closed_one_frees_its_place(fleet, console, monkeypatch):
    monkeypatch.setattr(routes, "MOST_STREAMS", 2)
    probe = {"Accept": "application/json"}
    async with AsyncExitStack() as tabs:
        for _ in range(2):
            await tabs.enter_async_context(console.stream())
        assert "Close some tabs" in (await console.http.get("", headers=probe)).json()["error"]
        assert "Fleet" in await console.text()
    await fleet.until(lambda: not console.channel.tabs.open)
    assert (await console.http.get("", headers=probe)).json() == {"locale": "en"}


async def test_nothing_is_drawn_or_queued_for_a_stalled_tab_and_it_is_dropped(monkeypatch):
    monkeypatch.setattr(live, "STALLED_SECONDS", 0.05)
    tabs, drawn, stalled = Tabs(), [], asyncio.Event()

    def view():
        drawn.append(1)
        return View("", {})

    async def send(message):
        if message["type"] == "http.response.body":
            stalled.set()
            await asyncio.Future()

    stream = asyncio.create_task(PageStream(tabs, view, str)({}, asyncio.Future, send))
    await stalled.wait()
    while tabs.open:
        tabs.refresh(GENERAL.thread)
        await asyncio.sleep(0.001)
    stream.cancel()
    assert drawn == [1]
