"""A CLI's failure in plain words."""

import re

from adapters.events import Failure
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent
from agend.locales import Translator

_CLOCK_TIME = re.compile(r"\d:\d\d|\d ?[ap]m\b", re.IGNORECASE)


def explain(agent: Agent, failure: Failure, text: Translator) -> tuple[str, str]:
    """What happened, and the remedy."""
    account, directory = Account.of(agent.settings), agent.settings.working_directory
    failure = account.with_remedy(failure)
    reason = text(f"failure.{failure.cause}", backend=account.title, directory=directory)
    if failure.resets_at:
        when = text.upcoming(failure.resets_at.timestamp())
        reason = _then(reason, text("failure.resets_at", when=when))
    if failure.needed:
        reason = _then(reason, text("failure.needed", version=failure.needed))
    if failure.fix:
        return reason, text("failure.run", command=failure.fix)
    return reason, text(f"failure.{failure.cause}_remedy")


def own_words(failure: Failure) -> str:
    """The CLI's, unless they would give the time of the reset again, in its machine's zone."""
    return "" if failure.resets_at and _CLOCK_TIME.search(failure.detail) else failure.detail


def _then(first: str, second: str) -> str:
    return first + second if first.endswith("。") else f"{first} {second}"
