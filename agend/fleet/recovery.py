"""Going on after a turn that was cut off or failed. Nothing is rerun until the person says so."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

from adapters.events import Cause
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.commands import Commands, Press
from agend.fleet.conversation import Reason
from agend.fleet.events import FleetStarted, TurnFinished, TurnInterrupted
from agend.fleet.jobs import Jobs, LastStep
from agend.fleet.outcome import answer_message
from agend.fleet.retries import Continue, Retries, StartAnew
from agend.fleet.sessions import SessionManager
from agend.fleet.turn import HELD_ANSWER
from agend.fleet.work import Job, NewConversation, Origin
from agend.locales import Translator
from agend.messaging.address import Address, general_of
from agend.messaging.buttons import Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.stored import Key
from agend.wording import clip

REQUEST_CHARS = 80
AGENTS_IN_ONE_MESSAGE = 50  # a keyboard holds at most 100 buttons

_INPUT_REFUSED = Key[bool]("input_refused", False)  # in the last turn


class LeaveConversation(Job, kind="leave_conversation", cancellable=False):
    pass


@dataclass(eq=False, repr=False)
class Recovery:
    chat: Chat
    text: Translator
    retries: Retries
    sessions: SessionManager

    def install(self, commands: Commands, bus: Bus, jobs: Jobs) -> None:
        commands.on_press(Continue, self._continue)
        commands.on_press(StartAnew, self._start_anew)
        jobs.add(LeaveConversation, self._leave_conversation)
        bus.subscribe(TurnInterrupted, self._post_held_answer)
        bus.subscribe(FleetStarted, self._report_interruptions)
        bus.subscribe(TurnFinished, _leave_if_history_is_refused)

    def _continue(self, press: Press, action: Continue) -> str:
        work = replace(action.work, channel=press.address.channel)
        self.retries.resubmit(press.agents.named(action.agent), work)
        return self.text("turn.continuing")

    def _start_anew(self, press: Press, action: StartAnew) -> str:
        job = NewConversation().as_work(press.address.channel)
        press.agents.named(action.agent).submit(job, first=True)
        return self._continue(press, action)

    def _post_held_answer(self, cut_off: TurnInterrupted) -> None:
        if held := cut_off.agent.store.get(HELD_ANSWER):
            self.chat.post(answer_message(cut_off.agent, held))
            cut_off.agent.store.delete(HELD_ANSWER)

    def _report_interruptions(self, started: FleetStarted) -> None:
        by_chat = defaultdict[str, list[TurnInterrupted]](list)
        for one in started.interrupted:
            if one.turn.origin is not Origin.UPKEEP:
                by_chat[one.agent.configured.channel_id].append(one)
        for channel_id, found in by_chat.items():
            self._report(found, general_of(channel_id))

    def _report(self, found: list[TurnInterrupted], general: Address) -> None:
        text = self.text
        if len(found) == 1:
            notice = "\n".join(filter(None, [text("turn.interrupted"), _request(found[0])]))
            message = Message(found[0].agent.address, notice, Priority.ANSWER, buzz=True)
            self.chat.post(message, [[Button(text("turn.continue"), _going_on(found[0]))]])
            return
        for start in range(0, len(found), AGENTS_IN_ONE_MESSAGE):
            some = found[start : start + AGENTS_IN_ONE_MESSAGE]
            lines = [f"• {one.agent.name} {_request(one)}".strip() for one in some]
            notice = "\n".join([text("turn.several_interrupted", count=len(some)), *lines])
            rows = [
                [Button(f"{text('turn.continue')} {one.agent.name}", _going_on(one), Spends.BUTTON)]
                for one in some
            ]
            self.chat.post(Message(general, notice, Priority.ANSWER, buzz=True), rows)

    async def _leave_conversation(
        self, agent: Agent, _: LeaveConversation, to: Address
    ) -> LastStep:
        await self.sessions.new_conversation(agent, Reason.REJECTED_INPUT)
        return partial(self.chat.post, Message(to, self.text("turn.left_conversation")))


def _leave_if_history_is_refused(finished: TurnFinished) -> None:
    """Input that the provider refuses can stay in the history and fail every later turn.

    Where the CLI cannot drop it, an image or a tool's output is taken to have done so, and so is
    any other refusal that comes twice in a row.
    """
    agent, failure = finished.agent, finished.ended.failure
    refused = failure is not None and failure.cause is Cause.REJECTED_INPUT and not failure.dropped
    again = agent.store.get(_INPUT_REFUSED)
    is_in_history = refused and (again or bool(finished.turn.work.images) or finished.heard)
    if is_in_history:
        agent.submit(LeaveConversation().as_work(), first=True)
    if refused or again:
        agent.store.set(_INPUT_REFUSED, refused and not is_in_history)


def _going_on(cut_off: TurnInterrupted) -> Continue:
    return Continue(agent=cut_off.agent.name, work=cut_off.turn.work.again(begun=True))


def _request(cut_off: TurnInterrupted) -> str:
    request = cut_off.turn.work.request
    return f"“{clip(request, REQUEST_CHARS)}”" if request else ""
