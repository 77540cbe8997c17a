"""Each agent's running CLI: starting it, resuming its conversation, hearing it, stopping it."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

import structlog

from adapters.events import Cause, Failure, Outcome, TurnEnded
from adapters.session import Backend, BackendError, Session, SessionSpec
from agend.background import Background
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent, RunningCli
from agend.fleet.backends import Backends
from agend.fleet.bus import Bus
from agend.fleet.conversation import Conversation, Reason
from agend.fleet.directories import Directories
from agend.fleet.events import SessionClosed
from agend.fleet.histories import Histories
from agend.fleet.spec import Specs, fingerprint, tightened
from agend.fleet.tracker import TurnTracker
from agend.fleet.transcripts import TranscriptFollower
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from memory.db import Database

log = structlog.get_logger()


@dataclass(eq=False, repr=False)
class SessionManager:
    db: Database
    bus: Bus
    chat: Chat
    text: Translator
    background: Background
    backends: Backends
    histories: Histories
    specs: Specs
    directories: Directories
    transcripts: TranscriptFollower
    tracker: TurnTracker
    # By agent. Changes are taken in order, so a wake that comes during a sleep waits for it.
    _locks: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    _listeners: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    _starts: dict[str, asyncio.Timeout] = field(default_factory=dict)

    async def wake(self, agent: Agent) -> Session:
        """The session, started or restarted to match the settings. Raises `BackendError`."""
        async with self._locks[agent.name]:
            await self.specs.toolbox.prepare()
            self.directories.require(agent)
            settings, saved = agent.settings, agent.conversation
            if saved.session_id and not saved.is_where(settings):
                await self._close(agent)
                await self.db.persist(partial(_begin_conversation, agent, Reason.MOVED))
            await self._make_way_for_a_terminal(agent)
            spec, backend = self.specs.of(agent), await self.backends.logged_in(settings)
            if (cli := agent.cli) and not self._unchecked(agent, cli.session):
                is_same = (cli.backend, fingerprint(cli.spec)) == (backend, fingerprint(spec))
                if is_same and cli.access == spec.access and not cli.outdated:
                    return cli.session
                # A restart would end its background work, so only a tightening cannot wait.
                if agent.has_background_work and await self._restrict(agent, cli):
                    return cli.session
            await self._close(agent)
            session = await self._open(agent, backend, spec)
            if failure := self._unchecked(agent, session):
                await session.close()
                raise BackendError(failure)
            cli = agent.cli = RunningCli(session, backend, settings.backend, spec, spec.access)
            cli.profile = Account.of(settings).profile
            agent.last_heard = time.monotonic()
            self._listeners[agent.name] = self.background.tasks.spawn(self._listen(agent, cli))
            return cli.session

    async def sleep(self, agent: Agent) -> None:
        """Stop the CLI. The conversation resumes at the next `wake`."""

        async def close() -> None:
            async with self._locks[agent.name]:
                await self._close(agent)

        if (start := self._starts.get(agent.name)) and not start.expired():
            start.reschedule(0)  # it may hang for minutes
        await asyncio.shield(self.background.tasks.spawn(close()))  # never left half stopped

    async def leave(self, agent: Agent) -> None:
        """What must come before `agent.conversation` is replaced. Until then it can be resumed."""
        await self.sleep(agent)
        await self.transcripts.finish(agent)

    async def new_conversation(self, agent: Agent, reason: Reason) -> None:
        """The next turn starts with no history. Call it from a job or between turns."""
        await self.leave(agent)
        await self.db.persist(partial(_begin_conversation, agent, reason))

    async def tighten(self, agent: Agent) -> None:
        """Have stricter permissions hold from the next tool call, at the cost of a restart.

        A CLI whose calls would go past the agent's guards is stopped, and its turn fails.
        """
        async with self._locks[agent.name]:
            if agent.cli and (failure := self._unchecked(agent, agent.cli.session)):
                if agent.running:
                    agent.running.halted = failure
                await self._close(agent)
            elif agent.cli and not await self._restrict(agent, agent.cli):
                await self._close_to_go_on(agent)

    async def restart(self, agent: Agent) -> None:
        """Make the CLI forget what it was allowed. A running turn goes on in a new one."""
        async with self._locks[agent.name]:
            await self._warn_of_background_work(agent)
            await self._close_to_go_on(agent)

    async def _make_way_for_a_terminal(self, agent: Agent) -> None:
        """Two programs must never write to one conversation, so the agent goes on in a copy."""
        saved = agent.conversation
        if saved.session_id is None or agent.has_background_work:
            return
        if await self.histories.is_taken(agent, saved):
            await self._close(agent)
            copy = await self.histories.fork(agent, saved)

            def go_on() -> None:
                agent.conversation = copy
                self.chat.post(Message(agent.address, self.text("sessions.forked")))

            await self.db.persist(go_on)

    async def _close_to_go_on(self, agent: Agent) -> None:
        if agent.running and agent.cli:
            agent.running.restarted = True
        await self._close(agent)

    def _unchecked(self, agent: Agent, session: Session) -> Failure | None:
        """Why it may run no call, which is also noted on the agent."""
        problem = session.gate_problem
        agent.gate_problem = problem if problem and self.specs.needs_gate(agent) else ""
        return Failure(Cause.UNGUARDED, problem) if agent.gate_problem else None

    async def _restrict(self, agent: Agent, cli: RunningCli) -> bool:
        """Whether the CLI now allows no more than the settings do."""
        access = tightened(cli.access, agent.settings)
        if access == cli.access:
            return True
        if await cli.session.restrict(access):
            cli.access = access
            return True
        await self._warn_of_background_work(agent)
        return False

    async def _warn_of_background_work(self, agent: Agent) -> None:
        if agent.has_background_work:
            notice = Message(agent.address, self.text("turn.tightened_background"))
            await self.db.persist(partial(self.chat.post, notice))

    async def _open(self, agent: Agent, backend: Backend, spec: SessionSpec) -> Session:
        try:
            await self.directories.prepare(agent, spec)
            return await self._start(agent, backend, spec)
        except OSError as error:
            raise BackendError(Failure(Cause.OTHER, str(error))) from error
        except BackendError as error:
            if error.failure.cause is not Cause.RESUME_FAILED:
                raise
            log.warning("cannot resume", agent=agent.name, detail=error.failure.detail)
        session = await self._start(agent, backend, replace(spec, resume=None))

        def start_afresh() -> None:
            _begin_conversation(agent, Reason.RESUME_FAILED)
            self.chat.post(Message(agent.address, self.text("turn.resume_failed")))

        await self.db.persist(start_afresh)
        return session

    async def _start(self, agent: Agent, backend: Backend, spec: SessionSpec) -> Session:
        try:
            async with asyncio.timeout(None) as self._starts[agent.name]:
                return await backend.open(spec)
        except TimeoutError:
            raise BackendError(Failure(Cause.OTHER, "the start was stopped")) from None
        finally:
            del self._starts[agent.name]

    async def _close(self, agent: Agent) -> None:
        if cli := agent.cli:
            cli.closing = True
            await cli.session.close()
        if listener := self._listeners.pop(agent.name, None):
            await asyncio.wait([listener])

    async def _listen(self, agent: Agent, cli: RunningCli) -> None:
        opened_at = time.monotonic()
        forced = False  # a CLI that ignores a cancel is ended, and that is no crash
        try:
            async for event in cli.session.events():
                forced = isinstance(event, TurnEnded) and event.outcome is Outcome.CANCELLED
                if not cli.closing and (failure := self._unchecked(agent, cli.session)):
                    if agent.running and agent.running.sent:
                        agent.running.halted = failure
                    self.background.tasks.spawn(self.tighten(agent))
                await self.tracker.hear(agent, event)
        except Exception:
            log.exception("lost the CLI's events", agent=agent.name)
        agent.cli = None
        crashed = not (cli.closing or forced)
        crash = TurnEnded(Outcome.FAILED, failure=Failure(Cause.CRASHED))
        while agent.running and agent.running.sent:  # only an adapter's bug leaves a turn open
            await self.tracker.hear(agent, crash if crashed else TurnEnded(Outcome.CANCELLED))
        if not cli.closing:
            await cli.session.close()
        closed = SessionClosed(agent, crashed, time.monotonic() - opened_at)
        await self.db.persist(partial(self.bus.publish, closed))


def _begin_conversation(agent: Agent, reason: Reason) -> None:
    agent.conversation = Conversation(reason=reason)
