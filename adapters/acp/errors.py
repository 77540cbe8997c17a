"""Finds the cause in an agent's words, since ACP has an error code only for a missing login."""

import re

from adapters.events import Cause, Failure
from adapters.failures import account_cause
from adapters.transport.peer import METHOD_NOT_FOUND, Refused

AUTH_REQUIRED = -32000
RESOURCE_NOT_FOUND = -32002

_HTTP = r"(http|status|code|error)\W{1,3}"  # a bare number may be a line or a process id
# In order: a used-up plan and an empty account are both sent as HTTP 429 too.
_SIGNS = {
    Cause.BILLING: rf"{_HTTP}402\b|billing|payment|credit balance"
    r"|insufficient[ _](quota|balance|funds)",
    Cause.USAGE_LIMIT: r"(usage|monthly|daily|weekly|overage)[ _]?(request[ _]?)?limit|quota",
    Cause.RATE_LIMIT: rf"{_HTTP}429\b|rate[ _-]?limit|too many requests|throttl",
    Cause.NOT_LOGGED_IN: rf"{_HTTP}40[13]\b|not logged in|(please|must) log ?in|unauthori[sz]ed"
    r"|authenticat|api[ _-]?key|bearer token|expired ?token|token.{0,20}expired",
    Cause.REJECTED_INPUT: rf"{_HTTP}(400|413|422)\b|too (large|long)|improperly formed|bad request"
    r"|invalid[ _](request|image)|image.{0,40}(exceed|invalid|corrupt)|process image"
    r"|validation ?(error|exception)|context ?(window ?)?overflow",
    Cause.UNREACHABLE: rf"{_HTTP}5\d\d\b|overloaded|unavailable|(unable to|cannot) connect"
    r"|connection (refused|reset)|dispatch failure|timed out|high (load|traffic)|server error",
}
# Any other refusal to load, such as another process's lock, leaves the conversation good.
_LOST_SESSION = re.compile(
    r"session( id)?\W+([\w-]*[\d_][\w-]*\W+)?(was )?(not found|does not exist)"
    r"|(no such|unknown|invalid) session|no (previous )?sessions? found"
    r"|corrupt|at line \d+ column \d+",
    re.I,
)


def cause_in(words: str) -> Cause | None:
    found = next((cause for cause, sign in _SIGNS.items() if re.search(sign, words, re.I)), None)
    return account_cause(words) or found if found in (None, Cause.REJECTED_INPUT) else found


def is_lost_session(error: Refused) -> bool:
    """Whether a refusal to load a session will never pass."""
    is_final = error.code in (METHOD_NOT_FOUND, RESOURCE_NOT_FOUND)
    return is_final or bool(_LOST_SESSION.search(str(error)))


def diagnose(error: Refused, login: str) -> Failure:
    cause = cause_in(str(error))
    if cause is None:
        cause = Cause.NOT_LOGGED_IN if error.code == AUTH_REQUIRED else Cause.OTHER
    return Failure(cause, str(error), login if cause is Cause.NOT_LOGGED_IN else "")
