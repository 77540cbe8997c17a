"""Has an agent take up another conversation."""

from dataclasses import dataclass

from adapters.history import Exchange
from adapters.redaction.redactor import Redactor
from adapters.registry import BACKENDS
from adapters.session import BackendError
from agend.errors import UserError
from agend.features.sessions.finding import Found
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.conversation import Conversation
from agend.fleet.events import ConversationCleared
from agend.fleet.histories import Histories, taken_up
from agend.fleet.jobs import Jobs, LastStep
from agend.fleet.queueing import refuse_if_attached
from agend.fleet.recorder import storable
from agend.fleet.sessions import SessionManager
from agend.fleet.work import Job
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.wording import clip
from memory.journal import EntryKind, Journal, shorten

PROMPT_CHARS = 200
ANSWER_CHARS = 2_500


class SwitchConversation(Job, kind="switch_conversation"):
    found: Found


@dataclass(eq=False, repr=False)
class Switching:
    bus: Bus
    chat: Chat
    text: Translator
    redact: Redactor
    journal: Journal
    histories: Histories
    sessions: SessionManager

    def install(self, jobs: Jobs) -> None:
        jobs.add(SwitchConversation, self._switch)

    def move(self, agent: Agent, conversation: Conversation, about: str) -> None:
        """`about` is for the summary, which would otherwise go on about the work that was left."""
        note = f"The work goes on in another conversation: {about}"
        self.journal.append(agent.name, EntryKind.CONTINUED, storable(note))
        agent.conversation = conversation
        if conversation.backend != agent.settings.backend:
            agent.override_backend(conversation.backend)
        self.bus.publish(ConversationCleared(agent))

    def cannot(self, error: BackendError) -> UserError:
        failure, backend = error.failure, self.text("sessions.its_cli")
        reason = failure.detail or self.text(
            f"failure.{failure.cause}", backend=backend, directory=""
        )
        return UserError(self.text("sessions.unreadable", reason=clip(self.redact(reason), 300)))

    async def _switch(self, agent: Agent, job: SwitchConversation, to: Address) -> LastStep:
        refuse_if_attached(agent, self.text)
        backend, past = job.found.backend, job.found.past
        account = Account(backend, job.found.profile)
        if backend not in agent.settings.backends or account != Account.of(agent.settings, backend):
            raise UserError(self.text("sessions.other_account", account=account.title))
        try:
            history = await self.histories.of(agent.settings, backend)
            exchange = await history.last_exchange(agent.settings.working_directory, past.id)
            await self.sessions.leave(agent)
            conversation = taken_up(agent, backend, past)
            if is_forked := await self.histories.is_taken(agent, conversation):
                conversation = await self.histories.fork(agent, conversation)
        except BackendError as error:
            raise self.cannot(error) from None
        lines = [self.text("sessions.continuing", title=past.title)]
        if backend != agent.settings.backend:
            lines.append(self.text("sessions.on_backend", backend=BACKENDS[backend].title))
        if is_forked:
            lines.append(self.text("sessions.forked"))

        def move() -> None:
            self.move(agent, conversation, f"{past.title}\n{exchange.prompt}\n{exchange.answer}")
            self.chat.post(self._announcement(to, "\n".join(lines), exchange))

        return move

    def _announcement(self, to: Address, heading: str, exchange: Exchange) -> Message:
        """Sent from a terminal, it is what takes the person to the right topic."""
        prompt = clip(self.redact(storable(exchange.prompt)), PROMPT_CHARS)
        asked = self.text("sessions.last_prompt", prompt=prompt) if prompt else ""
        answer = shorten(self.redact(storable(exchange.answer)), ANSWER_CHARS)
        return Message(
            to,
            answer or self.text("sessions.no_answer"),
            Priority.REPLY,
            markdown=True,
            preface="\n".join(filter(None, [heading, asked])),
            buzz=not to.channel,
        )
