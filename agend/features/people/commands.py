"""/people: who may talk in this chat, with buttons that change it."""

from dataclasses import dataclass, replace

from agend.features.people.deciding import DecidePerson, Decisions, choices
from agend.fleet.commands import Commands, Context, Group, Press
from agend.messaging.buttons import Action
from agend.messaging.paging import in_groups, turn_to
from agend.messaging.people import Admission, Role

PAGE_SIZE = 8  # each takes a row of buttons


class ShowPeople(Action, kind="people.page", role=Role.OWNER):
    page: int


@dataclass(eq=False, repr=False)
class PeopleCommands:
    decisions: Decisions

    def install(self, commands: Commands) -> None:
        commands.add(
            "people", lambda call: _show(call, 1), "people.command", Group.FLEET, role=Role.OWNER
        )
        commands.on_press(ShowPeople, self._turn_page)
        commands.on_press(DecidePerson, self._decide)

    def _turn_page(self, press: Press, action: ShowPeople) -> str:
        _show(press, action.page, press.message)
        return ""

    def _decide(self, press: Press, action: DecidePerson) -> str:
        done = self.decisions.decide(press, action)
        if action.page:
            _show(press, action.page, press.message, press.signed(done))
        return done


def _show(to: Context, number: int, key: str | None = None, note: str = "") -> None:
    text, people, channel_id = to.text, to.agents.people, to.agents.channel_at(to.address.thread)
    records = people.records(channel_id)
    users = sorted(records, key=lambda user: list(Admission).index(records[user].admission))
    page = turn_to(number, in_groups(list(enumerate(users, 1)), PAGE_SIZE) or [[]])

    def line(user: str) -> str:
        names = dict.fromkeys([people.known_name(user), user])
        person = people.find(channel_id, user)
        standing = person.role.name.lower() if person else records[user].admission
        return " · ".join([*names, text(f"people.is_{standing}")])

    lines = [f"• {line(user)}" for user in people.owners(channel_id)]
    rows = []
    for place, user in page.items:
        lines.append(f"{place}. {line(user)}")
        buttons = choices(text, user, records[user].admission, page.number)
        rows.append([replace(button, label=f"{button.label} {place}") for button in buttons])
    rows.append(page.arrows(text, lambda to_page: ShowPeople(page=to_page)))
    closing = text("people.roles" if users else "people.nobody_else")
    words = "\n\n".join(filter(None, [page.title(text("people.title")), "\n".join(lines), closing]))
    to.reply(words, rows, key=key, footer=note)
