"""Which agents a command such as `/cancel web` or `/pause all` is about."""

import re
from collections.abc import Sequence

from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import NAMES_SHOWN
from agend.fleet.commands import Call
from agend.wording import some_of

EVERY = ("all", "全部")
_EXCLAIMING = " .!。！"  # as in `/stop!`


def means_all(call: Call) -> bool:
    """Unless an agent has that very name."""
    return call.args not in call.agents and call.args.strip(_EXCLAIMING).lower() in EVERY


def targets(call: Call, command: str) -> list[Agent]:
    """Those named, or with no name the agent here. One unknown name refuses them all."""
    agents = call.agents
    typed = call.args if call.args in agents else call.args.strip(_EXCLAIMING)
    if means_all(call):
        return list(agents.values())
    if not typed:
        if call.agent_here is None:
            raise UserError(call.text("targets.which", command=command))
        return [call.agent]
    if agent := agents.find(typed):  # a name may have spaces in it
        return [agent]
    words = re.findall(r"[^\s,，、]+", typed) or [typed]
    return list(dict.fromkeys(map(agents.typed, words)))


def scope_hint(call: Call, command: str) -> str:
    """In General, a bare command is easily taken to be for the whole fleet."""
    if not call.in_general or call.args.strip(_EXCLAIMING):
        return ""
    return call.text("targets.only_here", agent=call.agent.name, command=command)


def report(call: Call, **outcomes: Sequence[Agent]) -> str:
    """A line for each outcome that some agent had. Each is a key in targets.toml."""
    return "\n".join(
        call.text(f"targets.{key}", names=some_of([one.name for one in some], NAMES_SHOWN))
        for key, some in outcomes.items()
        if some
    )
