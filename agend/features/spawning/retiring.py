"""/retire. Each step can be repeated, so a restart finishes the job."""

import asyncio
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.redaction.redactor import Redactor
from agend.background import Background
from agend.config import remove_value
from agend.config.live import LiveConfig
from agend.errors import UserError
from agend.features.spawning.worktrees import Loss, Worktree
from agend.fleet.agent import REMOVED, Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.cancelling import Cancelling
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.events import FleetStarted
from agend.fleet.queueing import refuse_if_attached
from agend.fleet.slow_replies import SlowReplies
from agend.git import GitError
from agend.messaging.address import Address, AgentThread, Thread
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.name_lists import bullets, names_of
from agend.services.reloading import Reloader
from agend.stored import Key, Model, Store
from memory.db import Database

CHECK_SECONDS = 0.05


class Retirement(Model):
    agent: str
    directory: Path
    source: Path | None  # the repository, if the directory is a worktree that was made for it
    thread: Thread  # where it was asked for
    expendable: tuple[str, ...] = ()  # ignored files that the person saw, and let go


class Retire(Action, Retirement, kind="retire"): ...


class KeepAgent(Action, kind="keep_agent"): ...


_AGREED = Key[dict[str, Retirement]]("spawning.retiring", {})  # until they are done or fail


@dataclass(eq=False, repr=False)
class Retiring:
    db: Database
    chat: Chat
    redact: Redactor
    config: LiveConfig
    agents: Agents
    background: Background
    slow: SlowReplies
    cancelling: Cancelling
    reloader: Reloader
    env: Mapping[str, str]  # for git

    def install(self, commands: Commands, bus: Bus) -> None:
        commands.add("retire", self._command, "retiring.command", Group.FLEET, "[AGENT]")
        commands.on_press(Retire, self._agree)
        commands.on_press(KeepAgent, lambda press, _: press.text("retiring.kept"))
        bus.subscribe(FleetStarted, self._resume)

    def _command(self, call: Call) -> None:
        agent = call.subject(call.args)
        if agent is None or agent.configured.general_topic:
            raise UserError(call.text("retiring.usage"))
        self.slow.give(call, partial(self._confirm, call, agent))

    async def _confirm(self, call: Call, agent: Agent) -> None:
        text, settings = call.text, agent.configured
        retire = Retire(
            agent=agent.name,
            directory=settings.working_directory,
            source=settings.worktree_source,
            thread=call.address.thread,
        )
        worktree = await self._worktree(retire)
        lines = [
            text("retiring.ask", agent=agent.name),
            text("retiring.stops_work") if agent.busy or agent.has_background_work else "",
            self._fate(retire, worktree, "retiring.will_remove"),
        ]
        rows = [[Button(text("retiring.retire"), retire), Button(text("turn.cancel"), KeepAgent())]]
        if worktree and worktree.loss is Loss.IGNORED:
            wholly = retire.model_copy(update={"expendable": tuple(worktree.names)})
            rows.append([Button(text("retiring.retire_wholly"), wholly)])
        await self.db.persist(partial(call.reply, "\n".join(filter(None, lines)), rows))

    def _agree(self, press: Press, action: Retire) -> str:
        agent, store = press.agents.named(action.agent), Store(self.db)
        is_same = agent.configured.working_directory == action.directory
        if not is_same or agent.name in store.get(_AGREED):
            raise UserError(press.text("fleet.stale_button"))
        refuse_if_attached(agent, press.text)
        retirement = Retirement(**dict(action))
        store.set(_AGREED, store.get(_AGREED) | {agent.name: retirement})
        self.background.spawn(partial(self._retire, retirement), is_reply=True)
        return press.text("retiring.under_way")

    def _resume(self, _: FleetStarted) -> None:
        for retirement in Store(self.db).get(_AGREED).values():
            self.background.spawn(partial(self._retire, retirement))

    async def _retire(self, retirement: Retirement) -> None:
        text, name = self.config.text, retirement.agent
        try:
            await self.db.persist(self.reloader.reload)  # a broken file is not edited
            await self.db.persist(partial(self._remove_from_fleet, name))
        except (UserError, OSError) as error:
            report = text("retiring.failed", agent=name, reason=error)
            return await self.db.persist(partial(self._conclude, retirement, report, retired=False))
        while (agent := self.agents.get(name)) and REMOVED in agent.holds:  # its CLI is stopping
            await asyncio.sleep(CHECK_SECONDS)
        report = f"{text('retiring.done', agent=name)}\n{await self._remove_worktree(retirement)}"
        return await self.db.persist(partial(self._conclude, retirement, report, retired=not agent))

    def _remove_from_fleet(self, name: str) -> None:
        remove_value(self.config.current.path, ("instances", name))
        self.reloader.reload(is_whole=True)
        if agent := self.agents.get(name):
            self.cancelling.cancel(agent)

    async def _remove_worktree(self, retirement: Retirement) -> str:
        """Looked at again, now that nothing writes there."""
        worktree = await self._worktree(retirement)
        if worktree and retirement.source and _may_go(worktree, retirement):
            try:
                await worktree.remove(retirement.source)
            except GitError as error:
                return self.config.text(
                    "retiring.not_removed", path=retirement.directory, reason=error
                )
        return self._fate(retirement, worktree, "retiring.removed")

    async def _worktree(self, retirement: Retirement) -> Worktree | None:
        """None for any folder that is not AgEnD's to remove, or that another agent works in."""
        if retirement.source is None:
            return None
        try:
            worktree = await Worktree.inspect(retirement.directory, self.env)
        except GitError:
            return None
        others = (one.configured for one in self.agents.values() if one.name != retirement.agent)
        top = worktree.git.directory if worktree else None
        is_shared = top and any(o.working_directory.resolve().is_relative_to(top) for o in others)
        return None if is_shared else worktree

    def _fate(self, retirement: Retirement, worktree: Worktree | None, removal: str) -> str:
        text = self.config.text
        if worktree is None:
            return text("retiring.folder_stays", path=retirement.directory)
        if _may_go(worktree, retirement):
            return text(removal, path=worktree.git.directory)
        title = text(f"retiring.has_{worktree.loss}", path=worktree.git.directory)
        later = text("retiring.to_remove", path=shlex.quote(str(worktree.git.directory)))
        return f"{bullets(title, names_of(worktree.names, self.redact), text)}\n{later}"

    def _conclude(self, retirement: Retirement, report: str, *, retired: bool) -> None:
        store, name = Store(self.db), retirement.agent
        store.set(_AGREED, {n: one for n, one in store.get(_AGREED).items() if n != name})
        own = AgentThread(name)
        for thread in {retirement.thread, own} if retired else {retirement.thread}:
            closes = retired and thread == own
            self.chat.post(Message(Address(thread), report, Priority.REPLY, closes_thread=closes))


def _may_go(worktree: Worktree, retirement: Retirement) -> bool:
    is_expendable = set(worktree.names) <= set(retirement.expendable)
    return worktree.loss is None or (worktree.loss is Loss.IGNORED and is_expendable)
