"""A CLI's failure in plain words."""

from adapters.events import Failure
from adapters.registry import BACKENDS
from agend.fleet.agent import Agent
from agend.locales import Translator


def explain(agent: Agent, failure: Failure, text: Translator) -> tuple[str, str]:
    """What happened, and the remedy."""
    settings = agent.settings
    backend, directory = BACKENDS[settings.backend].title, settings.working_directory
    reason = text(f"failure.{failure.cause}", backend=backend, directory=directory)
    if failure.resets_at:
        when = failure.resets_at.astimezone().strftime("%Y-%m-%d %H:%M %Z")
        reason += " " + text("failure.resets_at", when=when)
    if failure.needed:
        reason += " " + text("failure.needed", version=failure.needed)
    if failure.fix:
        return reason, text("failure.run", command=failure.fix)
    return reason, text(f"failure.{failure.cause}_remedy")
