"""Letters that wait for the person: past their chain's budget, or beyond their sender's leave."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from agend.errors import UserError
from agend.features.cooperation.courier import COPY_CHARS, deliver, line_for
from agend.features.cooperation.delegation import Setback, stall
from agend.features.cooperation.letters import Letter
from agend.fleet.tools import needs_leave
from agend.services.hops import Trail, trail_of
from agend.fleet.agent import Agent
from agend.messaging.buttons import Action
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Press
from memory.journal import shorten

CHAINS_KEPT = 2_000
MAX_HELD_LETTERS = 500
_QUESTION = "hops:"  # begins the key of the message that asks: hops:CHAIN:LETTER


class Held(StrEnum):
    """Why, as the sender is told it."""

    OUT_OF_HOPS = "this chain of messages has used its budget"
    NEEDS_LEAVE = "you must ask before you act, and its reader need not"


def install(fleet: Fleet) -> None:
    fleet.tables.actions.update({"hops.continue": _go_on, "hops.stop": _stop})


def onward(agent: Agent) -> Trail:
    """The trail of a letter that the agent sends now."""
    trail = trail_of(agent)
    return Trail(trail.chain or _new_chain(agent.fleet), trail.hops + 1, watched=trail.watched)


def pass_on(sender: Agent, letters: Sequence[Letter]) -> Held | None:
    """Deliver copies of one letter, or hold them and ask the person."""
    fleet, trail = sender.fleet, letters[0].trail
    if any(needs_leave(sender, fleet.agents[letter.target]) for letter in letters):
        chain = _new_chain(fleet)  # of its own, so that a tap releases only what it was shown with
        apart = [replace(one, trail=replace(one.trail, chain=chain)) for one in letters]
        return _hold(sender, apart, Held.NEEDS_LEAVE)
    sql = "UPDATE chains SET letters = letters + ? WHERE id = ? RETURNING letters"
    counted = fleet.db.one(sql, len(letters), trail.chain)
    budget = fleet.config.defaults.max_hops
    # A chain that branches grows faster than it deepens, so its size has a limit too.
    is_too_big = counted is not None and counted[0] > budget * len(fleet.agents)
    if trail.hops > budget or is_too_big:
        return _hold(sender, letters, Held.OUT_OF_HOPS)
    deliver(fleet, letters)
    return None


def _new_chain(fleet: Fleet) -> int:
    chain = fleet.db.insert("INSERT INTO chains (letters) VALUES (0)")
    fleet.db.execute("DELETE FROM chains WHERE id <= ?", chain - CHAINS_KEPT)
    return chain


def _hold(sender: Agent, letters: Sequence[Letter], why: Held) -> Held:
    fleet, chain = sender.fleet, letters[0].trail.chain
    _drop_the_unanswerable(fleet)
    if fleet.db.all("SELECT COUNT(*) FROM held_letters")[0][0] >= MAX_HELD_LETTERS:
        raise UserError("Too many messages already wait for the person. End your turn.")
    sql = "INSERT INTO held_letters (chain, letter) VALUES (?, ?)"
    ids = [fleet.db.insert(sql, chain, letter.dumps()) for letter in letters]
    if not _is_asking(fleet, chain):
        _ask(sender, letters, why, f"{_QUESTION}{chain}:{ids[0]}")
    return why


def _is_asking(fleet: Fleet, chain: int) -> bool:
    return bool(fleet.chat.buttons.messages(f"{_QUESTION}{chain}:"))


def _ask(sender: Agent, letters: Sequence[Letter], why: Held, key: str) -> None:
    fleet, text, first = sender.fleet, sender.fleet.text, letters[0]
    body = fleet.redact.in_approval(first.body)
    body = body if body != first.subject else ""
    wording = f"cooperation.{why.name.lower()}"
    question = Message(
        sender.place,
        f"{text(wording, sender=sender.name)}\n{line_for(fleet, letters)}",
        Priority.APPROVAL,
        details=body if why is Held.NEEDS_LEAVE else shorten(body, COPY_CHARS),
        buzz=True,
        key=key,
    )
    data = {"chain": first.trail.chain}
    yes = Action(text(f"{wording}_yes"), "hops.continue", data)
    fleet.chat.post(question, [[yes, Action(text(f"{wording}_no"), "hops.stop", data)]])


def _go_on(press: Press) -> str:
    fleet, chain = press.fleet, _new_chain(press.fleet)
    for letter in _take(fleet, press.data["chain"]):
        renewed = replace(letter.trail, chain=chain, hops=1)
        deliver(fleet, [replace(letter, trail=renewed)], insist=True)
    return fleet.text("cooperation.continued")


def _stop(press: Press) -> str:
    _drop(press.fleet, press.data["chain"])
    return press.fleet.text("cooperation.stopped")


def _drop_the_unanswerable(fleet: Fleet) -> None:
    """Buttons expire, and what they held must not fill the table for ever."""
    for (chain,) in fleet.db.all("SELECT DISTINCT chain FROM held_letters"):
        if not _is_asking(fleet, chain):
            _drop(fleet, chain)


def _drop(fleet: Fleet, chain: int) -> None:
    for letter in _take(fleet, chain):
        stall(fleet, letter.trail, Setback.DISCARDED)


def _take(fleet: Fleet, chain: int) -> list[Letter]:
    rows = fleet.db.all("SELECT letter FROM held_letters WHERE chain = ? ORDER BY id", chain)
    fleet.db.execute("DELETE FROM held_letters WHERE chain = ?", chain)
    letters = [Letter.loads(row[0]) for row in rows]
    if any(fleet.redact(letter.body) != letter.body for letter in letters):
        fleet.db.scrub()
    return letters
