"""The fleet's side of `agend chat`, over the control socket.

A client sends `say`, `tap` and `drain`. It gets `joined`, `message`, `amend`, `progress`, `toast`
and `drained`. Whoever can open the socket owns the fleet, and counts as its first owner.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from uuid import uuid4

from agend.control.protocol import Connection, Json
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.health import Issue
from agend.messaging.address import Thread
from agend.messaging.channel import Receiver
from agend.messaging.messages import Draft, Incoming, Message, Outgoing, ProgressView, Tap
from agend.messaging.store import MessageStore
from agend.stored import Codec
from memory.db import Database

DRAIN_CHECK_SECONDS = 0.05

_MESSAGE, _PROGRESS = Codec[Message](), Codec[ProgressView]()


@dataclass(slots=True)
class TerminalChannel:
    db: Database
    messages: MessageStore
    agents: Agents
    server: ControlServer
    name: str = "terminal"
    _clients: dict[Connection, Thread] = field(default_factory=dict)

    def serves(self, thread: Thread) -> bool:
        return thread in self._clients.values()

    def link_to(self, thread: Thread) -> str:
        return ""

    async def stage(self, files: Sequence[Path]) -> None:
        """A terminal shows only their paths."""

    def accept(self, outgoing: Outgoing) -> None:
        self.db.after_commit(partial(self._send, outgoing.address.thread, _frame(outgoing)))

    def show(self, view: ProgressView) -> None:
        if self.serves(view.address.thread):
            self._send(view.address.thread, {"type": "progress"} | _PROGRESS.encode(view))

    def draft(self, draft: Draft) -> None:
        """It shows an answer once that is whole."""

    def issues(self) -> Sequence[Issue]:
        return ()

    async def run(self, receiver: Receiver) -> None:
        """The control socket does the listening."""
        self.server.streams["chat"] = partial(self._converse, receiver)

    def _send(self, thread: Thread, frame: Json) -> None:
        for client, at in self._clients.items():
            if at == thread:
                client.send(frame)

    async def _converse(self, receiver: Receiver, params: Json, client: Connection) -> None:
        agent = self._choose(params.get("agent"))
        client.send({"type": "joined", "agent": agent.name, "all": list(self.agents)})
        for missed in await self.db.persist(partial(self.messages.catch_up, agent.address.thread)):
            client.send(_frame(missed))
        self._clients[client] = agent.address.thread
        try:
            while frame := await client.receive():
                await self._obey(receiver, frame, agent, client)
        finally:
            del self._clients[client]

    async def _obey(
        self, receiver: Receiver, frame: Json, agent: Agent, client: Connection
    ) -> None:
        person = self.agents.people.at_desk()
        if "say" in frame:
            here, key = agent.address.on(self.name), frame.get("replies_to")
            receiver.receive(Incoming(uuid4().hex, here, person, frame["say"], replies_to=key))
        elif "tap" in frame:
            toast = receiver.tap(Tap(self.name, person, frame["tap"]))
            client.send({"type": "toast", "text": toast})
        elif "drain" in frame:
            await asyncio.sleep(DRAIN_CHECK_SECONDS)  # lets what a command spawned begin
            replies = self.server.background.replies
            while _has_work(agent) or replies or self.messages.undelivered(self.name):
                await asyncio.sleep(DRAIN_CHECK_SECONDS)
            client.send({"type": "drained"})

    def _choose(self, name: str | None) -> Agent:
        if name:
            return self.agents.named(name)
        if not self.agents:
            raise UserError("fleet.yaml has no agent. Add one under `instances`.")
        return min(self.agents.values(), key=lambda agent: agent.configured.general_topic)


def _has_work(agent: Agent) -> bool:
    running = agent.turn or agent.job or agent.next_work() or (agent.busy and not agent.holds)
    return bool(running) and not agent.waiting_for


def _frame(outgoing: Outgoing) -> Json:
    if isinstance(outgoing, Message):
        return {"type": "message", **_MESSAGE.encode(outgoing)}
    return {"type": "amend", "key": outgoing.key, "footer": outgoing.footer}
