"""/schedules, and its buttons."""

from collections.abc import Iterator
from contextlib import contextmanager

from agend.errors import UserError
from agend.messaging.paging import Page, turn_to
from agend.features.schedules.planner import Changes, Planner
from agend.features.schedules.refusal import Refusal
from agend.features.schedules.store import Schedule
from agend.features.schedules.syntax import parse_addition
from agend.features.schedules.timing import show
from agend.messaging.buttons import Action
from agend.fleet.channel import GENERAL
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Call, Command, Context, Press
from agend.wording import clip

ACTION = "schedules"
PAGE_ITEMS = 5  # each takes a row of buttons
MESSAGE_CHARS = 160
VERBS = ("pause", "resume", "delete")


class Desk:
    def __init__(self, fleet: Fleet, planner: Planner) -> None:
        self._fleet = fleet
        self._planner = planner

    def command(self, call: Call) -> None:
        verb, rest = [*call.args.split(maxsplit=1), "", ""][:2]
        verb = verb.lower()
        with self._translating():
            if verb in ("", "list") and not rest:
                self._show(call)
            elif verb == "add":
                self._add(call, rest)
            elif verb in VERBS and rest:
                call.reply(self._do(verb, rest))
            else:
                raise Refusal("usage")

    def press(self, press: Press) -> str:
        verb, number, note = press.data.get("verb"), press.data.get("id"), ""
        if verb in VERBS:
            try:
                note = self._do(verb, str(number))
            except Refusal as refusal:  # the list was out of date, so it is redrawn all the same
                note = refusal.say(self._fleet.text)
        doomed = number if verb == "confirm" else None
        self._show(press, press.data["page"], press.message, note, doomed)
        return note

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise UserError(refusal.say(self._fleet.text)) from None

    def _add(self, call: Call, typed: str) -> None:
        here = self._fleet.agent_at(call.place)
        added = self._planner.create(parse_addition(typed, here.name if here else None))
        call.reply(f"{self._fleet.text('schedules.added')}\n{self._describe(added)}")

    def _do(self, verb: str, typed_id: str) -> str:
        if verb == "delete":
            schedule = self._planner.delete(typed_id)
        else:
            schedule = self._planner.update(typed_id, Changes(enabled=verb == "resume"))
        when = show(schedule.due, schedule.timezone)
        return self._fleet.text(f"schedules.{verb}_done", title=schedule.title, when=when)

    def _show(
        self,
        context: Context,
        number: int = 1,
        key: str | None = None,
        note: str = "",
        doomed: int | None = None,
    ) -> None:
        """`doomed` is a schedule whose Delete was tapped once."""
        text, place = self._fleet.text, context.place
        found = [
            one for one in self._planner.schedules.all() if place == GENERAL or one.concerns(place)
        ]
        if not found:
            nothing = f"{text('schedules.empty')}\n\n{text('schedules.usage')}"
            context.reply(nothing, key=key, footer=note)
            return
        pages = [found[start : start + PAGE_ITEMS] for start in range(0, len(found), PAGE_ITEMS)]
        page = turn_to(number, pages, ACTION)
        title = page.title(text("schedules.title", count=len(found)))
        rows = [self._buttons(one, page, confirming=one.id == doomed) for one in page.items]
        body = "\n\n".join([title, *map(self._describe, page.items)])
        context.reply(body, [*rows, page.arrows(text)], key=key, footer=note)

    def _buttons(self, one: Schedule, page: Page[Schedule], *, confirming: bool) -> list[Action]:
        text, toggle = self._fleet.text, "pause" if one.enabled else "resume"
        return [
            page.button(text(f"schedules.{verb}_button", id=one.id), verb=verb, id=one.id)
            for verb in (("keep", "delete") if confirming else (toggle, "confirm"))
        ]

    def _describe(self, schedule: Schedule) -> str:
        text = self._fleet.text
        removed = schedule.target not in self._fleet.config.instances
        heading = [
            f"#{schedule.id} {clip(schedule.label, MESSAGE_CHARS)}".strip(),
            text("schedules.removed", name=schedule.target) if removed else schedule.target,
            text("schedules.silent") if schedule.silent else "",
            text("schedules.by", name=schedule.author) if schedule.author else "",
        ]
        when = show(schedule.due, schedule.timezone)
        timing = [
            "" if schedule.enabled else text("schedules.paused"),
            schedule.cron or text("schedules.once", when=when),
            text("schedules.next_run", when=when) if schedule.cron and schedule.enabled else "",
            schedule.timezone,
        ]
        lines = [" · ".join(filter(None, parts)) for parts in (heading, timing)]
        return "\n".join([*lines, clip(self._fleet.redact(schedule.message), MESSAGE_CHARS)])


def install(fleet: Fleet, planner: Planner) -> None:
    desk = Desk(fleet, planner)
    fleet.tables.commands["schedules"] = Command(desk.command, "schedules.command")
    fleet.tables.actions[ACTION] = desk.press
