"""Failures that read the same on every backend."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from adapters.events import Cause, Failure
from adapters.session import BackendError

_THEIRS = r"\b(your|this) (\w+ )?"
# In order: the first that matches wins.
_NOT_THE_INPUT = {
    Cause.BILLING: r"extra usage|credit balance|billing|payment|out of credits|quota exceeded"
    r"|insufficient[ _](quota|balance|funds|credit)|budget has been exceeded",
    Cause.USAGE_LIMIT: r"(usage|spend(ing)?) (limit|cap)|hit your .*limit",
    Cause.NOT_LOGGED_IN: r"(invalid|incorrect|expired|revoked) (api[ _-]?key|(oauth |access )token)"
    r"|(api[ _-]?key|(oauth|access) token).{0,20}(not valid|invalid|expired|revoked)",
    Cause.TOO_OLD: r"requires a newer version|version \S+ or (newer|later) is required",
    Cause.ACCOUNT: rf"{_THEIRS}(account|organi[sz]ation|subscription|plan|credential)\b"
    r"|(account|organi[sz]ation|workspace).{0,30}(disabled|deactivated|suspended)"
    r"|(disabled|deactivated|suspended) (account|organi[sz]ation|workspace)"
    r"|not available (with|on|for) .{0,30}(plan|subscription)"
    r"|(does|do) not have access to|identity verification"
    r"|(consumer|commercial) terms|terms of (service|use)"
    r"|unsupported.countr|(region|territory|location) (is )?not supported",
}


def account_cause(words: str) -> Cause | None:
    """Providers give a bad account the status of a bad request, so only their words can tell."""
    signs = _NOT_THE_INPUT.items()
    return next((cause for cause, sign in signs if re.search(sign, words, re.I)), None)


def version_in(words: str) -> str:
    found = re.search(r"\d+\.\d+\S*", words)
    return found[0] if found else ""


def too_old(version: str, needed: str, upgrade: str) -> Failure | None:
    """An unknown version passes, and so does 0.0.0, which is a build from source."""
    if any(_numbers(version)) and _numbers(version) < _numbers(needed):
        return Failure(Cause.TOO_OLD, f"version {version} is installed", upgrade, needed=needed)
    return None


def timed_out(seconds: float) -> Failure:
    return Failure(Cause.TIMED_OUT, f"no answer in {seconds:g} s")


@contextmanager
def file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BackendError(Failure(Cause.OTHER, str(error))) from error


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
