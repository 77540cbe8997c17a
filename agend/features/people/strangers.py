"""One quiet card to the owners about someone unknown. The stranger is told nothing."""

import time
from dataclasses import dataclass

from agend.config.live import LiveConfig
from agend.features.people.deciding import WROTE_AT, card_key, choices
from agend.fleet.bus import Bus
from agend.fleet.events import StrangerWrote
from agend.messaging.address import general_of
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Stranger
from agend.messaging.people import Admission, People, Record
from agend.stored import Store

CARD_COUNTS_SECONDS = 86_400  # after which a card that nobody has answered makes way for another
MOST_UNDECIDED = 50
_UNDECIDED = (Admission.ASKED, Admission.WAITING)


@dataclass(eq=False, repr=False)
class Strangers:
    store: Store
    chat: Chat
    config: LiveConfig
    people: People

    def install(self, bus: Bus) -> None:
        bus.subscribe(StrangerWrote, lambda wrote: self._meet(wrote.stranger))

    def _meet(self, stranger: Stranger) -> None:
        channel_id, user = stranger.channel_id, stranger.user
        records = self.people.records(channel_id)
        access = self.config.current.channels[channel_id].access
        is_guest = access.mode == "open"  # who needs no card, and whose words were passed on
        if user in records and (is_guest or records[user].admission is not Admission.WAITING):
            return
        open_cards = sum(map(_has_open_card, records.values()))
        asks = not is_guest and open_cards < access.max_pending_codes
        self.people.decide(channel_id, user, Admission.ASKED if asks else Admission.WAITING)
        self.people.note_name(user, stranger.name)
        key = card_key(channel_id, user)
        if not is_guest:
            self.store.set(WROTE_AT, self.store.get(WROTE_AT) | {key: stranger.address})
        if asks:
            self._ask(stranger, key)
        self._forget_the_oldest(channel_id)

    def _ask(self, stranger: Stranger, key: str) -> None:
        text = self.config.text
        who = " · ".join(filter(None, [stranger.name, stranger.handle, f"id {stranger.user}"]))
        wrote = text("people.wrote_privately" if stranger.in_private else "people.wrote_here")
        card = Message(
            general_of(stranger.channel_id), f"{wrote}\n{who}", hint=text("people.roles"), key=key
        )
        self.chat.post(card, [choices(text, stranger.user, Admission.ASKED)])

    def _forget_the_oldest(self, channel_id: str) -> None:
        """Those without a card first, so that a crowd cannot earn more cards."""
        records = self.people.records(channel_id)
        undecided = [user for user, one in records.items() if one.admission in _UNDECIDED]
        undecided.sort(key=lambda user: _has_open_card(records[user]))
        for user in undecided[:-MOST_UNDECIDED]:
            key = card_key(channel_id, user)
            self.people.forget(channel_id, user)
            self.chat.settle(key, self.config.text("turn.request_expired"))
            self.store.set(
                WROTE_AT, {k: v for k, v in self.store.get(WROTE_AT).items() if k != key}
            )


def _has_open_card(record: Record) -> bool:
    return record.admission is Admission.ASKED and record.at > time.time() - CARD_COUNTS_SECONDS
