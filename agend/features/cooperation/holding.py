"""Messages that wait for a person: past their chain's budget, or to a freer agent or other chat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from adapters.redaction.redactor import Redactor
from agend.config.live import LiveConfig
from agend.errors import UserError
from agend.features.cooperation.agent_message import AgentMessage
from agend.features.cooperation.relay import COPY_CHARS, MessageRelay
from agend.features.cooperation.results import DelegationResults, NoResult
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.commands import Commands, Press
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.hops import needs_approval
from agend.stored import Codec
from memory.db import Database
from memory.journal import shorten

CHAINS_KEPT = 2_000
MAX_HELD_MESSAGES = 500
_CODEC = Codec[AgentMessage]()


class HoldReason(StrEnum):
    """As the sender is told it."""

    OUT_OF_HOPS = "this chain of messages has used its budget"
    NEEDS_APPROVAL = "you must ask before you act, and its reader need not"
    OTHER_CHAT = "its reader works in a chat that not everybody here may use"


class ContinueChain(Action, kind="hops.continue"):
    chain: int


class StopChain(Action, kind="hops.stop"):
    chain: int


@dataclass(eq=False, repr=False)
class HeldMessages:
    db: Database
    chat: Chat
    redact: Redactor
    config: LiveConfig
    agents: Agents
    relay: MessageRelay
    results: DelegationResults

    def install(self, commands: Commands) -> None:
        commands.on_press(ContinueChain, self._continue)
        commands.on_press(StopChain, self._stop)

    def deliver_or_hold(self, sender: Agent, copies: Sequence[AgentMessage]) -> HoldReason | None:
        reached = self.agents.reached_by(sender)
        if any(copy.target not in reached for copy in copies):
            return self._hold(sender, self._in_new_chain(copies), HoldReason.OTHER_CHAT)
        if any(needs_approval(sender, self.agents[copy.target]) for copy in copies):
            # A chain of its own, so that a tap releases only what it was shown with.
            return self._hold(sender, self._in_new_chain(copies), HoldReason.NEEDS_APPROVAL)
        copies = copies if copies[0].context.chain else self._in_new_chain(copies)
        context, budget = copies[0].context, self.config.current.defaults.max_hops
        sql = "UPDATE chains SET letters = letters + ? WHERE id = ? RETURNING letters"
        counted = self.db.one(sql, len(copies), context.chain)
        # A chain that branches grows faster than it deepens, so its size has a limit too.
        if context.hops > budget or (counted and counted[0] > budget * len(self.agents)):
            return self._hold(sender, copies, HoldReason.OUT_OF_HOPS)
        self.relay.deliver(*copies)
        return None

    def _in_new_chain(self, messages: Sequence[AgentMessage]) -> list[AgentMessage]:
        chain = self.db.insert("INSERT INTO chains (letters) VALUES (0)")
        self.db.execute("DELETE FROM chains WHERE id <= ?", chain - CHAINS_KEPT)
        return [replace(one, context=replace(one.context, chain=chain)) for one in messages]

    def _hold(self, sender: Agent, copies: Sequence[AgentMessage], why: HoldReason) -> HoldReason:
        # Buttons expire, and what they held must not fill the table for ever.
        for (chain,) in self.db.all("SELECT DISTINCT chain FROM held_letters"):
            if not self.chat.buttons.messages(_prefix(chain)):
                self._drop(chain)
        if self.db.all("SELECT COUNT(*) FROM held_letters")[0][0] >= MAX_HELD_MESSAGES:
            raise UserError("Too many messages already wait for the person. End your turn.")
        chain = copies[0].context.chain
        sql = "INSERT INTO held_letters (chain, letter) VALUES (?, ?)"
        ids = [self.db.insert(sql, chain, _CODEC.dumps(copy)) for copy in copies]
        if not self.chat.buttons.messages(_prefix(chain)):
            self._ask(sender, copies, why, f"{_prefix(chain)}{ids[0]}")
        return why

    def _ask(self, by: Agent, copies: Sequence[AgentMessage], why: HoldReason, key: str) -> None:
        text, first, wording = self.config.text, copies[0], f"cooperation.{why.name.lower()}"
        body = self.redact.in_approval(first.body)
        body = body if body != first.subject else ""
        details = shorten(body, COPY_CHARS) if why is HoldReason.OUT_OF_HOPS else body
        words = f"{text(wording, sender=by.name)}\n{self.relay.line_for(copies)}"
        release = ContinueChain(chain=first.context.chain)
        yes = Button(text(f"{wording}_yes"), release, fleet_wide=why is HoldReason.OTHER_CHAT)
        no = Button(text(f"{wording}_no"), StopChain(chain=first.context.chain))
        asking = Message(by.address, words, Priority.APPROVAL, details=details, buzz=True, key=key)
        self.chat.post(asking, [[yes, no]])

    def _continue(self, press: Press, action: ContinueChain) -> str:
        for one in self._in_new_chain(self._take(action.chain)):
            self.relay.deliver(replace(one, context=replace(one.context, hops=1)), owed=True)
        return press.text("cooperation.continued")

    def _stop(self, press: Press, action: StopChain) -> str:
        self._drop(action.chain)
        return press.text("cooperation.stopped")

    def _drop(self, chain: int) -> None:
        for message in self._take(chain):
            self.results.stall(message.context, NoResult.DISCARDED)

    def _take(self, chain: int) -> list[AgentMessage]:
        rows = self.db.all("SELECT letter FROM held_letters WHERE chain = ? ORDER BY id", chain)
        self.db.execute("DELETE FROM held_letters WHERE chain = ?", chain)
        messages = [_CODEC.loads(row[0]) for row in rows]
        if any(self.redact(message.body) != message.body for message in messages):
            self.db.scrub()
        return messages


def _prefix(chain: int) -> str:
    """Of the key of the message that asks about this chain."""
    return f"hops:{chain}:"
