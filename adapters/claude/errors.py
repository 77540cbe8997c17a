"""Names the cause of what the CLI reports as an error."""

import re
from datetime import UTC, datetime

from adapters.events import Cause, Failure
from adapters.failures import account_cause, too_old
from adapters.registry import BACKENDS
from adapters.session import Json

INSTALL = "npm install -g @anthropic-ai/claude-code"
UPGRADE = "claude update"
OLDEST_VERSION = "2.1.290"  # the oldest seen to work; 2.1.267 did not run a sandboxed command
LOGIN = BACKENDS["claude-code"].login
REJECTING_STATUSES = (400, 413, 422)

_CAUSES = {
    "authentication_failed": Cause.NOT_LOGGED_IN,
    "billing_error": Cause.BILLING,
    "rate_limit": Cause.RATE_LIMIT,
    "server_error": Cause.UNREACHABLE,
    "overloaded": Cause.UNREACHABLE,
}
_FIXES = {Cause.NOT_LOGGED_IN: LOGIN, Cause.TOO_OLD: UPGRADE}
_USAGE_LIMIT = re.compile(r"hit your .*limit|usage limit", re.IGNORECASE)
_PASSING = re.compile(r"\bE(ACCES|AGAIN|BUSY|IO|[MN]FILE|NOMEM|NOSPC|PERM)\b|timed? ?out")
_LOST_CONVERSATION = re.compile(
    r"no conversation found|(failed|unable) to (resume|load.* session)|requires a valid session",
    re.IGNORECASE,
)


def api_failure(words: str, error: str | None, status: int | None, limit: Json) -> Failure:
    """`error` is the CLI's own label; `limit` is the subscription limit that it last reported."""
    cause = _CAUSES.get(error or "", Cause.OTHER)
    if cause is Cause.NOT_LOGGED_IN:
        return Failure(cause, words, LOGIN)
    refused_by_limit = cause is Cause.RATE_LIMIT and limit.get("status") == "rejected"
    if refused_by_limit or _USAGE_LIMIT.search(words):
        return Failure(Cause.USAGE_LIMIT, words, resets_at=moment(limit.get("resetsAt")))
    if cause is Cause.OTHER:
        is_rejected = status in REJECTING_STATUSES or error == "invalid_request"
        cause = account_cause(words) or (Cause.REJECTED_INPUT if is_rejected else cause)
    return Failure(cause, words, _FIXES.get(cause, ""))


def start_failure(words: str, *, resuming: bool) -> Failure:
    """A bad flag or a broken install must not cost the person their conversation."""
    lost = resuming and _LOST_CONVERSATION.search(words) and not _PASSING.search(words)
    return Failure(Cause.RESUME_FAILED if lost else Cause.CRASHED, words)


def outdated(version: str) -> Failure | None:
    return too_old(version, OLDEST_VERSION, UPGRADE)


def not_installed(detail: str) -> Failure:
    return Failure(Cause.NOT_INSTALLED, detail, INSTALL)


def result_words(result: Json) -> str:
    return str(result.get("result") or "; ".join(result.get("errors") or ()) or result["subtype"])


def moment(unix_time: float | None) -> datetime | None:
    return datetime.fromtimestamp(unix_time, UTC) if unix_time else None
