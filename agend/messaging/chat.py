"""The one way out to people: redacts a message, and stores it for the channels that serve it."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

import structlog

from adapters.redaction.redactor import Redactor
from agend.messaging.address import WEB, Address, is_in_console, is_on
from agend.messaging.buttons import Buttons, Rows
from agend.messaging.delivery import Delivery
from agend.messaging.messages import Amendment, Draft, Message, Outgoing, Priority, ProgressView
from agend.messaging.store import MessageStore
from memory.db import Database

log = structlog.get_logger()


class Chat:
    def __init__(self, db: Database, store: MessageStore, redact: Redactor) -> None:
        self.buttons = Buttons(db)
        self._db = db
        self._store = store
        self._redact = redact
        self._deliveries: list[Delivery] = []
        self._absent: list[str] = []

    def connect(self, delivery: Delivery) -> None:
        self._deliveries.append(delivery)

    def keep_for(self, channel: str) -> None:
        """Keep what would have notified a person there, for a channel that is not being run."""
        self._absent.append(channel)

    def link_to(self, address: Address) -> str:
        links = (delivery.channel.link_to(address.thread) for delivery in self._deliveries)
        return next(filter(None, links), "")

    def post(self, message: Message, buttons: Rows = ()) -> None:
        """Stored in the caller's transaction, if there is one, and delivered once that commits."""
        redact = self._redact.in_approval if message.priority is Priority.APPROVAL else self._redact
        message = replace(
            message,
            text=redact(message.text),
            code=redact(message.code),
            details=redact(message.details),
            preface=redact(message.preface),
            footer=redact(message.footer),
            appendix=redact(message.appendix),
        )
        with self._db.transaction():
            message = replace(message, address=self._place_of(message))
            if buttons or message.key:
                key = message.key or uuid4().hex
                rows = [[replace(one, label=redact(one.label)) for one in row] for row in buttons]
                keyboard = self.buttons.offer(key, message.address, rows)
                message = replace(message, key=key, buttons=keyboard)
            self._send(message)

    def reword(self, key: str, old: str, new: str) -> bool:
        """Change words in a message, which keeps its unspent buttons. False if it is not kept."""
        message = self._store.latest(key)
        if not isinstance(message, Message):
            return False
        old, new = self._redact(old), self._redact(new)
        text = (
            message.text.replace(old, new, 1) if old in message.text else f"{message.text}\n{new}"
        )
        rows = (tuple(b for b in row if self.buttons.find(b.token)) for row in message.buttons)
        self._send(replace(message, text=text, buttons=tuple(filter(None, rows)), buzz=False))
        return True

    def relabel(self, key: str, labels: Sequence[str]) -> None:
        """Rename a message's first buttons. A tap on one that still shows its old name works."""
        if isinstance(message := self._store.latest(key), Message):
            new = map(self._redact, labels)
            rows = [[replace(b, label=next(new, b.label)) for b in row] for row in message.buttons]
            self._send(replace(message, buttons=tuple(map(tuple, rows)), buzz=False))

    def settle(self, key: str, footer: str) -> None:
        """Retire a message's buttons, if it still has any, and say what became of it."""
        with self._db.transaction():
            if address := self.buttons.withdraw(key):
                self.amend(Amendment(address, key, footer))

    def settle_all(self, prefix: str, footer: str) -> None:
        for key in self.buttons.messages(prefix):
            self.settle(key, footer)

    def amend(self, amendment: Amendment) -> None:
        self._send(replace(amendment, footer=self._redact(amendment.footer)))

    def show(self, view: ProgressView) -> None:
        """Progress is not stored: only the newest matters."""
        text, line, step = map(self._redact, (view.text, view.line, view.step))
        view = replace(view, text=text, line=line, step=step)
        for delivery in self._deliveries:
            try:
                delivery.channel.show(view)
            except Exception:
                log.exception("a channel refused progress", channel=delivery.channel.name)

    def draft(self, draft: Draft) -> None:
        """What it reads is as the model wrote it, and may end in the middle of a secret."""
        redacted = replace(draft, read=lambda: self._redact.so_far(draft.read()))
        for delivery in self._deliveries:
            delivery.channel.draft(redacted)

    def _place_of(self, message: Message) -> Address:
        """The console shows other channels' messages. One that it redraws must stay theirs."""
        is_redrawn = message.key and is_in_console(message.address.channel)
        earlier = self._store.latest(message.key or "") if is_redrawn else None
        return earlier.address if isinstance(earlier, Message) else message.address

    def _send(self, outgoing: Outgoing) -> None:
        thread, only = outgoing.address.thread, outgoing.address.channel
        serving = [
            delivery
            for delivery in self._deliveries
            if is_on(only, delivery.channel.name) and delivery.channel.serves(thread)
        ]
        later = [
            name
            for name in self._absent
            if is_on(only, name) and (isinstance(outgoing, Amendment) or outgoing.buzzes_on(name))
        ]
        channels = [*(delivery.channel.name for delivery in serving), *later]
        if isinstance(outgoing, Message) and is_in_console(outgoing.buzz_on):
            # A page cannot notify, and whoever asked there may have walked away.
            is_watched = WEB in channels and outgoing.priority is not Priority.APPROVAL
            outgoing = outgoing if is_watched else replace(outgoing, buzz_on="")
        self._store.add(outgoing, channels, unseen=not serving)
        for delivery in serving:
            self._db.after_commit(delivery.notify)
