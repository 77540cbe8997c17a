"""Whether a test passed. After `pytest | tail`, the exit status is that of `tail`."""

import re
from itertools import takewhile

from adapters.events import Category, ToolFinished, ToolStarted
from adapters.tools.classify import Classifier
from adapters.tools.steps import Step, deciding_script, steps_in

SUMMARY_CHARS = 1000  # from the end of the output

_FAILED = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|^\W*(?:FAIL(?:ED)?\b|fail [1-9])",
    re.MULTILINE,
)
_PASSED = re.compile(
    r"\b[1-9]\d* (?:passed|passing)\b|^(?:OK|ok|PASS)\b|\b0 failures", re.MULTILINE
)


def verdict(call: ToolStarted, finished: ToolFinished) -> bool | None:
    """None when neither the status nor the test runner's summary tells."""
    if call.category is not Category.TEST or _has_own_status(call.detail):
        return finished.ok
    summary = finished.output[-SUMMARY_CHARS:]
    if _FAILED.search(summary):
        return False
    return True if _PASSED.search(summary) else None


def _has_own_status(command: str) -> bool:
    steps = steps_in(command)[::-1]
    after = list(takewhile(lambda step: not _is_test(step), steps))
    if len(after) == len(steps):
        return True
    passing_on = ("&&", "|") if "pipefail" in command else ("&&",)
    is_plain = deciding_script(steps[len(after)].script) is None
    return is_plain and all(step.operator in passing_on for step in after)


def _is_test(step: Step) -> bool:
    return Classifier().command("", "", step.script).category is Category.TEST
