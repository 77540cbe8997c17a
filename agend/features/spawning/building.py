"""Makes an agent that was agreed to. Each step can be repeated, so a restart finishes the job."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.redaction.redactor import Redactor
from agend.background import Background
from agend.config import set_values
from agend.config.live import LiveConfig
from agend.errors import UserError
from agend.features.spawning import worktrees
from agend.features.spawning.plan import SpawnPlan, written
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import FleetStarted
from agend.fleet.work import Origin, Work
from agend.git import GitError
from agend.messaging.address import Address
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.hops import HOPS, HopContext
from agend.services.reloading import Reloader
from agend.stored import Key, Store
from memory.db import Database

_AGREED = Key[dict[str, SpawnPlan]]("spawning.agreed", {})  # until they are built or fail


@dataclass(eq=False, repr=False)
class AgentBuilder:
    db: Database
    chat: Chat
    redact: Redactor
    config: LiveConfig
    agents: Agents
    background: Background
    reloader: Reloader
    env: Mapping[str, str]  # for git

    def install(self, bus: Bus) -> None:
        bus.subscribe(FleetStarted, self._resume)

    def build(self, plan: SpawnPlan) -> None:
        """For a plan that was checked. It reports later, where it was asked for."""
        self._agree(plan)
        self.background.spawn(partial(self._build, plan), is_reply=True)

    async def build_now(self, plan: SpawnPlan) -> None:
        """The same, for a caller that waits. Raises `UserError`."""
        await self.db.persist(partial(self._agree, plan))
        if problem := await self._build(plan):
            raise UserError(problem)

    def tell_caller(self, plan: SpawnPlan, news: str) -> None:
        if caller := self.agents.get(plan.caller):
            work = Work(Origin.AGENT, f"[AgEnD] {self.redact.certain(news)}")
            caller.submit(work.tagged(HOPS, HopContext(person=plan.person)), owed=True)

    def _agree(self, plan: SpawnPlan) -> None:
        store = Store(self.db)
        if plan.name in store.get(_AGREED):
            raise UserError(self.config.text("cooperation.name_taken", name=plan.name))
        store.set(_AGREED, store.get(_AGREED) | {plan.name: plan})

    def _resume(self, _: FleetStarted) -> None:
        for plan in Store(self.db).get(_AGREED).values():
            self.background.spawn(partial(self._build, plan))

    async def _build(self, plan: SpawnPlan) -> str:
        """Returns what went wrong, if anything."""
        try:
            await self.db.persist(self.reloader.reload)  # a broken file is not added to
            await _make_directory(plan, self.env)
            await self.db.persist(partial(self._add, plan))
        except (UserError, GitError, OSError) as error:
            report = self.config.text("cooperation.not_created", name=plan.name, reason=error)
            news = f"The agent {plan.name} could not be created: {str(error)!r}"
            await self.db.persist(partial(self._conclude, plan, report, news))
            return report
        return ""

    def _add(self, plan: SpawnPlan) -> None:
        config, text, name = self.config.current, self.config.text, plan.name
        instances = written(config, "instances")
        if name not in instances:
            entry = plan.entry(config, self.agents.channel_at(plan.thread))
            set_values(config.path, {("instances", name): entry})
        elif (instances[name] or {}).get("working_directory") != plan.working_directory:
            raise UserError(text("cooperation.name_taken", name=name))
        self.reloader.reload()
        agent = self.agents.named(name)
        channel = config.channels.get(agent.configured.channel_id)
        wording = "addressing.welcome" if channel and channel.chat_id else "cooperation.welcome"
        welcome = text(wording, name=name, path=plan.working_directory)
        self.chat.post(Message(agent.address, f"{welcome}\n\n{text('help.tips')}"))
        news = f"The person approved the agent {name}. It is ready for work."
        self._conclude(plan, text("cooperation.created", name=name), news)

    def _conclude(self, plan: SpawnPlan, report: str, news: str) -> None:
        store = Store(self.db)
        store.set(_AGREED, {n: one for n, one in store.get(_AGREED).items() if n != plan.name})
        self.chat.post(Message(Address(plan.thread), report, Priority.REPLY))
        self.tell_caller(plan, news)


async def _make_directory(plan: SpawnPlan, env: Mapping[str, str]) -> None:
    directory = Path(plan.directory)
    if plan.branch and not await asyncio.to_thread((directory / ".git").exists):
        await worktrees.add(Path(plan.source), directory, plan.branch, env)
    await asyncio.to_thread(Path(plan.working_directory).mkdir, parents=True, exist_ok=True)
