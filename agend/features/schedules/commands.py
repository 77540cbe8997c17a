"""/schedules, and its buttons."""

from dataclasses import dataclass

from adapters.redaction.redactor import Redactor
from agend.config.live import LiveConfig
from agend.features.schedules.editor import ScheduleChanges, ScheduleEditor
from agend.features.schedules.syntax import misplaced_option, parse_addition
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.paging import in_groups, turn_to
from agend.messaging.parsing import first_word
from agend.refusals import explain
from agend.services.schedules import views
from agend.services.schedules.errors import ScheduleError
from agend.services.schedules.store import Schedule
from agend.services.schedules.timing import show
from agend.wording import clip

PAGE_ITEMS = 5  # each takes a row of buttons
VERBS = ("run", "pause", "resume", "delete")


class ShowSchedules(Action, kind="schedules"):
    page: int = 1
    verb: str = ""  # done first. Beside `VERBS`: "confirm" asks about deleting, and "keep" declines
    id: int = 0


@dataclass(eq=False, repr=False)
class ScheduleCommands:
    redact: Redactor
    config: LiveConfig
    editor: ScheduleEditor

    def install(self, commands: Commands) -> None:
        commands.add("schedules", self._command, "schedules.command", Group.FLEET, "[add|run]")
        commands.on_press(ShowSchedules, self._press)

    def _command(self, call: Call) -> None:
        verb, rest = first_word(call.args)
        verb, here = verb.lower(), call.agent_here
        if verb in ("", "list") and not rest:
            self._show(call, ShowSchedules())
        elif verb == "add":
            wanted = parse_addition(rest, here.name if here else None)
            added = self.editor.within(call.agents).create(wanted)
            option = misplaced_option(added.message)
            note = option and call.text("schedules.misplaced", option=option)
            call.reply(f"{call.text('schedules.added')}\n{self._describe(added)}", footer=note)
        elif verb in VERBS and rest:
            call.reply(self._do(call, verb, rest))
        else:
            raise ScheduleError("usage")

    def _press(self, press: Press, action: ShowSchedules) -> str:
        try:
            note = self._do(press, action.verb, str(action.id)) if action.verb in VERBS else ""
        except ScheduleError as error:  # the list was out of date, so it is redrawn all the same
            note = explain(error, press.text)
        self._show(press, action, press.message, note)
        return note

    def _do(self, by: Context, verb: str, typed_id: str) -> str:
        editor = self.editor.within(by.agents)
        if verb == "run":
            return self._run(editor, typed_id)
        if verb == "delete":
            schedule = editor.delete(typed_id)
        else:
            schedule = editor.update(typed_id, ScheduleChanges(enabled=verb == "resume"))
        zone = views.other_zone(schedule, self.config.text)
        when = f"{show(schedule.due, schedule.timezone)} {zone}".strip()
        return self.config.text(f"schedules.{verb}_done", title=schedule.title, when=when)

    def _run(self, editor: ScheduleEditor, typed_id: str) -> str:
        schedule, text = editor.run(typed_id), self.config.text
        is_held = editor.agents[schedule.target].holds
        key = "schedules.run_waits" if is_held else "schedules.run_done"
        started = text(key, title=schedule.title, name=schedule.target)
        return started if schedule.cron else f"{started}\n{text('schedules.run_spent')}"

    def _show(
        self, to: Context, asked: ShowSchedules, key: str | None = None, note: str = ""
    ) -> None:
        text, here = to.text, to.address.thread.value
        seen = self.editor.within(to.agents).all()
        found = [one for one in seen if to.in_general or one.concerns(here)]
        if not found:
            nothing = f"{text('schedules.empty')}\n\n{text('schedules.usage')}"
            to.reply(nothing, key=key, footer=note)
            return
        pages = in_groups(found, PAGE_ITEMS)
        page, rows = turn_to(asked.page, pages), []
        for one in page.items:
            confirming = (asked.verb, asked.id) == ("confirm", one.id)
            toggle = "pause" if one.enabled else "resume"
            verbs = ("keep", "delete") if confirming else ("run", toggle, "confirm")
            rows.append([self._button(page.number, verb, one) for verb in verbs])
        rows.append(page.arrows(text, lambda number: ShowSchedules(page=number)))
        title = page.title(text("schedules.title", count=len(found)))
        to.reply("\n\n".join([title, *map(self._describe, page.items)]), rows, key=key, footer=note)

    def _button(self, page: int, verb: str, schedule: Schedule) -> Button:
        label = self.config.text(f"schedules.{verb}_button", id=schedule.id)
        return Button(label, ShowSchedules(page=page, verb=verb, id=schedule.id), Spends.NOTHING)

    def _describe(self, schedule: Schedule) -> str:
        text = self.config.text
        title = f"#{schedule.id} {clip(schedule.label, views.MESSAGE_CHARS)}".strip()
        heading = [title, views.target(schedule, self.config), *views.marks(schedule, text)]
        lines = [" · ".join(parts) for parts in (heading, views.timing(schedule, text))]
        return "\n".join([*lines, clip(self.redact(schedule.message), views.MESSAGE_CHARS)])
