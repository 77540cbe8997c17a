"""/cancel and the Cancel button."""

from dataclasses import dataclass
from functools import partial

from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.driver import TurnDriver
from agend.fleet.held import HeldWork
from agend.fleet.inbox import Stage
from agend.fleet.jobs import Jobs
from agend.fleet.sessions import SessionManager
from agend.messaging.buttons import Action


class CancelTurn(Action, kind="cancel", anyone=True):
    turn: str


@dataclass(eq=False, repr=False)
class Cancelling:
    background: Background
    sessions: SessionManager
    driver: TurnDriver
    jobs: Jobs
    held: HeldWork

    def install(self, commands: Commands) -> None:
        commands.add("cancel", self._command, "turn.cancel_command", Group.DAILY, anyone=True)
        commands.add("stop", self._command, None, anyone=True)
        commands.on_press(CancelTurn, self._press)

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
        if self.cancel(call.agent):
            return
        if call.agent.has_background_work:
            self.background.spawn(partial(self.sessions.sleep, call.agent))
            call.reply(call.text("turn.background_stopped"))
        elif call.agent.job or call.agent.next_work():
            call.reply(call.text("turn.cannot_cancel"))
        elif not self._hold_queue(call.agent):  # of an agent that takes no turns for now
            call.reply(call.text("turn.nothing_to_cancel"))

    def _press(self, press: Press, action: CancelTurn) -> str:
        running = press.agent.running
        if running is None or running.turn.id != action.turn or running.cancelled:
            return press.text("fleet.stale_button")
        self.cancel(press.agent)
        return press.text("turn.cancelling")
