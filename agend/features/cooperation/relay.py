"""Puts agents' messages in their readers' queues, and shows people that it has."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.redaction.redactor import Redactor
from agend.features.cooperation.agent_message import AgentMessage, MessageKind
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.messaging.address import Address, MirrorThread
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.wording import clip
from memory.journal import shorten

NAMES_CHARS = 120
COPY_CHARS = 3_000  # fits one Telegram message


@dataclass(eq=False, repr=False)
class MessageRelay:
    chat: Chat
    text: Translator
    redact: Redactor
    agents: Agents

    def deliver(self, *copies: AgentMessage, owed: bool = False) -> None:
        """One message, to each of its readers. Unless it is `owed`, a full queue refuses it."""
        first = copies[0]
        if sender := self.agents.get(first.sender):
            self._show(sender.address, copies)
        for copy in copies:
            if target := self.agents.get(copy.target):
                target.submit(copy.as_work(), owed=owed)
                is_beside = sender and sender.configured.channel_id == target.configured.channel_id
                self._show(target.address, [copy], is_repeat=bool(is_beside))
        channel_of = self.agents.channel_of
        for channel_id in sorted(set(map(channel_of, [first.sender, *(c.target for c in copies)]))):
            theirs = [c for c in copies if channel_id in map(channel_of, (c.sender, c.target))]
            self._show(Address(MirrorThread(channel_id)), theirs)

    def line_for(self, copies: Sequence[AgentMessage]) -> str:
        first, targets = copies[0], clip(", ".join(copy.target for copy in copies), NAMES_CHARS)
        key = f"cooperation.line_{first.kind}"
        return self.text(key, sender=first.sender, target=targets, subject=first.subject)

    def _show(
        self, address: Address, copies: Sequence[AgentMessage], *, is_repeat: bool = False
    ) -> None:
        """One line, above whatever it leaves out. Channels collapse that when it is long."""
        first, line = copies[0], self.line_for(copies)
        body = self.redact(first.body)
        is_unread = first.kind is MessageKind.REPORT and first.target not in self.agents
        if is_unread and not isinstance(address.thread, MirrorThread):
            details = body  # nobody else will read it
        elif body.split() == first.subject.split():
            details = ""
        else:
            details = shorten(body, COPY_CHARS)
        self.chat.post(Message(address, line, details=details, is_repeat=is_repeat))
