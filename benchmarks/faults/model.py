"""The scripted model. Every reply has a serial number, so that work done twice shows as two."""

import itertools
import random
import re
import time
from dataclasses import replace

from adapters.scripted.script import Shell, Structured
from agend.fleet.work import CONTINUE_PROMPT

MARKER = re.compile(r"(JOB|TOOL|STEER|RAN)-(\d+)")
ANSWER = re.compile(r"(Done|Finished) (\d+)((?: \d+)*) \(reply (\d+)\)")
FINDING = re.compile(r"Review (\d+) saw ([\d ]+)")
BRIEFING = re.compile(r"<(work_summary|last_messages)>.*?</\1>", re.S)  # repeats old markers
RUNS = "runs.txt"  # in the agent's folder: one line for each time that a command ran
SUMMARY = "## Current task\nThe numbered jobs."
PAGE = "Jobs"
LONGEST_THOUGHT_SECONDS = 0.2


class Model:
    def __init__(self, seed, is_review):
        self.commands = set()  # the messages for which a command was asked
        self._seed = seed
        self._is_review = is_review
        self._serial = itertools.count(1)

    def __call__(self, request):
        serial = next(self._serial)
        dice = random.Random(f"{self._seed}/{serial}")
        time.sleep(dice.uniform(0, LONGEST_THOUGHT_SECONDS))
        if self._is_review(request):
            is_summary = "## Conversation" not in request.new_text
            return SUMMARY if is_summary else _review(request, serial)
        request = replace(
            request,
            text=BRIEFING.sub("", request.text),
            new_text=BRIEFING.sub("", request.new_text),
        )
        # Only the last marker counts: a prompt that was cut off may still be in the history.
        *_, last = MARKER.finditer(request.text)
        kind, number = last[1], int(last[2])
        if request.text[: last.start()].endswith(f"{CONTINUE_PROMPT}Please "):
            return f"Finished {number} (reply {serial})"
        # A CLI that outlives a kill refuses every call, since it cannot ask the guards. Try once.
        if kind == "TOOL" and last[0] in request.new_text:
            self.commands.add(number)
            pause = dice.choice((0, 0.1, 0.5))
            return Shell(f"echo RAN-{number} >> {RUNS}; sleep {pause}; echo RAN-{number}")
        joined = _joined(request) - {str(number)} if kind == "STEER" else ()
        return f"Done {' '.join([str(number), *joined])} (reply {serial})"


def _joined(request):
    """The messages of the turn that a steer has entered. It can cut a command's output short."""
    numbers = {number for _, number in MARKER.findall(request.new_text)}
    commands = [number for kind, number in MARKER.findall(request.text) if kind == "TOOL"]
    return numbers | set(commands[-1:] if request.tool_results else ())


def _review(request, serial):
    """One rule and one wiki entry, each naming the person's messages in the window."""
    said = re.findall(r"Please (?:JOB|TOOL|STEER)-(\d+)", _persons_words(request))
    finding = f"Review {serial} saw {' '.join(said)}"
    rule = {"scope": "agent", "text": finding, "quote": "", "replaces": None}
    page = {"title": PAGE, "body": finding, "quote": ""}
    return Structured({"verdict": "propose", "memories": [rule], "skills": [], "wiki": [page]})


def _persons_words(request):
    """A request that is run again comes back as a relayed prompt, which is no user turn."""
    lines = request.new_text.split("## Conversation")[1].splitlines()
    return "\n".join(line for line in lines if '"person"' in line)
