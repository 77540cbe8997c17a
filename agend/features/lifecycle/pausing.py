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
from agend.fleet.targets import means_all, report, scope_hint, targets
from agend.locales import Translator
from agend.messaging.address import Address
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
        commands.add("pause", self._pause, "lifecycle.pause_command", Group.FLEET, "[AGENT|all]")
        commands.add("wake", self._wake, "lifecycle.wake_command", Group.FLEET, "[AGENT|all]")
        bus.subscribe(AgentsChanged, self._restore)

    def _pause(self, call: Call) -> None:
        chosen = targets(call, "pause")
        for agent in chosen:
            agent.store.set(_PAUSED, True)
            self._hold(agent)
            self.background.spawn(partial(self._stop_cli, agent))
        if chosen == [call.agent_here]:
            outcome = self.text("lifecycle.pausing" if call.agent.turn else "lifecycle.paused")
            call.reply(f"{outcome}\n{scope_hint(call, 'pause')}".strip())
        else:
            busy, free = [a for a in chosen if a.turn], [a for a in chosen if not a.turn]
            outcome = report(call, paused=free, pausing=busy)
            call.reply(f"{outcome}\n{self.text('targets.to_resume')}".strip())

    def _wake(self, call: Call) -> None:
        if means_all(call):
            self._resume_all(call)
            return
        for agent in targets(call, "wake"):
            self._release(agent)
            if reasons := agent.reasons_to_wait():
                self.waking.report(agent, reasons, call.address)
            elif agent.turn and agent.cli:  # or the reply would wait for the turn to end
                self.waking.report(agent, self.text("lifecycle.awake"), call.address)
            else:
                self.background.spawn(partial(self._start_cli, agent, call.address))

    def _resume_all(self, call: Call) -> None:
        """It starts no CLI: each does so with its next work, and all at once might not fit."""
        held = [agent for agent in call.agents.values() if agent.reasons_to_wait()]
        paused = [agent for agent in call.agents.values() if agent.store.get(_PAUSED)]
        for agent in paused:
            self._release(agent)
        outcome = report(call, resumed=[a for a in paused if a not in held], still_waiting=held)
        call.reply(outcome or self.text("targets.none_paused"))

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

    async def _start_cli(self, agent: Agent, asked_at: Address) -> None:
        async with agent.between_turns():
            await self.waking.wake_and_report(agent, self.text("lifecycle.awake"), asked_at)
