"""An agent's questions, with their options as buttons."""

from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from adapters.events import QuestionAsked
from adapters.redaction.redactor import MASK
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.answer import findings_ahead
from agend.fleet.bus import Bus
from agend.fleet.cards.open import Card, OpenCards
from agend.fleet.commands import Commands, Press
from agend.fleet.events import Observed
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.people import Role
from agend.sentences import plain, plain_line
from agend.wording import clip
from memory.db import Database
from memory.journal import EntryKind, Journal

LABEL_CHARS = 60
SEEN_WHOLE_CHARS = 30  # of a label, on a phone
ANSWER_CHARS = 150


class Choose(Action, kind="choose_option", role=Role.GUEST):
    option: int


class Tick(Action, kind="tick_option", role=Role.GUEST):
    option: int


class Done(Action, kind="options_done", role=Role.GUEST):
    pass


@dataclass(eq=False, repr=False)
class Questions:
    db: Database
    chat: Chat
    text: Translator
    journal: Journal
    cards: OpenCards

    def install(self, commands: Commands, bus: Bus) -> None:
        commands.on_press(Choose, self._choose)
        commands.on_press(Tick, self._tick)
        commands.on_press(Done, self._done)
        bus.subscribe(Observed, self._ask)

    def _ask(self, seen: Observed) -> None:
        if not isinstance(question := seen.event, QuestionAsked):
            return
        labels = enumerate(_labels(question, frozenset()))
        if question.multiple and question.options:
            rows = [[Button(label, Tick(option=at), Spends.NOTHING)] for at, label in labels]
            rows.append([Button(self.text("cards.done"), Done())])
            hint = "cards.tick_or_type"
        else:
            rows = [[Button(label, Choose(option=at))] for at, label in labels]
            hint = "cards.or_type" if rows else "cards.type"
        self._post_findings(seen.agent)
        words = "\n\n".join(filter(None, [f"❓ {question.question}", _described(question)]))
        message = Message(seen.agent.address, words, markdown=True, hint=self.text(hint))
        self.cards.post(Card(seen.agent, question), message, rows, f"❓ {plain(question.question)}")

    def _post_findings(self, agent: Agent) -> None:
        """It leaves the answer, unless that is a plan or goes to another agent."""
        if (running := agent.running) is None:
            return
        unseen = [
            one.text for one in findings_ahead(running.remarks) if one.text not in running.posted
        ]
        if unseen:
            findings = "\n\n".join(unseen)
            self.chat.post(Message(agent.address, findings, Priority.APPROVAL, markdown=True))
            self.db.after_commit(partial(running.posted.update, unseen))
            if not (agent.planning or running.turn.origin is Origin.AGENT):
                self.db.after_commit(running.remarks.clear)

    def _choose(self, press: Press, action: Choose) -> str:
        if (card := self.cards.get(press.message)) is None:
            return self.cards.expired
        (option,) = chosen(card, frozenset([action.option]))
        self.cards.answer(card, option)
        return self._record(card, option)

    def _tick(self, press: Press, action: Tick) -> str:
        card = self.cards.get(press.message)
        if not (card and isinstance(card.request, QuestionAsked)):
            return self.cards.expired
        ticked = card.ticked ^ {action.option}
        self.db.after_commit(partial(setattr, card, "ticked", ticked))
        self.chat.relabel(card.key, _labels(card.request, ticked))
        # The buttons may wait their turn to be redrawn, and this shows at once.
        names = clip(", ".join(chosen(card, ticked)), ANSWER_CHARS)
        return f"☑ {names}" if ticked else self.text("cards.none_ticked")

    def _done(self, press: Press, _: Done) -> str:
        if (card := self.cards.get(press.message)) is None:
            return self.cards.expired
        if not (options := chosen(card, card.ticked)):
            raise UserError(self.text("cards.tick_first"))
        self.cards.answer(card, options)
        return self._record(card, ", ".join(options))

    def _record(self, card: Card, answer: str) -> str:
        self.journal.append(card.agent.name, EntryKind.RELAYED, answer)  # the agent's own words
        return self.text("turn.answered", answer=clip(answer, ANSWER_CHARS))


def chosen(card: Card, indexes: frozenset[int]) -> tuple[str, ...]:
    """A masked option goes with its number: the agent wrote it, and knows what was masked."""
    options = card.request.options if isinstance(card.request, QuestionAsked) else ()
    return tuple(
        f"Option {index + 1}: {option}" if MASK in option else option
        for index, option in enumerate(options)
        if index in indexes
    )


def _labels(question: QuestionAsked, ticked: frozenset[int]) -> list[str]:
    labels = [clip(plain_line(option), LABEL_CHARS) for option in question.options]
    if not question.multiple:
        return labels
    return [f"{'☑' if index in ticked else '☐'} {label}" for index, label in enumerate(labels)]


def _described(question: QuestionAsked) -> str:
    """Every option, if a button cannot say all there is about one of them."""
    pairs = list(zip_longest(question.options, question.descriptions, fillvalue=""))
    if all(said in ("", option) and len(option) <= SEEN_WHOLE_CHARS for option, said in pairs):
        return ""
    lines = (option if said in ("", option) else f"{option} — {said}" for option, said in pairs)
    return "\n".join(f"• {line}" for line in lines)
