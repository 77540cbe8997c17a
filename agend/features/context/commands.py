"""`/context`, `/compact`, `/new` and `/clear`."""

from dataclasses import dataclass
from functools import partial

from adapters.events import Outcome
from agend.background import Background
from agend.errors import UserError
from agend.features.context.gatekeeper import GatekeeperMode
from agend.features.context.resume import Resuming
from agend.features.context.summaries import PATIENCE_SECONDS, Summaries
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.conversation import Conversation, Reason
from agend.fleet.driver import TurnDriver
from agend.fleet.events import ConversationCleared, FleetStarted
from agend.fleet.jobs import Jobs, LastStep
from agend.fleet.queueing import queue_job, refuse_if_attached
from agend.fleet.sessions import SessionManager
from agend.fleet.work import Job, NewConversation
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.stored import Key
from memory.db import Database

_ASKED_ON = Key[str]("context.asked_on", "")  # the channel where a `/context` is still unanswered
_AFTER_COMPACTION = {
    Outcome.COMPLETED: "context.compacted",
    Outcome.CANCELLED: "turn.cancelled",
    Outcome.FAILED: "context.not_compacted",
}


class Compact(Job, kind="compact"): ...


class CompactNow(Action, kind="compact"): ...


class ClearConversation(Action, kind="clear_conversation"):
    clean: bool


@dataclass(eq=False, repr=False)
class ContextCommands:
    db: Database
    bus: Bus
    chat: Chat
    text: Translator
    background: Background
    sessions: SessionManager
    driver: TurnDriver
    summaries: Summaries
    resuming: Resuming
    gatekeeper: GatekeeperMode

    def install(self, commands: Commands, jobs: Jobs, agents: Agents) -> None:
        commands.add("new", _ask_for_new, "context.about_new", Group.DAILY, "[clean]")
        commands.add("context", self._ask_to_see, "context.about_context", Group.AGENT)
        compact = partial(queue_job, job=Compact())
        commands.add("compact", compact, "context.about_compact", Group.AGENT)
        for name in ("clear", "reset"):  # Claude Code would wipe its conversation without a word
            commands.add(name, _confirm_clear, None)
        commands.on_press(CompactNow, _press_compact)
        commands.on_press(ClearConversation, _press_clear)
        jobs.add(NewConversation, self._start_anew)
        jobs.add(Compact, self._compact)
        self.bus.subscribe(FleetStarted, lambda _: self._show_unanswered(agents))

    def _ask_to_see(self, call: Call) -> None:
        call.agent.store.set(_ASKED_ON, call.address.channel)
        self.background.spawn(partial(self._show, call.agent, call.address))

    def _show_unanswered(self, agents: Agents) -> None:
        for agent in agents.values():
            if channel := agent.store.get(_ASKED_ON):
                self.background.spawn(partial(self._show, agent, agent.address.on(channel)))

    async def _show(self, agent: Agent, to: Address) -> None:
        """Not a job, so that it does not wait behind a running turn."""
        text, trouble = self.text, ""
        try:
            await self.summaries.update(agent)
        except UserError as error:
            trouble = str(error)
        used, summary = agent.conversation.context_used, ""
        lines = [text("context.use_unknown") if used is None else text("context.use", used=used)]
        if not agent.configured.context.enabled:
            lines.append(text("context.disabled"))
        elif not (summary := self.summaries.file(agent).text()):
            lines.append(text("context.no_summary"))
        message = Message(to, "\n".join(lines), Priority.REPLY, appendix=summary, footer=trouble)
        compact = [Button(text("context.compact_now"), CompactNow())]

        def answer() -> None:
            agent.store.delete(_ASKED_ON)
            self.chat.post(message, [compact] if agent.conversation.session_id else [])

        await self.db.persist(answer)

    async def _compact(self, agent: Agent, _: Compact, to: Address) -> LastStep:
        refuse_if_attached(agent, self.text)
        key = "context.nothing_to_compact"
        if agent.conversation.session_id:
            await self.summaries.update(agent)
            key = _AFTER_COMPACTION[await self.driver.compact(agent)]
        return partial(self.chat.post, Message(to, self.text(key), Priority.REPLY))

    async def _start_anew(self, agent: Agent, job: NewConversation, to: Address) -> LastStep:
        refuse_if_attached(agent, self.text)
        await self.summaries.update(agent, patience=0 if job.clean else PATIENCE_SECONDS)
        await self.sessions.leave(agent)

        def start() -> None:
            agent.conversation = Conversation(reason=Reason.NEW)
            self.bus.publish(ConversationCleared(agent))
            if job.clean:
                self.summaries.file(agent).set_aside()
                self.gatekeeper.set_aside(agent)
                line, summary = self.text("context.clean"), ""
            else:
                line, summary = self.resuming.block(agent)
            self.chat.post(Message(to, line, Priority.REPLY, appendix=summary))

        return start


def _ask_for_new(call: Call) -> None:
    if call.args.lower() not in ("", "clean"):
        raise UserError(call.text("context.new_usage"))
    queue_job(call, NewConversation(clean=bool(call.args)))


def _confirm_clear(call: Call) -> None:
    refuse_if_attached(call.agent, call.text)
    keep = Button(call.text("context.clear_keeping"), ClearConversation(clean=False))
    wipe = Button(call.text("context.clear_all"), ClearConversation(clean=True))
    call.reply(call.text("context.clear", agent=call.agent.name), [[keep], [wipe]])


def _press_clear(press: Press, action: ClearConversation) -> str:
    queue_job(press, NewConversation(clean=action.clean))
    return press.text("context.clearing")


def _press_compact(press: Press, _: CompactNow) -> str:
    queue_job(press, Compact(), first=True)
    return press.text("context.compacting")
