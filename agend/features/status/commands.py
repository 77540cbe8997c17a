"""/status."""

from dataclasses import dataclass

from adapters.registry import BACKENDS
from agend.fleet.agent import Agent, State
from agend.fleet.agents import Agents
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.inbox import Stage
from agend.fleet.spec import waiting_settings
from agend.locales import Translator
from agend.services.status import StatusLines


@dataclass(eq=False, repr=False)
class StatusCommands:
    text: Translator
    agents: Agents
    status: StatusLines

    def install(self, commands: Commands) -> None:
        commands.add(
            "status",
            self._show,
            "fleet.status_command",
            Group.DAILY,
            "[AGENT]",
            first=True,
            anyone=True,
        )

    def _show(self, call: Call) -> None:
        agent = call.subject(call.args)
        lines = self._of_agent(agent) if agent else self._of_fleet()
        call.reply("\n".join(filter(None, [*lines, *self.status.lines(agent)])))

    def _of_agent(self, agent: Agent) -> list[str]:
        text, settings = self.text, agent.settings
        runs_on = [BACKENDS[settings.backend].title, settings.model, settings.effort]
        used, waiting = agent.conversation.context_used, waiting_settings(agent)
        queued = agent.inbox.count(Stage.QUEUED) - bool(agent.job)
        held = agent.inbox.count(Stage.HELD)
        return [
            f"{agent.name} · {text(f'fleet.{agent.state}')}",
            " · ".join(filter(None, [*runs_on, settings.permissions])),
            text("fleet.settings_wait", keys=", ".join(waiting)) if waiting else "",
            f"📁 {settings.working_directory}",
            text("fleet.context_used", percent=round(used * 100)) if used is not None else "",
            text("fleet.queued", count=queued) if queued else "",
            text("fleet.held", count=held) if held else "",
            *(hold.explanation for hold in agent.holds.values()),
        ]

    def _of_fleet(self) -> list[str]:
        agents = self.agents.by_urgency()
        asleep = [agent.name for agent in agents if agent.state is State.SLEEPING]
        awake = (agent for agent in agents if agent.state is not State.SLEEPING)
        return [
            self.text("fleet.agents", count=len(agents)),
            *(f"{agent.name} · {self.status.activity(agent)}" for agent in awake),
            f"{self.text('fleet.sleeping')}: {', '.join(asleep)}" if asleep else "",
        ]
