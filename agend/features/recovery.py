"""Going on after a turn that was cut off or failed. Nothing is rerun until the person says so."""

from dataclasses import replace
from functools import partial

from adapters.events import Cause
from agend.fleet.agent import Agent
from agend.fleet.bus import FleetStarted, TurnFinished, TurnInterrupted
from agend.fleet.buttons import Action, Spends
from agend.fleet.channel import GENERAL, Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Origin, Work
from agend.fleet.tables import Press
from agend.fleet.turn import Turn
from agend.wording import clip

REQUEST_CHARS = 80
AGENTS_IN_ONE_MESSAGE = 50  # a keyboard holds at most 100 buttons
CONTINUE_PROMPT = (
    "[AgEnD] Your last turn was cut off. Check what was already done, repeat nothing that has "
    "taken effect, and finish the work. The request was:\n\n"
)


def continuation(work: Work, *, begun: bool) -> Work:
    """The same request again. It has had its user turn, so it counts for none."""
    is_command = work.text.startswith("/")
    needs_prompt = begun and not is_command and not work.text.startswith(CONTINUE_PROMPT)
    return replace(
        work,
        origin=Origin.PERSON if work.origin is Origin.BACKEND else work.origin,
        text=CONTINUE_PROMPT + work.text if needs_prompt or not work.text else work.text,
        words="",
        id=0,
    )


def continue_action(agent: Agent, turn: Turn, label: str) -> Action:
    work = agent.fleet.originals.put_aside(continuation(turn.work, begun=turn.heard))
    return Action(label, "continue", {"agent": agent.name, "work": work.to_json()}, anyone=True)


def continue_button(press: Press) -> str:
    work = replace(Work.from_json(press.data["work"]), channel=press.channel)
    press.fleet.agent_named(press.data["agent"]).resubmit(work)
    return press.fleet.text("turn.continuing")


def start_anew_action(agent: Agent, turn: Turn) -> Action:
    retry = continue_action(agent, turn, agent.fleet.text("failure.new"))
    return replace(retry, name="start_anew")


def start_anew_button(press: Press) -> str:
    """`/new`, and then the same request."""
    agent = press.fleet.agent_named(press.data["agent"])
    agent.submit(Work(Origin.UPKEEP, job="new", channel=press.channel), first=True)
    return continue_button(press)


def report_interruptions(fleet: Fleet, started: FleetStarted) -> None:
    text = fleet.text
    found = [one for one in started.interrupted if not one.turn.quiet]
    found = [one for one in found if one.turn.origin is not Origin.UPKEEP]
    if len(found) == 1:
        agent, turn = found[0].agent, found[0].turn
        notice = "\n".join(filter(None, [text("turn.interrupted"), _request(turn)]))
        message = Message(agent.place, notice, Priority.ANSWER, buzz=True)
        fleet.chat.post(message, [[continue_action(agent, turn, text("turn.continue"))]])
        return
    for start in range(0, len(found), AGENTS_IN_ONE_MESSAGE):
        _report_several(fleet, found[start : start + AGENTS_IN_ONE_MESSAGE])


def leave_poisoned_conversation(finished: TurnFinished) -> None:
    """Input that the provider refuses can stay in the history and fail every later turn.

    Where the CLI cannot drop it, an image or a tool's output is taken to have done so, and so is
    any other refusal that comes twice in a row.
    """
    agent, failure = finished.agent, finished.ended.failure
    refused = failure is not None and failure.cause is Cause.REJECTED_INPUT and not failure.dropped
    again = agent.store.get("input_refused", False)
    poisoned = refused and (again or bool(finished.turn.work.images) or finished.turn.heard)
    if poisoned:
        agent.submit(Work(Origin.UPKEEP, job="leave_conversation"), first=True)
    if refused or again:
        agent.store.set("input_refused", (refused and not poisoned) or None)


async def leave_conversation(agent: Agent, _: Work) -> None:
    await agent.new_conversation("rejected_input")
    agent.fleet.chat.post(Message(agent.place, agent.fleet.text("turn.left_conversation")))


def _report_several(fleet: Fleet, found: list[TurnInterrupted]) -> None:
    text = fleet.text
    lines = [f"• {one.agent.name} {_request(one.turn)}".strip() for one in found]
    buttons = [
        continue_action(one.agent, one.turn, f"{text('turn.continue')} {one.agent.name}")
        for one in found
    ]
    notice = "\n".join([text("turn.several_interrupted", count=len(found)), *lines])
    rows = [[replace(button, spends=Spends.BUTTON)] for button in buttons]
    fleet.chat.post(Message(GENERAL, notice, Priority.ANSWER, buzz=True), rows)


def _request(turn: Turn) -> str:
    request = turn.work.words or turn.work.text.removeprefix(CONTINUE_PROMPT)
    return f"“{clip(request, REQUEST_CHARS)}”" if request else ""


def install(fleet: Fleet) -> None:
    fleet.tables.actions["continue"] = continue_button
    fleet.tables.actions["start_anew"] = start_anew_button
    fleet.tables.jobs["leave_conversation"] = leave_conversation
    fleet.bus.subscribe(FleetStarted, partial(report_interruptions, fleet))
    fleet.bus.subscribe(TurnFinished, leave_poisoned_conversation)
