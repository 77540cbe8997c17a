"""Turns Codex's errors into failures that a person can act on."""

import json
import re
from datetime import datetime, timedelta, tzinfo

from adapters.events import Cause, Failure
from adapters.failures import account_cause, too_old
from adapters.registry import BACKENDS
from adapters.session import Json

INSTALL = "npm install -g @openai/codex"
LOGIN = BACKENDS["codex"].login
OLDEST_VERSION = "0.162.0"  # before it, the sandbox fails every command once two files are hidden

# In order: the first that matches the message wins. Codex files all of these under other codes.
BY_MESSAGE = (
    (r"quota exceeded|insufficient_quota|out of credits|billing details", Cause.BILLING),
    (r"missing environment variable|refresh token|sign in again", Cause.NOT_LOGGED_IN),
    (r"model_not_found|\bmodel (is not supported|\S+ does not exist)", Cause.OTHER),
    (r"reasoning[._ ]effort", Cause.OTHER),  # a wrong setting, which no new conversation cures
    (r"invalid image|exceeds the maximum length", Cause.REJECTED_INPUT),
)
BY_STATUS = {
    400: Cause.REJECTED_INPUT,
    401: Cause.NOT_LOGGED_IN,
    402: Cause.BILLING,
    413: Cause.REJECTED_INPUT,
    422: Cause.REJECTED_INPUT,
    429: Cause.RATE_LIMIT,
}
BY_CODE = {
    "usagelimitexceeded": Cause.USAGE_LIMIT,
    "ratelimitexceeded": Cause.RATE_LIMIT,
    "unauthorized": Cause.NOT_LOGGED_IN,
    "badrequest": Cause.REJECTED_INPUT,
    "contextwindowexceeded": Cause.REJECTED_INPUT,
    "flexunavailable": Cause.UNREACHABLE,
    "serveroverloaded": Cause.UNREACHABLE,
    "internalservererror": Cause.UNREACHABLE,
    "httpconnectionfailed": Cause.UNREACHABLE,
    "responsestreamconnectionfailed": Cause.UNREACHABLE,
    "responsestreamdisconnected": Cause.UNREACHABLE,
    "responsetoomanyfailedattempts": Cause.UNREACHABLE,
}
# Any other refusal to resume, such as an MCP server's failure, leaves the conversation good.
LOST_THREAD = re.compile(
    r"invalid thread id|thread not loaded|no rollout found"
    r"|failed to read session metadata(?!.*(os error|locked|timed out))",
    re.DOTALL,
)
RESET = re.compile(r"try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", re.IGNORECASE)


def turn_failure(error: Json, zone: tzinfo | None = None) -> Failure:
    """`error` is from the stream or a rollout; `zone` is Codex's time zone, if not this one's."""
    message = str(error.get("message") or "")
    code, status = _code_and_status(error)
    words = _provider_words(message)
    if words is not None and code == "other":  # of a 400, Codex passes on only the body
        status = 400
    cause = _cause(message, code, status)
    if cause in (Cause.REJECTED_INPUT, Cause.OTHER) and not is_context_full(error):
        cause = account_cause(message) or cause
    fixes = {Cause.TOO_OLD: INSTALL, Cause.NOT_LOGGED_IN: "" if "environment" in message else LOGIN}
    detail = "\n".join(filter(None, [words or message, error.get("additionalDetails")]))
    return Failure(
        cause,
        detail,
        fix=fixes.get(cause, ""),
        resets_at=reset_time(message, datetime.now().astimezone(zone), zone),
    )


def outdated(version: str) -> Failure | None:
    return too_old(version, OLDEST_VERSION, INSTALL)


def is_lost_thread(refusal: str) -> bool:
    return bool(LOST_THREAD.search(refusal))


def is_context_full(error: Json) -> bool:
    return _code_and_status(error)[0] == "contextwindowexceeded"


def reset_time(message: str, now: datetime, zone: tzinfo | None = None) -> datetime | None:
    """Codex gives this only in words: in its local time, and with no date when that is today."""
    if not (found := RESET.search(message)):
        return None
    day, year, clock = found.groups()
    date = f"{day} {year}" if day else f"{now:%b %d %Y}"
    try:
        moment = datetime.strptime(f"{date} {clock}", "%b %d %Y %I:%M %p")
    except ValueError:
        return None
    # The seconds are cut off, so this is the first minute at which the limit is surely over.
    return (moment.replace(tzinfo=zone) + timedelta(minutes=1)).astimezone(zone)


def _cause(message: str, code: str, status: int | None) -> Cause:
    for pattern, cause in BY_MESSAGE:
        if re.search(pattern, message, re.IGNORECASE):
            return cause
    if status and status < 500:
        return BY_STATUS.get(status, Cause.OTHER)
    if message.startswith("stream disconnected"):
        return Cause.UNREACHABLE
    return BY_CODE.get(code, Cause.OTHER)


def _code_and_status(error: Json) -> tuple[str, int | None]:
    info = error.get("codexErrorInfo") or error.get("codex_error_info") or "other"
    status = None
    if isinstance(info, dict):
        info, fields = next(iter(info.items()))
        if isinstance(fields, dict):
            status = fields.get("httpStatusCode") or fields.get("http_status_code")
    return str(info).replace("_", "").lower(), status


def _provider_words(message: str) -> str | None:
    try:
        body = json.loads(message)
        return str(body.get("detail") or body["error"]["message"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
