"""Only an admin may enable, weaken or remove a guard, so an agent that would must ask."""

from functools import cache
from pathlib import Path

from adapters.session import ToolCall
from memory.guards.guard import Guard
from memory.guards.matching import matching

_ABOUT_GUARDS = ("guard add", "guard remove")
# These can end or replace a rule, and its guard with it. In `chat`, the agent would be the person.
_ABOUT_RULES = ("memory approve", "memory forget", "memory import", "reflection approve", "chat")


def changes_guards(call: ToolCall, config_path: Path, directory: Path, *, guarded: bool) -> bool:
    """An agent without guards may still look after the fleet's rules and its file."""
    if not (guarded or "agend" in call.command):
        return False
    return bool(matching(_changes(config_path, guarded), call, directory))


@cache
def _changes(config_path: Path, guarded: bool) -> list[Guard]:
    """Not validated, as a path may be longer or odder than a glob that a person writes."""
    commands = _ABOUT_GUARDS + (_ABOUT_RULES if guarded else ())
    files = [Guard.model_construct(edit=str(config_path))] if guarded else []
    return [*(Guard.model_construct(command=f"agend {one}") for one in commands), *files]
