"""One whole run: the storm, the calm, the checks and the figures."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import partial

from benchmarks.faults import checks
from benchmarks.faults.disk import small_disk
from benchmarks.faults.model import ANSWER
from benchmarks.faults.person import own_words
from benchmarks.faults.storm import Storm

REPORTS = {
    "reports of interrupted turns": "A restart interrupted",
    "reports of a crashed CLI": " crashed.",
    "lists of held messages": "Held, not run",
    "turns cancelled at a hang alert": "⏹ Cancelled. ",
    "steers delivered": "Steer delivered",
}


@dataclass(frozen=True, slots=True)
class Result:
    problems: list[str]
    figures: dict[str, object]


def run(fleet, *, kills, seed, mount=True, on_kill=lambda storm: None):
    began = time.monotonic()
    with small_disk(fleet, mount=mount) as disk:
        storm = Storm(fleet, disk, seed)
        try:
            for _ in range(kills):
                storm.live_and_die()
                on_kill(storm)
            storm.calm(partial(checks.at_rest, storm))
            problems = storm.problems + [p for check in checks.CHECKS for p in check(storm)]
            figures = _figures(storm)
        finally:
            fleet.close()
    return Result(problems, figures | {"seconds": round(time.monotonic() - began)})


def _figures(storm):
    texts = [own_words(message.text) for message in storm.fleet.telegram.sent()]
    answers = Counter(text for text in texts if ANSWER.match(text))
    return {
        "disk": storm.disk.name,
        **dict(sorted(storm.faults.items())),
        "messages": len(storm.person.said),
        "steers among them": sum(said.kind == "STEER" for said in storm.person.said),
        "taps": storm.person.taps,
        "answers": len(answers),
        "answers repeated": answers.total() - len(answers),
        **{name: sum(words in text for text in texts) for name, words in REPORTS.items()},
        "commands run": checks.runs(storm).total(),
        "of those, unrecorded by Codex": len(checks.unrecorded(storm)),
        "reviews applied": len(checks.rules(storm)),
        "tracebacks": storm.fleet.output.count("Traceback (most"),
    }
