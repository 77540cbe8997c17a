"""/pause and /wake."""

from dataclasses import dataclass
from functools import partial

from agend.background import Background
from agend.features.lifecycle.waking import Waking
from agend.fleet.agent import Agent, Hold, State
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.events import AgentsChanged
from agend.fleet.sessions import SessionManager
from agend.locales import Translator
from agend.stored import Key
from memory.db import Database

_HOLD = "paused"
_PAUSED = Key[bool]("paused", False)


@dataclass(eq=False, repr=False)
class Pausing:
    db: Database
    text: Translator
    agents: Agents
    background: Background
    sessions: SessionManager
    waking: Waking

    def install(self, commands: Commands, bus: Bus) -> None:
        commands.add("pause", self._pause, "lifecycle.pause_command", Group.FLEET)
        commands.add("wake", self._wake, "lifecycle.wake_command", Group.FLEET)
        bus.subscribe(AgentsChanged, self._restore)

    def _pause(self, call: Call) -> None:
        agent = call.agent
        agent.store.set(_PAUSED, True)
        self._hold(agent)
        self.background.spawn(partial(self._stop_cli, agent))
        call.reply(self.text("lifecycle.pausing" if agent.turn else "lifecycle.paused"))

    def _wake(self, call: Call) -> None:
        self._release(call.agent)
        if reasons := call.agent.reasons_to_wait():
            call.reply(reasons)
        else:
            self.background.spawn(partial(self._start_cli, call.agent))

    def _restore(self, _: AgentsChanged) -> None:
        for agent in self.agents.values():
            if agent.store.get(_PAUSED):
                self._hold(agent)

    def _hold(self, agent: Agent) -> None:
        hold = Hold(State.PAUSED, self.text("lifecycle.paused"), partial(self._release, agent))
        agent.hold(_HOLD, hold)

    def _release(self, agent: Agent) -> None:
        def release() -> None:
            if not agent.store.get(_PAUSED):  # again, later in the same transaction
                agent.release(_HOLD)

        agent.store.delete(_PAUSED)
        self.db.after_commit(release)

    async def _stop_cli(self, agent: Agent) -> None:
        async with agent.between_turns():
            if _HOLD in agent.holds and not agent.has_background_work:
                await self.sessions.sleep(agent)

    async def _start_cli(self, agent: Agent) -> None:
        async with agent.between_turns():
            await self.waking.wake_and_report(agent, self.text("lifecycle.awake"))
