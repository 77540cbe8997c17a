"""Runs jobs. A job is work like a turn: it shows in the agent's state, and can be cancelled."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import structlog

from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.work import Job, Origin, Work
from agend.locales import Translator
from agend.messaging.address import Address, is_in_console
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from memory.db import RETRY_SECONDS, Database, is_storage_trouble

log = structlog.get_logger()
J = TypeVar("J", bound=Job)

LastStep = Callable[[], None]


class Jobs:
    def __init__(self, db: Database, chat: Chat, text: Translator) -> None:
        self._db = db
        self._chat = chat
        self._text = text
        self._handlers: dict[str, tuple[type[Job], Callable[..., Awaitable[LastStep | None]]]] = {}
        self._scopes: dict[str, asyncio.Timeout] = {}  # by agent

    def add(
        self, job: type[J], run: Callable[[Agent, J, Address], Awaitable[LastStep | None]]
    ) -> None:
        """`run` is given the address of whoever asked, and may be cancelled at any `await`.

        One that a crash cuts off runs again. What must happen only once goes in the last step
        that it returns, which shares a transaction with the job's removal.
        """
        self._handlers[job.kind] = job, run

    async def run(self, agent: Agent, work: Work) -> None:
        agent.job = work
        try:
            last_step = await self._attempt(agent, work)
            await self._db.persist(partial(self._close, agent, work, last_step))
        except Exception as error:
            if is_storage_trouble(error):  # it stays in the queue, as after a crash
                await asyncio.sleep(RETRY_SECONDS)
                return
            if not isinstance(error, UserError):
                log.exception("job failed", agent=agent.name, job=work.job)
            said = (
                str(error) if isinstance(error, UserError) else self._text("fleet.internal_error")
            )
            await self._db.persist(partial(self._close, agent, work, self._saying(agent, said)))
        finally:
            agent.job = None

    def cancel(self, agent: Agent) -> bool:
        """The job that is running or, with no turn in its way, is about to."""
        work = agent.job or (None if agent.turn else agent.next_work())
        if not (work and work.job and self._handlers[work.job][0].cancellable):
            return False
        if agent.job is None:
            self._close(agent, work, self._saying(agent, self._text("turn.cancelled")))
        elif agent.turn and agent.turn.origin is Origin.UPKEEP:
            pass  # its own turn is cancelled instead, and the job reports how far that had got
        elif (scope := self._scopes.get(agent.name)) and not scope.expired():
            self._db.after_commit(partial(scope.reschedule, 0))
        return True

    async def _attempt(self, agent: Agent, work: Work) -> LastStep | None:
        job, run = self._handlers[work.job]
        # A time-out with no deadline, until `cancel` gives it one.
        scope = self._scopes[agent.name] = asyncio.timeout(None)
        to = agent.address if is_in_console(work.channel) else agent.address.on(work.channel)
        try:
            async with scope:
                return await run(agent, job.of(work), to)
        except TimeoutError:
            if not scope.expired():
                raise
            return self._saying(agent, self._text("turn.cancelled"))
        finally:
            del self._scopes[agent.name]

    def _saying(self, agent: Agent, words: str) -> LastStep:
        return partial(self._chat.post, Message(agent.address, words, Priority.REPLY))

    @staticmethod
    def _close(agent: Agent, work: Work, last_step: LastStep | None) -> None:
        agent.inbox.remove(work)
        if last_step:
            last_step()
