"""The fleet's side of `agend chat`, over the control socket.

A client sends `say`, `tap` and `drain`. It gets `joined`, `message`, `amend`, `progress`, `toast`
and `drained`. Whoever can open the socket owns the fleet, and so counts as a listed person.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from uuid import uuid4

from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.channel import MIRROR, Incoming, Message, ProgressView, Receiver, Tap
from agend.fleet.control import Connection, Json
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Stage

USER = "owner"
UNSEEN_KEPT = 100  # messages for each place, while no terminal is open and nothing else shows them
OFFERS_KEPT = 100
DRAIN_CHECK_SECONDS = 0.05


class TerminalChannel:
    name = "terminal"

    def __init__(self, fleet: Fleet, *, keeps_unseen: bool) -> None:
        self._fleet = fleet
        self._keeps_unseen = keeps_unseen
        self._clients: dict[Connection, str] = {}  # each one's place
        self._offers: deque[Message] = deque(maxlen=OFFERS_KEPT)  # for one that joins later
        fleet.tables.streams["chat"] = self._converse

    def post(self, message: Message) -> None:
        if message.place in self._clients.values() or not self._keeps_unseen:
            self._fleet.db.after_commit(partial(self._deliver, message))
        elif message.place != MIRROR:
            key = _unseen_key(message.place)
            unseen = [*self._fleet.store.get(key, []), _frame(message)]
            self._fleet.store.set(key, unseen[-UNSEEN_KEPT:])

    def amend(self, key: str, footer: str) -> None:
        self._fleet.db.after_commit(partial(self._send, None, {"type": "amend", "key": key}))

    def show(self, view: ProgressView) -> None:
        if self._clients:
            self._send(view.place, {"type": "progress"} | asdict(view))

    def issues(self) -> Sequence[tuple[str, str]]:
        return ()

    async def run(self, receiver: Receiver) -> None:
        """The control socket does the listening."""

    def _deliver(self, message: Message) -> None:
        if message.buttons:
            self._offers.append(message)
        if self._clients:
            self._send(message.place, _frame(message))

    def _send(self, place: str | None, frame: Json) -> None:
        for client, at in self._clients.items():
            if place in (None, at):
                client.send(frame)

    async def _converse(self, params: Json, client: Connection) -> None:
        agent = self._choose(params.get("agent"))
        client.send({"type": "joined", "agent": agent.name, "all": list(self._fleet.agents)})
        self._catch_up(client, agent.place)
        self._clients[client] = agent.place
        try:
            while frame := await client.receive():
                await self._obey(frame, agent, client)
        finally:
            del self._clients[client]

    async def _obey(self, frame: Json, agent: Agent, client: Connection) -> None:
        router, place = self._fleet.router, agent.place
        if "say" in frame:
            said, key = frame["say"], frame.get("replies_to")
            router.receive(Incoming(uuid4().hex, self.name, place, USER, said, replies_to=key))
        elif "tap" in frame:
            toast = router.tap(Tap(self.name, place, USER, frame["tap"]))
            client.send({"type": "toast", "text": toast})
        elif "drain" in frame:
            await asyncio.sleep(DRAIN_CHECK_SECONDS)  # lets what a command spawned begin
            while _has_work(agent):
                await asyncio.sleep(DRAIN_CHECK_SECONDS)
            client.send({"type": "drained"})

    def _choose(self, name: str | None) -> Agent:
        agents = self._fleet.agents.values()
        if name:
            return self._fleet.agent_named(name)
        if not agents:
            raise UserError(f"{self._fleet.config.path} has no agent. Add one under `instances`.")
        return min(agents, key=lambda agent: agent.configured.general_topic)

    def _catch_up(self, client: Connection, place: str) -> None:
        find = self._fleet.chat.buttons.find
        for message in self._offers:
            if message.place == place and find(message.buttons[0][0].token):
                client.send(_frame(message))
        for frame in self._fleet.store.get(_unseen_key(place), []):
            client.send(frame)
        self._fleet.store.set(_unseen_key(place), None)


def _has_work(agent: Agent) -> bool:
    if agent.waiting_for:
        return False
    return agent.turn is not None or (
        not agent.holds and (agent.busy or agent.inbox.count(Stage.QUEUED) > 0)
    )


def _frame(message: Message) -> Json:
    return asdict(message) | {"type": "message", "files": list(map(str, message.files))}


def _unseen_key(place: str) -> str:
    return f"terminal_unseen:{place}"
