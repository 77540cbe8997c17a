"""`agend attach`: the person takes the conversation to their terminal, and AgEnD reads along."""

from dataclasses import dataclass
from functools import partial

import psutil

from adapters.events import Cause
from adapters.session import BackendError, Json
from agend.background import Background
from agend.control.protocol import Connection
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.features.sessions.following import Following
from agend.fleet.agent import Agent, Hold, State
from agend.fleet.agents import Agents
from agend.fleet.backends import Backends
from agend.fleet.bus import Bus
from agend.fleet.events import FleetStarted
from agend.fleet.failures import explain
from agend.fleet.sessions import SessionManager
from agend.fleet.spec import Specs
from agend.fleet.transcripts import TranscriptFollower
from agend.locales import Translator
from agend.stored import Key

_HOLD = "attached"
_TERMINAL = Key[tuple[int, float] | None]("attached", None)  # its process's id and birth


@dataclass(eq=False, repr=False)
class Attaching:
    text: Translator
    agents: Agents
    background: Background
    backends: Backends
    specs: Specs
    sessions: SessionManager
    transcripts: TranscriptFollower
    following: Following

    def install(self, bus: Bus, server: ControlServer) -> None:
        server.streams["attach"] = self._attach
        bus.subscribe(FleetStarted, self._resume_all)

    async def _attach(self, params: Json, connection: Connection) -> None:
        """It lasts as long as the terminal's process does, even if the fleet restarts meanwhile."""
        agent, terminal = self.agents.named(params["agent"]), psutil.Process(params["pid"])
        if agent.attached:
            raise UserError(f"{agent.name} is already attached in another terminal.")
        if agent.busy:
            connection.send({"waiting": True})
        async with agent.between_turns():
            opening = await self._opening(agent)
            await self.sessions.sleep(agent)
            await self.transcripts.catch_up(agent)  # AgEnD's prompts must not pass for typed ones
            agent.store.set(_TERMINAL, (terminal.pid, terminal.create_time()))
            self._hold(agent)
            connection.send(opening)
            await self._read_along(agent, terminal)

    async def _opening(self, agent: Agent) -> Json:
        """How the terminal opens it. Raises `UserError` before anything is stopped."""
        spec, saved = self.specs.of(agent), agent.conversation
        if saved.session_id is None or not saved.is_where(agent.settings):
            raise UserError(f"{agent.name} has no conversation yet. Send it a message first.")
        if agent.has_background_work:
            raise UserError(
                f"{agent.name} has work running in the background, which attaching would end. "
                "Wait for it, or send /cancel in its topic."
            )
        try:
            backend = await self.backends.get(agent.settings)
            command = backend.attach_command(spec)
        except BackendError as error:
            if error.failure.cause is Cause.OTHER:
                raise UserError(
                    f"{agent.name} cannot be attached: {error.failure.detail}."
                ) from None
            raise UserError(" ".join(explain(agent, error.failure, self.text))) from None
        if spec.skills:
            await spec.skills.refresh(backend.skill_folders)
        env = dict(self.backends.launch(agent.settings, saved.backend).env)
        return {"command": command, "directory": str(spec.directory), "env": env}

    def _resume_all(self, _: FleetStarted) -> None:
        for agent in self.agents.values():
            if saved := agent.store.get(_TERMINAL):
                self._hold(agent)
                self.background.spawn(partial(self._resume, agent, *saved))

    async def _resume(self, agent: Agent, pid: int, created: float) -> None:
        try:
            terminal = psutil.Process(pid)
            is_same = terminal.create_time() == created
        except psutil.Error:
            is_same = False
        async with agent.between_turns():
            await self._read_along(agent, terminal if is_same else None)

    def _hold(self, agent: Agent) -> None:
        agent.hold(_HOLD, Hold(State.ATTACHED, self.text("lifecycle.attached")))

    async def _read_along(self, agent: Agent, terminal: psutil.Process | None) -> None:
        try:
            left_open = await self.following.watch(agent, terminal) if terminal else None
            await self.transcripts.catch_up(agent)
            await self.transcripts.finish(agent)
            if left_open:
                await self.following.follow(agent, left_open)
            agent.store.delete(_TERMINAL)
        finally:
            agent.release(_HOLD)
