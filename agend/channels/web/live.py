"""Keeps an open page current, with server-sent events.

Each event says how the page differs from what this stream last sent, and the first has all of it.
So a tab that reconnects, even after a crash, can neither miss a thing nor show it twice.
"""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from adapters.tasks import wait_for
from agend.channels.web.pages.page import Part, View
from agend.channels.web.tabs import Tab, Tabs

MOST_STREAMS = 32
TICK_SECONDS = 2  # also the heartbeat, by which a tab knows that a tunnel has died
STALLED_SECONDS = 30
LEAST_PAUSE_SECONDS = 0.04
PAUSE_FACTOR = 4  # times what a drawing took, for each tab: together they leave the fleet 80%


@dataclass(eq=False, repr=False)
class Differences:
    draw: Callable[[Part], str]
    _parts: dict[str, Part] = field(default_factory=dict)
    _regions: dict[str, list[str]] = field(default_factory=dict)

    def since_last(self, view: View) -> dict[str, object]:
        parts = {part.id: part for region in view.regions.values() for part in region}
        regions = {name: [part.id for part in region] for name, region in view.regions.items()}
        changed = {key: self.draw(one) for key, one in parts.items() if self._parts.get(key) != one}
        moved = {name: ids for name, ids in regions.items() if self._regions.get(name) != ids}
        self._parts, self._regions = parts, regions
        return {"title": view.title, "parts": changed, "regions": moved}


class PageStream(Response):
    """`view` returns None once the page is no longer there, or no longer the reader's to see."""

    def __init__(
        self, tabs: Tabs, view: Callable[[], View | None], draw: Callable[[Part], str]
    ) -> None:
        self._tabs, self._view, self._differences = tabs, view, Differences(draw)
        self._tab = Tab()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._tabs.open.add(self._tab)
        try:
            async with asyncio.TaskGroup() as group:
                sending = group.create_task(self._send_all(send))
                listening = group.create_task(_until_gone(receive))
                sending.add_done_callback(lambda _: listening.cancel())
                listening.add_done_callback(lambda _: sending.cancel())
        finally:
            self._tabs.open.discard(self._tab)

    async def _send_all(self, send: Send) -> None:
        headers = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        with suppress(TimeoutError):
            while True:
                began = time.thread_time()
                if not (event := self._next_event()):
                    break
                cost = (time.thread_time() - began) * len(self._tabs.open)
                async with asyncio.timeout(STALLED_SECONDS):
                    await send({"type": "http.response.body", "body": event, "more_body": True})
                await asyncio.sleep(max(LEAST_PAUSE_SECONDS, PAUSE_FACTOR * cost))
                await wait_for(self._tab.stale, TICK_SECONDS)
        self._tabs.open.discard(self._tab)  # the end of a stalled one waits as well
        await send({"type": "http.response.body"})

    def _next_event(self) -> bytes:
        self._tab.stale.clear()
        if (view := self._view()) is None:
            return b""
        self._tab.follows, self._tab.shows_drafts = view.follows, view.thread is not None
        return f"data: {json.dumps(self._differences.since_last(view))}\n\n".encode()


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
