"""The open tabs, and what they show that is not stored: each turn's progress and draft."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from agend.messaging.address import Thread
from agend.messaging.messages import Draft, ProgressView


@dataclass(eq=False, slots=True)
class Tab:
    """Nothing queues for it, so one that has stalled costs a turn no more than this flag."""

    stale: asyncio.Event = field(default_factory=asyncio.Event)
    follows: Callable[[Thread], bool] = lambda _: True
    shows_drafts: bool = False


@dataclass(eq=False, repr=False)
class Tabs:
    open: set[Tab] = field(default_factory=set)
    progress: dict[Thread, ProgressView] = field(default_factory=dict)
    drafts: dict[Thread, Draft] = field(default_factory=dict)

    def show(self, view: ProgressView) -> None:
        self.progress[view.address.thread] = view
        self.refresh(view.address.thread)

    def draft(self, draft: Draft) -> None:
        self.drafts[draft.address.thread] = draft
        for tab in self.open:
            if tab.shows_drafts and tab.follows(draft.address.thread):
                tab.stale.set()

    def refresh(self, thread: Thread | None = None) -> None:
        """Those that follow the thread, or all."""
        for tab in self.open:
            if thread is None or tab.follows(thread):
                tab.stale.set()
