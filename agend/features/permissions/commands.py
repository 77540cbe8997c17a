"""Shows an agent's level and what was allowed "from now on", with a button to revoke each."""

from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from adapters.events import Category
from adapters.grants import Grant
from adapters.redaction.redactor import Redactor
from adapters.session import Permissions
from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.fleet.sessions import SessionManager
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.wording import clip, tool_title
from memory.db import Database

SHOWN = 20  # the newest. Revoking those brings the earlier ones up
LINE_CHARS = 120
LABEL_CHARS = 22


class Revoke(Action, kind="revoke_grant"):
    agent: str
    grant: str | None = None  # its id; None is all of them


@dataclass(eq=False, repr=False)
class PermissionCommands:
    db: Database
    text: Translator
    redact: Redactor
    background: Background
    sessions: SessionManager

    def install(self, commands: Commands) -> None:
        commands.add("permissions", self._command, "permissions.command", Group.AGENT, "[AGENT]")
        commands.on_press(Revoke, self._revoke)

    def _command(self, call: Call) -> None:
        agent = call.agents.typed(call.args) if call.args else call.agent
        self._show(call, agent, f"permissions:{uuid4().hex}")

    def _revoke(self, press: Press, action: Revoke) -> str:
        agent = press.agents.named(action.agent)
        revoked = [grant for grant in _grants(agent) if action.grant in (None, grant.id)]
        for grant in revoked:
            agent.grants.remove(grant)
        if revoked:  # not after the commit: no rollback brings them back
            self.background.tasks.spawn(self._tell_cli(press, agent, revoked))
        self._show(press, agent, press.message)
        return self.text("permissions.revoked" if revoked else "permissions.gone")

    async def _tell_cli(self, press: Press, agent: Agent, revoked: list[Grant]) -> None:
        for withdraw in filter(None, (grant.withdraw for grant in revoked)):
            if not await withdraw():
                await self.sessions.restart(agent)  # which ends the others too
                await self.db.persist(partial(self._show, press, agent, press.message))
                return

    def _show(self, to: Context, agent: Agent, key: str) -> None:
        text, settings, grants = self.text, agent.settings, _grants(agent)
        level = settings.permissions
        lines = [
            text("permissions.heading", agent=agent.name, level=level),
            text(f"permissions.{level}"),
        ]
        if settings.allow_network and level is Permissions.WORKSPACE:
            lines.append(text("permissions.network"))
        lines += ["", text("permissions.granted" if grants else "permissions.none")]
        rows = []
        for number, grant in enumerate(grants[-SHOWN:], 1):
            covers = self._covers(agent, grant)
            lines.append(f"{number}. {text(f'permissions.may_{grant.kind}', what=covers)}")
            label = text("permissions.revoke", number=number, what=clip(covers, LABEL_CHARS))
            rows.append([Button(label, Revoke(agent=agent.name, grant=grant.id), Spends.NOTHING)])
        if len(grants) > SHOWN:
            lines.append(text("permissions.more", count=len(grants) - SHOWN))
        if len(grants) > 1:
            everything = Revoke(agent=agent.name)
            rows.append([Button(text("permissions.revoke_all"), everything, Spends.NOTHING)])
        to.reply("\n".join(lines), rows, key=key, footer=text("permissions.change"))

    def _covers(self, agent: Agent, grant: Grant) -> str:
        covers = self.redact(grant.covers)
        if grant.kind is Category.OTHER:
            name, _, rest = covers.partition(" ")
            covers = f"{tool_title(name)} {rest}"
        elif grant.kind is not Category.COMMAND:
            covers = covers.replace(f"{agent.configured.working_directory}/", "")
        any_one = "permissions.own_files" if grant.kind is Category.EDIT else "permissions.anything"
        return clip(covers, LINE_CHARS) or self.text(any_one)


def _grants(agent: Agent) -> list[Grant]:
    return agent.grants.in_force(agent.conversation.session_id)
