"""`/reflection`."""

from collections.abc import Callable
from functools import partial

from agend.errors import UserError
from agend.features.memory.commands import decide_typed, first_word, page_number
from agend.features.memory.listing import Listing
from agend.features.memory.shared import explained
from agend.features.reflection.desk import Desk
from agend.messaging.buttons import Action
from agend.fleet.channel import GENERAL
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Call, Command, Context, Press
from memory.proposals import WAITING


def install(fleet: Fleet) -> None:
    fleet.tables.commands["reflection"] = Command(_reflection, "reflection.command")
    fleet.tables.actions["reflection.details"] = _press_details
    fleet.tables.actions["reflection.decide"] = _press_decide
    PENDING.install(fleet)


def _reflection(call: Call) -> None:
    word, rest = first_word(call.args)
    if (subcommand := SUBCOMMANDS.get(word.lower())) is None:
        raise UserError(call.fleet.text("reflection.usage"))
    with explained(call.fleet.text):
        subcommand(call, rest)


def _show(context: Context, typed_id: str) -> None:
    desk = _desk(context)
    proposal = desk.find(typed_id)
    buttons = [
        Action(desk.text(label), "reflection.decide", {"id": proposal.id, "approve": approve})
        for label, approve in (("memory.approve", True), ("memory.reject", False))
    ]
    context.reply(desk.details(proposal), [buttons] if proposal.state in WAITING else [])


def _run(call: Call, name: str) -> None:
    fleet = call.fleet
    desk = Desk(fleet, fleet.text, fleet.agent_named(name)) if name else _desk(call)
    desk.request_review()
    call.reply(fleet.text("reflection.running"))


def _press_details(press: Press) -> str:
    with explained(press.fleet.text):
        _show(press, press.data["id"])
    return ""


def _press_decide(press: Press) -> str:
    with explained(press.fleet.text):
        return _desk(press).decide(press.data["id"], press.data["approve"])


def _desk(context: Context) -> Desk:
    agent = None if context.place == GENERAL else context.agent
    return Desk(context.fleet, context.fleet.text, agent)


PENDING = Listing(
    "reflection.pending",
    lambda context: _desk(context).items(),
    lambda context: _desk(context).decide,
    details_action="reflection.details",
)
SUBCOMMANDS: dict[str, Callable[[Call, str], None]] = {
    "": lambda call, args: call.reply(_desk(call).overview()),
    "pending": lambda call, args: PENDING.show(call, page_number(args)),
    "show": _show,
    "approve": partial(decide_typed, PENDING, True),
    "reject": partial(decide_typed, PENDING, False),
    "run": _run,
}
