"""Single writes to the group, each charged to the allowance and addressed to the right topic."""

from dataclasses import dataclass

from agend.channels.telegram.api import Api, Failure, Problem
from agend.channels.telegram.outbound.allowance import Clock, Ledger
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import named
from agend.channels.telegram.outbound.store import Shown
from agend.channels.telegram.topics.directory import Topics
from agend.config import GENERAL_TOPIC


@dataclass(frozen=True, slots=True)
class Writer:
    api: Api
    ledger: Ledger
    topics: Topics
    clock: Clock

    async def send(self, place: str, part: Part, data: bytes = b"") -> Shown:
        topic = self.topics.topic_of(place) or GENERAL_TOPIC
        part = self.addressed(place, part)
        try:
            with self.ledger.spending():
                message_id = await self.api.send(self.topics.chat, topic, part, data)
        except Failure as failure:
            if failure.problem is Problem.TOPIC_GONE and topic != GENERAL_TOPIC:
                self.topics.record(topic, None)
            self._note_closure(topic, failure)
            raise
        self.topics.reopen(topic)
        return Shown(place, message_id, part)

    async def edit(self, shown: Shown, part: Part) -> Shown:
        try:
            with self.ledger.spending():
                await self.api.edit(self.topics.chat, shown.message_id, part)
        except Failure as failure:
            if failure.problem is Problem.TOPIC_GONE:  # perhaps not the place's present topic
                raise Failure(Problem.MESSAGE_GONE, failure.reason) from None
            self._note_closure(self.topics.topic_of(shown.place) or GENERAL_TOPIC, failure)
            raise
        return Shown(shown.place, shown.message_id, part)

    async def pin(self, message_id: int, *, pinned: bool) -> None:
        with self.ledger.spending():
            await (self.api.pin if pinned else self.api.unpin)(self.topics.chat, message_id)

    def addressed(self, place: str, part: Part) -> Part:
        """A place with no topic speaks in General, under its name."""
        return part if self.topics.topic_of(place) else named(part, self.topics.name(place))

    def _note_closure(self, topic: int, failure: Failure) -> None:
        if failure.problem is Problem.TOPIC_CLOSED:
            self.topics.close(topic, self.clock())
