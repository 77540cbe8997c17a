"""/model and /effort. Each waits for the CLI's list, which may mean starting the CLI."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import structlog

from adapters.redaction.redactor import Redactor
from adapters.session import Catalog, SessionSpec
from agend.background import Background
from agend.errors import UserError
from agend.features.lifecycle.model_menus import (
    DEFAULT,
    EFFORTS,
    KeepSetting,
    Menu,
    PickSetting,
    TurnSettingPage,
    in_force,
)
from agend.fleet.agent import Agent, Hold, State
from agend.fleet.agents import Agents
from agend.fleet.backends import Backends, options_of
from agend.fleet.bus import Bus
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.fleet.events import FleetStarted
from agend.fleet.overrides import Setting
from agend.locales import Translator
from agend.messaging.buttons import Rows
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.stored import Key, Model
from memory.db import Database

log = structlog.get_logger()

MAX_NAME_CHARS = 200
LIST_SECONDS = 60.0
HOLD = "choosing a model"


class SettingRequest(Model):
    backend: str  # after a /backend that has yet to run, the person means that one
    setting: Setting
    channel: str
    key: str  # of the reply
    name: str = ""  # empty asks for the list
    page: int = 1


_REQUESTS = Key[tuple[SettingRequest, ...]]("model_requests", ())


@dataclass(eq=False, repr=False)
class ModelCommands:
    db: Database
    chat: Chat
    text: Translator
    redact: Redactor
    background: Background
    backends: Backends
    _in_order: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    def install(self, commands: Commands, bus: Bus, agents: Agents) -> None:
        model, effort = partial(self._command, "model"), partial(self._command, "effort")
        commands.add("model", model, "models.model_command", Group.AGENT, "[NAME]")
        commands.add("effort", effort, "models.effort_command", Group.AGENT, "[LEVEL]")
        commands.on_press(PickSetting, self._pick)
        commands.on_press(KeepSetting, lambda *_: self.text("models.kept"))
        commands.on_press(TurnSettingPage, self._turn_page)
        bus.subscribe(FleetStarted, lambda _: self._serve_unanswered(agents))

    def _serve_unanswered(self, agents: Agents) -> None:
        for agent in agents.values():
            self._serve_soon(agent)

    def _command(self, setting: Setting, call: Call) -> None:
        name = call.args
        if len(name.split()) > 1 or name.startswith("-") or len(name) > MAX_NAME_CHARS:
            raise UserError(self.text(f"models.{setting}_usage", levels=", ".join(EFFORTS)))
        self._queue(call, setting, uuid4().hex, name=self.redact(name))

    def _turn_page(self, press: Press, action: TurnSettingPage) -> str:
        self._queue(press, action.setting, press.message, page=action.page)
        return ""

    def _pick(self, press: Press, action: PickSetting) -> str:
        if action.backend != press.agent.next_settings.backend:
            return self.text("fleet.stale_button")
        return self._set(press.agent, action.backend, action.setting, action.value)

    def _queue(
        self, at: Context, setting: Setting, key: str, *, name: str = "", page: int = 1
    ) -> None:
        agent, channel = at.agent, at.address.channel
        backend = agent.next_settings.backend
        request = SettingRequest(
            backend=backend, setting=setting, channel=channel, key=key, name=name, page=page
        )
        agent.store.set(_REQUESTS, (*agent.store.get(_REQUESTS), request))
        self._serve_soon(agent)

    def _serve_soon(self, agent: Agent) -> None:
        if requests := agent.store.get(_REQUESTS):
            if any(request.name for request in requests):  # the next message is for that model
                self.db.after_commit(partial(agent.hold, HOLD, Hold(State.WORKING)))
            self.background.spawn(partial(self._serve, agent))

    async def _serve(self, agent: Agent) -> None:
        async with self._in_order[agent.name]:
            while requests := agent.store.get(_REQUESTS):
                catalog = await self._catalog(agent, requests[0])
                await self.db.persist(partial(self._answer, agent, requests[0], catalog))
            agent.release(HOLD)

    async def _catalog(self, agent: Agent, request: SettingRequest) -> Catalog:
        if request.name.lower() == DEFAULT:
            return Catalog()
        settings = agent.settings_on(request.backend)
        spec = SessionSpec(
            settings.working_directory, model=settings.model, options=options_of(settings)
        )
        try:
            async with asyncio.timeout(LIST_SECONDS):
                return await (await self.backends.get(settings)).catalog(spec)
        except Exception as error:  # changing the model may be the way to mend this very CLI
            log.warning("cannot list the models", agent=agent.name, error=repr(error))
            return Catalog()

    def _answer(self, agent: Agent, request: SettingRequest, catalog: Catalog) -> None:
        agent.store.set(_REQUESTS, agent.store.get(_REQUESTS)[1:])
        words, buttons = self._decide(agent, request, catalog)
        address, key = agent.address.on(request.channel), request.key if buttons else None
        self.chat.post(Message(address, words, Priority.REPLY, key=key), buttons)

    def _decide(self, agent: Agent, request: SettingRequest, catalog: Catalog) -> tuple[str, Rows]:
        backend, setting, name = request.backend, request.setting, request.name
        if setting == "model":
            listed, known = catalog.models, (*catalog.models, *catalog.unlisted)
        else:
            listed, known = catalog.efforts, catalog.efforts or EFFORTS  # Kiro takes some unlisted
        menu = Menu(
            self.text, backend, setting, getattr(agent.settings_on(backend), setting), listed
        )
        if not name:
            return menu.page(request.page)
        spellings = {one.lower(): one for one in (*known, DEFAULT)}
        if name.lower() in spellings or not known:
            return self._set(agent, backend, setting, spellings.get(name.lower(), name)), ()
        if setting == "model":
            return menu.question(name, may_insist=True)
        # A CLI may not even start with a level that none has.
        return menu.question(name.lower(), may_insist=name.lower() in EFFORTS)

    def _set(self, agent: Agent, backend: str, setting: Setting, name: str) -> str:
        value = None if name == DEFAULT else name
        agent.override(backend, setting, value)
        when = "after_background" if agent.has_background_work else "from_next_turn"
        return f"{in_force(self.text, setting, value)}\n{self.text(f'models.{when}')}"
