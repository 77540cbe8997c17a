"""An owner's decision about one person, and what follows from it."""

from dataclasses import dataclass

from agend.errors import UserError
from agend.fleet.agents import Agents
from agend.fleet.commands import Press
from agend.fleet.held import HeldWork
from agend.fleet.inbox import Stage
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.people import Admission, Role
from agend.stored import Key, Store

ADMITTED = (Admission.MEMBER, Admission.ADMIN)

# By `card_key`: where each who waits has written, and so will hear that they are admitted.
WROTE_AT = Key[dict[str, Address]]("people.wrote_at", {})


class DecidePerson(Action, kind="people.decide", role=Role.OWNER):
    """For the chat in which it is tapped."""

    user: str
    admission: Admission
    page: int = 0  # of /people, to redraw; 0 on a card


def card_key(channel_id: str, user: str) -> str:
    return f"stranger:{channel_id}/{user}"


def choices(text: Translator, user: str, now: Admission, page: int = 0) -> list[Button]:
    labels = {one: f"people.make_{one}" for one in ADMITTED}
    labels[Admission.IGNORED] = "people.revoke" if now in ADMITTED else "people.ignore"
    spends = Spends.NOTHING if page else Spends.MESSAGE
    return [
        Button(text(label), DecidePerson(user=user, admission=admission, page=page), spends)
        for admission, label in labels.items()
        if admission is not now
    ]


@dataclass(eq=False, repr=False)
class Decisions:
    store: Store
    chat: Chat
    agents: Agents
    held: HeldWork

    def decide(self, press: Press, action: DecidePerson) -> str:
        """Returns what was done, in a line."""
        people, user, text = self.agents.people, action.user, press.text
        channel_id = self.agents.channel_at(press.address.thread)
        if (record := people.records(channel_id).get(user)) is None:
            raise UserError(text("fleet.stale_button"))
        people.decide(channel_id, user, action.admission)
        is_revoked = record.admission in ADMITTED and action.admission is Admission.IGNORED
        outcome = "revoked" if is_revoked else action.admission
        done = text(f"people.now_{outcome}", name=people.known_name(user))

        key, wrote_at = card_key(channel_id, user), dict(self.store.get(WROTE_AT))
        self.chat.settle(key, press.signed(done))
        address = wrote_at.pop(key, None)
        self.store.set(WROTE_AT, wrote_at)
        if action.admission is Admission.IGNORED:
            self._hold_work_of(user, channel_id)
        elif address:
            welcome = text("people.welcome", name=people.known_name(user))
            self.chat.post(Message(address, welcome, Priority.REPLY, buzz=True))
        return done

    def _hold_work_of(self, user: str, channel_id: str) -> None:
        for agent in self.agents.within({channel_id}).values():
            queued = agent.inbox.at(Stage.QUEUED)
            self.held.hold(agent, [work for work in queued if work.person == user])
