"""Whether a test passed. After `pytest | tail`, the exit status is that of `tail`."""

import re
from itertools import takewhile

from adapters.colour import without_colour
from adapters.events import Category, ToolFinished, ToolStarted
from adapters.tools.classify import Classifier
from adapters.tools.steps import Step, deciding_script, steps_in

SUMMARY_CHARS = 1000  # from the end of the output

_FAILED = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors? in \d)|^\W*(?:FAIL|fail [1-9]|not ok\b)",
    re.MULTILINE,
)
_PASSED = re.compile(r"\b[1-9]\d* pass(?:ed|ing)\b|^OK\b|\b0 failures", re.MULTILINE)
_PART_PASSED = re.compile(r"^(?:ok|PASS)\b", re.MULTILINE)  # one file or package
_KEEPS_THE_END = re.compile(r"(?:tail|tee|cat)\b")


def verdict(call: ToolStarted, finished: ToolFinished) -> bool | None:
    """None when neither the status nor the test runner's summary tells."""
    if call.category is not Category.TEST:
        return finished.ok
    steps = steps_in(call.detail)[::-1]
    after = list(takewhile(lambda step: not _is_test(step), steps))
    if len(after) == len(steps):
        return finished.ok
    passing_on = ("&&", "|") if "pipefail" in call.detail else ("&&",)
    is_plain = deciding_script(steps[len(after)].script) is None
    has_status = is_plain and all(step.operator in passing_on for step in after)
    if has_status and (finished.ok or not after):
        return finished.ok
    is_whole = all(_KEEPS_THE_END.match(step.script) for step in after if step.operator == "|")
    read = _from_summary(finished.output[-SUMMARY_CHARS:], is_whole=is_whole)
    return False if has_status and read is None else read


def _from_summary(output: str, *, is_whole: bool) -> bool | None:
    output = without_colour(output)
    if _FAILED.search(output):
        return False
    return True if _PASSED.search(output) or (is_whole and _PART_PASSED.search(output)) else None


def _is_test(step: Step) -> bool:
    return Classifier().command("", "", step.script).category is Category.TEST
