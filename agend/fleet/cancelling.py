"""/cancel and the Cancel button."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.driver import TurnDriver
from agend.fleet.held import HeldWork
from agend.fleet.inbox import Stage
from agend.fleet.jobs import Jobs
from agend.fleet.sessions import SessionManager
from agend.fleet.targets import means_all, report, scope_hint, targets
from agend.messaging.buttons import Action
from agend.messaging.people import Role


class CancelTurn(Action, kind="cancel", role=Role.GUEST):
    turn: str


@dataclass(eq=False, repr=False)
class Cancelling:
    background: Background
    sessions: SessionManager
    driver: TurnDriver
    jobs: Jobs
    held: HeldWork
    _waits: dict[str, Callable[[Agent], str]] = field(default_factory=dict)

    def install(self, commands: Commands) -> None:
        commands.add(
            "cancel",
            self._command,
            "turn.cancel_command",
            Group.DAILY,
            "[AGENT|all]",
            role=Role.GUEST,
        )
        commands.add("stop", self._command, None, role=Role.GUEST)
        commands.on_press(CancelTurn, self._press)

    def also_drop(self, name: str, drop: Callable[[Agent], str]) -> None:
        """For what waits outside the queue. `drop` returns what to say, if there was any."""
        self._waits[name] = drop

    def cancel(self, agent: Agent) -> bool:
        """Stop the turn or job, and hold what waits behind it. False if that stops nothing."""
        if not (agent.running or agent.job or agent.next_work()):
            return False
        stopped = self.jobs.cancel(agent)
        # Held now, not when the turn ends: what the person says after a cancel is meant to run.
        held = self._hold_queue(agent)
        if agent.running:
            self.driver.cancel(agent, agent.running)
        return bool(stopped or held or agent.running)

    def _hold_queue(self, agent: Agent) -> bool:
        waiting = [work for work in agent.inbox.at(Stage.QUEUED) if not work.job]
        self.held.hold(agent, waiting)
        return bool(waiting)

    def _command(self, call: Call) -> None:
        chosen = targets(call, "cancel")
        if means_all(call):
            stopped = [one for one in chosen if self._stop_everything(one)]
            call.reply(report(call, cancelled=stopped) or call.text("turn.nothing_to_cancel"))
        elif chosen == [call.agent_here]:
            others_work = any(one.running for one in call.agents.values() if one not in chosen)
            self._cancel_here(call, call.agent)
            if others_work and (hint := scope_hint(call, "cancel")):
                call.reply(hint)
        else:
            stopped = [one for one in chosen if self._stop_work(one) or self._drop_waits(one)]
            rest = [one for one in chosen if one not in stopped]
            call.reply(report(call, cancelled=stopped, not_running=rest))

    def _cancel_here(self, call: Call, agent: Agent) -> None:
        """A turn's end and a held queue are announced here in any case."""
        if self.cancel(agent):
            return
        if self._stop_background(agent):
            call.reply(call.text("turn.background_stopped"))
        elif agent.job or agent.next_work():
            call.reply(call.text("turn.cannot_cancel"))
        elif not self._hold_queue(agent):  # of an agent that takes no turns for now
            call.reply(self._drop_waits(agent) or call.text("turn.nothing_to_cancel"))

    def _stop_everything(self, agent: Agent) -> bool:
        return any([self._stop_work(agent), self._drop_waits(agent)])

    def _stop_work(self, agent: Agent) -> bool:
        return self.cancel(agent) or self._stop_background(agent) or self._hold_queue(agent)

    def _stop_background(self, agent: Agent) -> bool:
        if agent.has_background_work:
            self.background.spawn(partial(self.sessions.sleep, agent))
        return agent.has_background_work

    def _drop_waits(self, agent: Agent) -> str:
        return "\n".join(filter(None, [drop(agent) for _, drop in sorted(self._waits.items())]))

    def _press(self, press: Press, action: CancelTurn) -> str:
        running = press.agent.running
        if running is None or running.turn.id != action.turn or running.cancelled:
            return press.text("fleet.stale_button")
        self.cancel(press.agent)
        return press.text("turn.cancelling")
