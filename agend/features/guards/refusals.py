"""What the model is told when a guard is in its way."""

from agend.refusals import ENGLISH, NOT_RUN
from agend.services.guards import views
from agend.services.guards.in_force import ActiveGuard

_NO_WAY_ROUND = (
    "Do not look for another way to do it. Go on with the rest of the work, and say what was left."
)
_HOW_TO_PASS = (
    "Run the tests without a pipe, so that their own exit status counts, and fix what fails"
)
_LEAD_CHARS = 100  # a CLI puts a few words of its own before a refusal

UNANSWERED = f"{NOT_RUN} It needs the person's approval, and got no answer."


def is_refusal(output: str) -> bool:
    return NOT_RUN in output[:_LEAD_CHARS]


def stopped(by: ActiveGuard) -> str:
    test_first = f"{_HOW_TO_PASS}. Then try again. Do not look for a way round the rule."
    advice = test_first if by.guard.unless else _NO_WAY_ROUND
    return f"{NOT_RUN} {_rule(by)} {advice}"


def denied(by: ActiveGuard | None) -> str:
    rule = _rule(by) if by else "Only they may change guards."
    return f"{NOT_RUN} The person denied it. {rule} {_NO_WAY_ROUND}"


def denied_with(words: str) -> str:
    return f"{NOT_RUN} The person denied it, and said:\n{words}"


def sent_back(by: ActiveGuard) -> str:
    return (
        f"[AgEnD] You edited files, and no test has passed since. {_rule(by)} {_HOW_TO_PASS}. "
        "If you cannot, say why. The person also gets your last message, so add only what is new."
    )


def _rule(by: ActiveGuard) -> str:
    reason = f": “{by.reason}”" if by.reason else ""
    return f"The person's own rule {views.effect(by.guard, ENGLISH)}{reason}."
