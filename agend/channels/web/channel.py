"""The console as a channel. Until it is opened it imports no server, and listens nowhere."""

import asyncio
import os
import socket
import zlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

import structlog

from agend.channels.web.access import LINK_SECONDS, Access
from agend.channels.web.pages.page import page_of
from agend.channels.web.tabs import Tabs
from agend.config.live import LiveConfig
from agend.config.models import Web
from agend.control.protocol import Connection, Json
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged
from agend.health import Issue
from agend.home import Home
from agend.messaging.address import WEB, Thread
from agend.messaging.channel import Receiver
from agend.messaging.messages import Draft, Outgoing, ProgressView
from memory.db import Database

log = structlog.get_logger()

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(20_000, 30_000)  # below those that systems give to outgoing connections


class Server(Protocol):
    async def start(self, listener: socket.socket) -> None: ...

    async def stop(self) -> None: ...


@dataclass(eq=False, repr=False)
class WebChannel:
    """Pages are drawn from what is stored, so all that a message does here is to refresh them."""

    home: Home
    db: Database
    config: LiveConfig
    agents: Agents
    restart: asyncio.Event
    build: Callable[[Access, Tabs], Awaitable[Server]]
    name: str = WEB
    tabs: Tabs = field(default_factory=Tabs)
    _server: Server | None = None
    _settings: Web | None = None  # those that it listens with; None while it does not
    _switching: asyncio.Lock = field(default_factory=asyncio.Lock)
    _reconfigured: asyncio.Event = field(default_factory=asyncio.Event)
    _problem: str = ""

    def __post_init__(self) -> None:
        self.access = Access(self.home.run / "console.json")
        # Now, as a process that a crash left behind may have the port, and is about to be ended.
        if self.access.opened and _is_taken(self.access.opened.port):
            self.access.close()

    def install(self, server: ControlServer, bus: Bus) -> None:
        server.streams["web"] = self._give_links
        server.requests["sign_out"] = lambda _: self.access.sign_out()
        bus.subscribe(AgentsChanged, lambda _: self.db.after_commit(self._reconfigured.set))

    def serves(self, thread: Thread) -> bool:
        return any(tab.follows(thread) for tab in self.tabs.open)

    def link_to(self, thread: Thread) -> str:
        return ""  # its address is a secret

    async def stage(self, files: Sequence[Path]) -> None:
        """A page links to the copies in the home."""

    def accept(self, outgoing: Outgoing) -> None:
        self.db.after_commit(partial(self.tabs.refresh, outgoing.address.thread))

    def show(self, view: ProgressView) -> None:
        self.tabs.show(view)

    def draft(self, draft: Draft) -> None:
        self.tabs.draft(draft)

    def issues(self) -> Sequence[Issue]:
        return [Issue(self._problem, self.config.text("web.port_remedy"))] if self._problem else []

    async def run(self, receiver: Receiver) -> None:
        """A console that a crash or a restart cut off comes back by itself."""
        settings = self.config.current.web
        try:
            if settings.enabled or self.access.opened:
                await self._try_to_open()
            while True:
                await self._reconfigured.wait()
                self._reconfigured.clear()
                earlier, settings = settings, self.config.current.web
                await self._follow(earlier, settings)
        finally:
            is_kept = self.config.current.web.enabled or self.restart.is_set()
            await self._close(keep_sessions=is_kept)

    async def _follow(self, earlier: Web, settings: Web) -> None:
        if earlier.enabled and not settings.enabled:
            await self._close()
        elif self._settings and self._settings.port != settings.port:
            await self._close(keep_sessions=True)
            await self._try_to_open()
        elif settings.enabled:
            await self._try_to_open()

    async def _give_links(self, params: Json, client: Connection) -> None:
        name = params.get("agent")
        page = page_of(self.agents.typed(name).name) if name else ""
        port = await self._open()
        origins = filter(None, [f"http://{LOOPBACK}:{port}", self.config.current.web.url])
        links = [f"{origin}/enter?key={self.access.new_link(page)}" for origin in origins]
        client.send({"links": links, "minutes": LINK_SECONDS // 60})

    async def _try_to_open(self) -> None:
        """The fleet goes on without it."""
        try:
            await self._open()
        except UserError as error:
            self._problem = str(error)
            log.error("the console cannot listen", problem=self._problem)
        except Exception:
            self._problem = self.config.text("web.cannot_start")
            log.exception("the console failed to start")

    async def _open(self) -> int:
        async with self._switching:
            if self._settings is None:
                self._server = self._server or await self.build(self.access, self.tabs)
                await self._server.start(self._listen())
                self._settings, self._problem = self.config.current.web, ""
        assert self.access.opened
        return self.access.opened.port

    async def _close(self, *, keep_sessions: bool = False) -> None:
        async with self._switching:
            if not keep_sessions:
                self.access.close()
            if self._server and self._settings:
                await self._server.stop()
            self._settings, self._problem = None, ""

    def _listen(self) -> socket.socket:
        for port in self._ports():
            try:
                listener = socket.create_server((LOOPBACK, port))
            except OSError as error:
                problem = self.config.text("web.cannot_listen", port=port, reason=_why(error))
                continue
            try:
                self.access.open(listener.getsockname()[1])
            except OSError as error:
                listener.close()
                raise UserError(f"{self.home.run}: {error.strerror}") from None
            return listener
        raise UserError(problem)

    def _ports(self) -> Iterator[int]:
        """Unless one is set, each home keeps to its own, so that a tunnel can be written down."""
        if chosen := self.config.current.web.port:
            yield chosen
            return
        if self.access.opened:
            yield self.access.opened.port
        yield USUAL_PORTS[zlib.crc32(bytes(self.home.root)) % len(USUAL_PORTS)]
        yield 0


def _is_taken(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return True
    return False


def _why(error: OSError) -> str:
    """`create_server` adds the address to the system's own words."""
    return os.strerror(error.errno or 0)
