"""An agent's running CLI: starting it, resuming its conversation, hearing it, stopping it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import structlog

from adapters.events import Cause, Event, Failure, Outcome, TurnEnded
from adapters.session import Backend, BackendError, Session, SessionSpec
from agend.fleet.bus import SessionClosed, SessionOpened
from agend.fleet.channel import Message
from agend.fleet.spec import fingerprint, spec_for
from agend.fleet.store import persist

if TYPE_CHECKING:
    from agend.fleet.agent import Agent

log = structlog.get_logger()


class Link:
    def __init__(self, agent: Agent, hear: Callable[[Event], Awaitable[None]]) -> None:
        self.session: Session | None = None
        self.backend: Backend | None = None
        self.opened_at = 0.0
        self._agent = agent
        self._hear = hear
        self._opened_as: object = None
        self._listening: asyncio.Task[None] | None = None
        self._opening: asyncio.Timeout | None = None
        self._closing = False
        self._changing = asyncio.Lock()

    @property
    def has_background_work(self) -> bool:
        return self.session is not None and self.session.has_background_work

    async def wake(self) -> Session:
        """The session, started or restarted to match the settings. Raises `BackendError`."""
        agent = self._agent
        async with self._changing:
            settings, conversation = agent.settings, agent.conversation
            here = (settings.backend, str(settings.working_directory))
            if conversation.session_id and (conversation.backend, conversation.directory) != here:
                await self._close()
                await persist(agent.fleet.db, lambda: agent.conversations.restart("moved"))
            backend = await agent.fleet.backends.get(settings)
            spec = spec_for(agent)
            wanted = (backend, fingerprint(spec))
            if self.session and (self._opened_as == wanted or self.has_background_work):
                return self.session
            await self._close()
            self.session = session = await self._open(backend, spec)
            self.backend, self._opened_as, self.opened_at = backend, wanted, time.monotonic()
            self._listening = agent.fleet.tasks.spawn(self._listen(session))
            await persist(agent.fleet.db, lambda: agent.fleet.bus.publish(SessionOpened(agent)))
            return session

    async def sleep(self) -> None:
        """Stop the CLI. The conversation resumes at the next `wake`."""
        if self._opening and not self._opening.expired():  # a start may hang for minutes
            self._opening.reschedule(0)
        async with self._changing:
            await self._close()

    async def _open_unless_stopped(self, backend: Backend, spec: SessionSpec) -> Session:
        try:
            async with asyncio.timeout(None) as self._opening:
                return await backend.open(spec)
        except TimeoutError:
            raise BackendError(Failure(Cause.OTHER, "the start was stopped")) from None
        finally:
            self._opening = None

    async def _open(self, backend: Backend, spec: SessionSpec) -> Session:
        agent, fleet = self._agent, self._agent.fleet
        try:
            await _prepare_folders(agent, spec)
            return await self._open_unless_stopped(backend, spec)
        except OSError as error:
            raise BackendError(Failure(Cause.OTHER, str(error))) from error
        except BackendError as error:
            if error.failure.cause is not Cause.RESUME_FAILED:
                raise
            log.warning("cannot resume", agent=agent.name, detail=error.failure.detail)
        session = await self._open_unless_stopped(backend, replace(spec, resume=None))

        def start_afresh() -> None:
            agent.conversations.restart("resume_failed")
            fleet.chat.post(Message(agent.place, fleet.text("turn.resume_failed")))

        await persist(fleet.db, start_afresh)
        return session

    async def _close(self) -> None:
        if self.session and self._listening:
            self._closing = True
            await self.session.close()
        if self._listening:
            await asyncio.wait([self._listening])
        self._listening, self._closing = None, False

    async def _listen(self, session: Session) -> None:
        agent, fleet = self._agent, self._agent.fleet
        stopped_by_force = False  # a CLI that ignores a cancel is ended, and that is no crash
        try:
            async for event in session.events():
                stopped_by_force = isinstance(event, TurnEnded) and (
                    event.outcome is Outcome.CANCELLED
                )
                await self._hear(event)
        except Exception:
            log.exception("lost the CLI's events", agent=agent.name)
        self.session = None
        crashed = not (self._closing or stopped_by_force)
        while agent.turn and agent.turn.sent:  # only an adapter's bug leaves a turn open
            failure = Failure(Cause.CRASHED) if crashed else None
            await self._hear(
                TurnEnded(Outcome.FAILED if crashed else Outcome.CANCELLED, "", failure)
            )
        if not self._closing:
            await session.close()
        await persist(fleet.db, lambda: fleet.bus.publish(SessionClosed(agent, crashed)))


async def _prepare_folders(agent: Agent, spec: SessionSpec) -> None:
    """A sandbox can only be told about folders that exist."""
    home = agent.fleet.home
    is_new_workspace = spec.directory == home.workspace(agent.name) and not spec.directory.exists()
    stores = (home.skills, home.wiki, home.uploads / agent.name)
    for folder in (spec.directory, *stores, *spec.access.writable):
        folder.mkdir(parents=True, exist_ok=True)
    if is_new_workspace:
        try:
            git = await asyncio.create_subprocess_exec("git", "init", "-q", cwd=spec.directory)
            await git.wait()
        except FileNotFoundError:
            log.warning("git is not installed; the workspace is a plain folder", agent=agent.name)
