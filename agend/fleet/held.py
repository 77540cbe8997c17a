"""Work that waits until the person says Run or Discard."""

from dataclasses import dataclass, replace
from uuid import uuid4

from adapters.redaction.redactor import Redactor
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.commands import Commands, Press
from agend.fleet.events import WorkDiscarded, WorkHeld
from agend.fleet.inbox import Inbox, Stage
from agend.fleet.retries import explain_masks
from agend.fleet.turn import PROGRESS_KEY, Turn
from agend.fleet.work import Work
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.people import Role
from agend.wording import clip
from memory.db import Database

LINES_SHOWN = 5
LINE_CHARS = 60


class RunHeld(Action, kind="run_held", role=Role.GUEST):
    ids: list[int]


class DiscardHeld(Action, kind="discard_held", role=Role.GUEST):
    ids: list[int]


@dataclass(eq=False, repr=False)
class HeldWork:
    db: Database
    bus: Bus
    chat: Chat
    text: Translator
    redact: Redactor

    def install(self, commands: Commands) -> None:
        commands.on_press(RunHeld, self._run)
        commands.on_press(DiscardHeld, self._discard)

    def hold(self, agent: Agent, works: list[Work]) -> None:
        """One message for all that one turn held back, redrawn if its steers join later."""
        if not works:
            return
        agent.inbox.move(works, Stage.HELD)
        self.bus.publish(WorkHeld(agent, tuple(works)))
        text, held = self.text, agent.inbox.at(Stage.HELD)
        key = _prefix(agent.name) + (agent.turn.id if agent.turn else uuid4().hex)
        for earlier in set(self.chat.buttons.messages(_prefix(agent.name))) - {key}:
            self.chat.settle(earlier, text("turn.held_below"))
        lines = [f"• {clip(self.redact(work.request), LINE_CHARS)}" for work in held]
        more = ["…"] if len(lines) > LINES_SHOWN else []
        notice = "\n".join([text("turn.held", count=len(held)), *lines[:LINES_SHOWN], *more])
        ids = [work.id for work in held]
        run = Button(text("turn.run"), RunHeld(ids=ids))
        discard = Button(text("turn.discard"), DiscardHeld(ids=ids))
        self.chat.post(Message(agent.address, notice, Priority.REPLY, key=key), [[run, discard]])

    def review(self, agents: Agents) -> None:
        """Hold what removed agents have left, and offer it once their names are back."""
        for name, waiting in self.db.all(
            "SELECT agent, SUM(state != ?) FROM inbox GROUP BY agent", Stage.HELD
        ):
            if agent := agents.get(name):
                if not self.chat.buttons.messages(_prefix(name)):
                    self.hold(agent, agent.inbox.at(Stage.HELD))
            else:
                self.chat.settle_all(_prefix(name), self.text("turn.request_expired"))
                if waiting:
                    self._hold_for_removed(name, agents.general_of(name))

    def _hold_for_removed(self, name: str, general: Address) -> None:
        inbox = Inbox(self.db, name, self.redact)
        for work in inbox.at(Stage.RUNNING):  # cut off by a stop, so Run must not repeat it
            self.chat.settle(PROGRESS_KEY + Turn(work).id, self.text("progress.cut_off"))
            if work.text:
                rest = work.again(begun=True)
                inbox.add(replace(rest, text=explain_masks(rest.text)), Stage.HELD, first=True)
                inbox.remove(work)
        for work in [work for stage in Stage for work in inbox.at(stage)]:
            if work.text:
                inbox.move([work], Stage.HELD)
            else:  # a job, or a turn that the CLI began
                inbox.remove(work)
        if count := inbox.count():
            self.chat.post(
                Message(general, self.text("turn.held_removed", agent=name, count=count))
            )

    def _run(self, press: Press, action: RunHeld) -> str:
        press.agent.requeue(_among(press.agent, action.ids))
        return self.text("turn.held_running")

    def _discard(self, press: Press, action: DiscardHeld) -> str:
        for work in _among(press.agent, action.ids):
            press.agent.inbox.remove(work)
            self.bus.publish(WorkDiscarded(press.agent, work))
        return self.text("turn.held_discarded")


def _among(agent: Agent, ids: list[int]) -> list[Work]:
    return [work for work in agent.inbox.at(Stage.HELD) if work.id in ids]


def _prefix(agent: str) -> str:
    return f"held:{agent}:"
