"""Takes what channels deliver to the command, button or agent that it is for."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import structlog

from agend.errors import UserError
from agend.fleet.buttons import Action, Offered, Spends
from agend.fleet.channel import Incoming, Tap
from agend.fleet.inbox import Origin, Stage, Work
from agend.fleet.parsing import near_miss, split_command
from agend.fleet.store import is_storage_trouble
from agend.fleet.tables import Call, Press

if TYPE_CHECKING:
    from agend.fleet.fleet import Fleet

log = structlog.get_logger()


def work_from(incoming: Incoming, text: str, *, with_quote: bool = True) -> Work:
    """The prompt for a message, with the person's own words told apart from the rest."""
    quoted = incoming.quoted if with_quote else ""
    parts = [
        f"[Replying to]\n{quoted}\n[End of quote]" if quoted else "",
        text,
        *(f"[Forwarded from someone else]\n{one}\n[End of forward]" for one in incoming.forwards),
        *(f"[Attached file: {path}]" for path in (*incoming.images, *incoming.files)),
    ]
    return Work(
        Origin.PERSON,
        "\n\n".join(filter(None, parts)),
        words=text if incoming.listed else "",
        images=tuple(map(str, incoming.images)),
        channel=incoming.channel,
    )


class Router:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._latest: dict[str, tuple[Call, Work]] = {}  # by place
        self._journalled: dict[str, str] = {}  # by place: the words of a turn that was withdrawn
        fleet.tables.actions["send_as_typed"] = _send_as_typed

    def menu(self) -> Sequence[tuple[str, str]]:
        return [
            (name, self._fleet.text(command.description))
            for name, command in self._fleet.tables.commands.items()
            if command.description
        ]

    def receive(self, incoming: Incoming) -> None:
        fleet = self._fleet
        command = split_command(incoming.text)
        name, args = command or (None, incoming.text)
        call = Call(fleet, incoming.place, incoming.channel, incoming, args)
        with fleet.db.transaction():
            sql = "INSERT OR IGNORE INTO received VALUES (?, ?)"
            if not fleet.db.execute(sql, incoming.id, time.time()).rowcount:
                return
            if refusal := self._attempt(lambda: self._route(call, name)):
                call.reply(refusal)
            if name and fleet.redact(incoming.text) != incoming.text:
                fleet.db.scrub()

    def withdraw(self, place: str, incoming_id: str) -> bool:
        call, work = self._latest.get(place, (None, None))
        if not (call and work) or call.incoming.id != incoming_id:
            return False
        agent, db = call.agent, self._fleet.db
        if work in agent.inbox.at(Stage.QUEUED):
            agent.inbox.remove(work)
            return True
        turn = agent.turn
        if turn is None or turn.work != work or turn.heard or turn.cancelled:
            return False
        db.after_commit(partial(setattr, turn, "quiet", True))
        db.after_commit(partial(self._journalled.__setitem__, place, work.words))
        self._fleet.spawn(partial(agent.driver.cancel, turn))
        return True

    def tap(self, tap: Tap) -> str:
        offered = self._fleet.chat.buttons.find(tap.token)
        if offered is None:
            return self._fleet.text("fleet.stale_button")
        if not (tap.listed or offered.action.anyone):
            return self._fleet.text("fleet.listed_only")
        return self._fleet.redact(self._attempt(lambda: self._press(tap, offered)) or "")

    def _attempt(self, act: Callable[[], str | None]) -> str | None:
        """What `act` has to say, or why it was undone."""
        try:
            with self._fleet.db.transaction():
                return act()
        except UserError as error:
            return str(error)
        except Exception as error:
            if is_storage_trouble(error):
                raise
            log.exception("a command or button failed")
            return self._fleet.text("fleet.internal_error")

    def _route(self, call: Call, name: str | None) -> str | None:
        tables, text = self._fleet.tables, self._fleet.text
        if name is None:
            if not any(listener(call) for listener in tables.listeners):
                work = work_from(call.incoming, call.args)
                if self._journalled.pop(call.place, None) == work.words:
                    work = replace(work, words="")  # the person said them only once
                self._latest[call.place] = call, _queue(call, work)
        elif command := tables.commands.get(name):
            if not (call.incoming.listed or command.anyone):
                return text("fleet.listed_only")
            command.run(call)
        elif meant := near_miss(name, dict(self.menu())):
            work = Work(Origin.PERSON, f"/{name} {call.args}".strip())
            work = self._fleet.originals.put_aside(work)
            typed = {"text": work.text, "data": work.data}
            send = Action(text("fleet.send_as_typed"), "send_as_typed", typed)
            call.reply(text("fleet.did_you_mean", typed=name, meant=meant), [[send]])
        else:  # one of the CLI's own commands or skills
            prompt = "/" + call.incoming.text.lstrip()[1:]
            _queue(call, replace(work_from(call.incoming, prompt, with_quote=False), words=""))
        return None

    def _press(self, tap: Tap, offered: Offered) -> str:
        fleet, action = self._fleet, offered.action
        if action.spends is Spends.MESSAGE:
            fleet.chat.buttons.withdraw(offered.message)
        elif action.spends is Spends.BUTTON:
            fleet.chat.buttons.spend(tap.token)
        press = Press(fleet, offered.place, tap.channel, offered.message, action.data)
        acknowledgement = fleet.tables.actions[action.name](press)
        if action.spends is Spends.MESSAGE:
            fleet.chat.amend(offered.message, acknowledgement)
        return acknowledgement


def _queue(call: Call, work: Work) -> Work:
    agent = call.agent
    work = agent.submit(work)
    for hold in agent.holds.values():
        if hold.explanation and agent.inbox.count() == 1:  # said once, not for every message
            call.reply(hold.explanation)
    return work


def _send_as_typed(press: Press) -> str:
    text, data = press.data["text"], press.data.get("data", {})
    press.agent.resubmit(Work(Origin.PERSON, text, channel=press.channel, data=data), first=False)
    return press.fleet.text("fleet.sent")
