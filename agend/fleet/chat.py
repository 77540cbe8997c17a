"""The one way out to people: redacts, stores the buttons, and hands over to every channel."""

from dataclasses import replace
from uuid import uuid4

from adapters.redaction.redactor import Redactor
from agend.fleet.buttons import Actions, Buttons
from agend.fleet.channel import Channel, Message, Priority, ProgressView
from memory.db import Database


class Chat:
    def __init__(self, db: Database, redact: Redactor) -> None:
        self.channels: list[Channel] = []
        self.buttons = Buttons(db)
        self._db = db
        self._redact = redact

    def post(
        self, message: Message, actions: Actions = (), *, only_on: str = "", buzz_on: str = ""
    ) -> None:
        """`only_on` names the one channel that shows it; `buzz_on` the one that may notify."""
        asks = message.priority is Priority.APPROVAL
        redact = self._redact.in_approval if asks else self._redact
        message = replace(
            message,
            text=redact(message.text),
            code=redact(message.code),
            details=redact(message.details),
            preface=redact(message.preface),
            footer=redact(message.footer),
        )
        with self._db.transaction():
            if actions or message.key:
                key = message.key or uuid4().hex
                rows = [[replace(a, label=redact(a.label)) for a in row] for row in actions]
                keyboard = self.buttons.offer(key, message.place, rows)
                message = replace(message, key=key, buttons=keyboard)
            for channel in self.channels:
                if only_on in ("", channel.name):
                    buzz = message.buzz and buzz_on in ("", channel.name)
                    channel.post(replace(message, buzz=buzz))

    def settle(self, key: str, footer: str) -> None:
        """Retire a message's buttons, if it still has any, and say what became of it."""
        with self._db.transaction():
            if self.buttons.withdraw(key):
                self.amend(key, footer)

    def amend(self, key: str, footer: str) -> None:
        for channel in self.channels:
            channel.amend(key, self._redact(footer))

    def show(self, view: ProgressView) -> None:
        view = replace(view, text=self._redact(view.text), line=self._redact(view.line))
        for channel in self.channels:
            channel.show(view)
