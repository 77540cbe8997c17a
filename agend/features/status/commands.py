"""/status."""

from collections.abc import Mapping
from dataclasses import dataclass

from agend.features.status.checkout import checked_out
from agend.features.status.fleet import FleetStatus
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent, State
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.inbox import Stage
from agend.fleet.spec import waiting_settings
from agend.fleet.targets import means_all
from agend.locales import Translator
from agend.messaging.people import Role
from agend.services.overview import views
from agend.services.overview.entries import Standing
from agend.services.overview.service import Overview
from agend.services.status import StatusLines


@dataclass(eq=False, repr=False)
class StatusCommands:
    text: Translator
    status: StatusLines
    overview: Overview
    fleet: FleetStatus
    env: Mapping[str, str]  # for git

    def install(self, commands: Commands) -> None:
        commands.add(
            "status",
            self._show,
            "fleet.status_command",
            Group.DAILY,
            "[AGENT]",
            first=True,
            role=Role.GUEST,
        )

    def _show(self, call: Call) -> None:
        if not means_all(call) and (agent := call.subject(call.args)):
            lines = [*self._standing(agent), *self._of_agent(agent), *self.status.lines(agent)]
            call.reply("\n".join(dict.fromkeys(filter(None, lines))))  # two may say the same
        else:
            self.fleet.show(call)

    def _standing(self, agent: Agent) -> list[str]:
        """One that asked or failed is not called idle. A turn's progress speaks for itself."""
        entry, state = self.overview.entry(agent), self.text(f"fleet.{agent.state}")
        if agent.state is State.WAITING:
            return [f"{agent.name} · {entry.line}"]
        if agent.state not in (State.IDLE, State.SLEEPING):
            return [f"{agent.name} · {state}"]
        if entry.standing in (Standing.NEEDS_YOU, Standing.FAILED):
            state = self.text(f"overview.{entry.standing}")
        return [f"{agent.name} · {state}", *views.details(entry)]

    def _of_agent(self, agent: Agent) -> list[str]:
        text, settings = self.text, agent.settings
        runs_on = [Account.of(settings).title, settings.model, settings.effort]
        used, waiting = agent.conversation.context_used, waiting_settings(agent)
        queued = agent.inbox.count(Stage.QUEUED) - bool(agent.job)
        held = agent.inbox.count(Stage.HELD)
        return [
            " · ".join(filter(None, [*runs_on, settings.permissions])),
            text("fleet.settings_wait", keys=", ".join(waiting)) if waiting else "",
            f"📁 {settings.working_directory}",
            self._branch(agent),
            text("fleet.context_used", percent=round(used * 100)) if used is not None else "",
            text("fleet.queued", count=queued) if queued else "",
            text("fleet.held", count=held) if held else "",
            *(hold.explanation for hold in agent.holds.values()),
        ]

    def _branch(self, agent: Agent) -> str:
        head = checked_out(agent.settings.working_directory, self.env)
        if head.branch:
            return f"🌿 {head.branch}"
        return self.text("fleet.no_branch", commit=head.commit) if head.commit else ""
