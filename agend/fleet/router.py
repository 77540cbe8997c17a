"""Takes what channels deliver to the command, button or agent that it is for."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import structlog

from adapters.redaction.redactor import Redactor
from agend.errors import UserError
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.cards.replies import CardReplies
from agend.fleet.commands import Call, Commands, Context, Press
from agend.fleet.driver import TurnDriver
from agend.fleet.events import StrangerWrote
from agend.fleet.follow_ups import FollowUps
from agend.fleet.inbox import Stage
from agend.fleet.prompts import asked_by, work_from
from agend.fleet.retries import Retries
from agend.fleet.steering import Steering
from agend.fleet.work import Origin, Work
from agend.locales import Translator
from agend.messaging.address import Address, Thread
from agend.messaging.buttons import Action, Button, Spends, StoredButton
from agend.messaging.chat import Chat
from agend.messaging.messages import Amendment, Incoming, Stranger, Tap
from agend.messaging.parsing import near_miss, split_command
from agend.messaging.people import Person
from agend.refusals import explained
from memory.db import Database, is_storage_trouble

log = structlog.get_logger()


class SendAsTyped(Action, kind="send_as_typed"):
    text: str = ""  # all that release 0.1.0 stored
    work: Work | None = None


@dataclass(eq=False, repr=False)
class Router:
    db: Database
    bus: Bus
    chat: Chat
    text: Translator
    redact: Redactor
    agents: Agents
    commands: Commands
    retries: Retries
    driver: TurnDriver
    steering: Steering
    replies: CardReplies
    follow_ups: FollowUps
    _latest: dict[Thread, tuple[Call, Work]] = field(default_factory=dict)
    _journalled: dict[Thread, str] = field(default_factory=dict)  # a withdrawn turn's words

    def __post_init__(self) -> None:
        self.commands.on_press(SendAsTyped, self._send_as_typed)

    def menu(self) -> Sequence[tuple[str, str]]:
        return self.commands.menu()

    def receive(self, incoming: Incoming) -> bool:
        name, args = split_command(incoming.text) or (None, incoming.text)
        person, agents = incoming.person, self.agents.seen_by(incoming.person)
        call = Call(self.chat, agents, self.text, incoming.address, person, incoming, args)
        with self.db.transaction():
            sql = "INSERT OR IGNORE INTO received VALUES (?, ?)"
            if not self.db.execute(sql, incoming.id, time.time()).rowcount:
                return True
            with self.replies.telling_of_delay(call):
                if refusal := self._attempt(call, partial(self._route, call, name)):
                    call.reply(refusal)
            handled = name or self.commands.reply_handler(incoming.replies_to)
            if handled and self.redact(incoming.text) != incoming.text:
                self.db.scrub()
        return not refusal

    def withdraw(self, thread: Thread, incoming_id: str) -> bool:
        call, work = self._latest.get(thread, (None, None))
        if not (call and work and (agent := call.agent_here)) or call.incoming.id != incoming_id:
            return False
        if work in agent.inbox.at(Stage.QUEUED):
            agent.inbox.remove(work)
            return True
        running = agent.running
        if running is None or running.turn.work != work or running.heard or running.cancelled:
            return False
        self.db.after_commit(partial(setattr, running, "withdrawn", True))
        self.db.after_commit(partial(self._journalled.update, {thread: work.words}))
        self.driver.cancel(agent, running)
        return True

    def tap(self, tap: Tap) -> str:
        button, person = self.chat.buttons.find(tap.token), tap.person
        if button is None or button.action.name not in self.commands.presses:
            return self.text("fleet.stale_button")
        is_in_their_chat = self.agents.channel_at(button.address.thread) == person.channel_id
        if not (is_in_their_chat or person.sees_all):
            return self.text("fleet.stale_button")
        address, agents = button.address.on(tap.channel), self.agents.seen_by(person)
        press = Press(self.chat, agents, self.text, address, person, button.message)
        return self.redact(self._attempt(press, partial(self._press, press, tap, button)) or "")

    def press(self, address: Address, person: Person, kind: str, data: dict[str, Any]) -> str:
        if kind not in self.commands.presses:
            return self.text("fleet.stale_button")
        action, handle = self.commands.presses[kind]
        press = Press(self.chat, self.agents.seen_by(person), self.text, address, person, "")
        pressed = action.model_validate(data)

        def act() -> str:
            press.require(action.role)
            return handle(press, pressed)

        return self.redact(self._attempt(press, act) or "")

    def meet(self, stranger: Stranger) -> None:
        self.bus.publish(StrangerWrote(stranger))

    def _attempt(self, context: Context, act: Callable[[], str | None]) -> str | None:
        """What `act` has to say, or why it was undone."""
        try:
            with explained(self.text), self.db.transaction(), self.commands.limits(context):
                return act()
        except UserError as error:
            return str(error)
        except Exception as error:
            if is_storage_trouble(error):
                raise
            log.exception("a command or button failed")
            return self.text("fleet.internal_error")

    def _route(self, call: Call, name: str | None) -> None:
        thread = call.address.thread
        follow_up = self.follow_ups.take(call, name)
        take_reply = self.commands.reply_handler(call.incoming.replies_to)
        if take_reply and name not in self.commands.by_name:
            call.require(take_reply.role)
            take_reply.run(replace(call, args=call.incoming.text))
        elif follow_up:
            follow_up(call)
        elif name is None:
            if not (self.steering.claim(call) or self.replies.claim(call, call.args)):
                work = work_from(call.incoming, call.args)
                self.db.after_commit(partial(self._journalled.pop, thread, None))
                if self._journalled.get(thread) == work.words:
                    work = replace(work, words="")  # the person said them only once
                self._latest[thread] = call, _queue(call, work)
        elif command := self.commands.by_name.get(name):
            call.require(command.role)
            command.run(call)
        elif advice := self.commands.advise(call, name) or self._did_you_mean(name):
            work = self.retries.put_aside(_as_typed(call))
            call.reply(advice, [[Button(self.text("fleet.send_as_typed"), SendAsTyped(work=work))]])
        elif not self.replies.claim(call, call.incoming.text):
            _queue(call, _as_typed(call))

    def _did_you_mean(self, name: str) -> str:
        meant = near_miss(name, dict(self.menu()))
        return self.text("fleet.did_you_mean", typed=name, meant=meant) if meant else ""

    def _press(self, press: Press, tap: Tap, button: StoredButton) -> str:
        kind, handle = self.commands.presses[button.action.name]
        press.require(kind.role)
        if button.action.fleet_wide and not press.person.sees_all:
            raise UserError(self.text("people.fleet_wide"))
        spends, address = button.action.spends, button.address
        if spends is Spends.MESSAGE:
            self.chat.buttons.withdraw(button.message)
        elif spends is Spends.BUTTON:
            self.chat.buttons.spend(tap.token)
        acknowledgement = handle(press, kind.model_validate(button.action.data))
        if spends is Spends.MESSAGE:
            self.chat.amend(Amendment(address, button.message, press.signed(acknowledgement)))
        return acknowledgement

    def _send_as_typed(self, press: Press, action: SendAsTyped) -> str:
        work = action.work or Work(Origin.PERSON, action.text)
        self.retries.resubmit(press.agent, asked_by(press.person, press.address, work), first=False)
        return self.text("fleet.sent")


def _as_typed(call: Call) -> Work:
    """A command or skill of the CLI's own."""
    prompt = "/" + call.incoming.text.lstrip()[1:]
    return replace(work_from(call.incoming, prompt, with_quote=False), words="")


def _queue(call: Call, work: Work) -> Work:
    agent = call.agent
    work = agent.submit(work)
    if (reasons := agent.reasons_to_wait()) and agent.inbox.count() == 1:  # not for every message
        call.reply(reasons)
    return work
