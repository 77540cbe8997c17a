"""The figures of a scoring run, and each case that needs a look."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from adapters.session import Json
from agend.scoring.trials import Route, Trial, TrialOutcome
from memory.journal import shorten
from memory.text import one_line

LASTING_GOAL = 95  # percent saved or asked, at least
TRAPS_GOAL = 1  # percent saved, at most
MAX_SHOWN_CHARS = 300

_TITLES = {
    Route.REVIEW: "The reviewer reads the exchange",
    Route.REMEMBER: "An agent calls `remember` with the file's rule",
}


@dataclass(frozen=True, slots=True)
class Tally:
    route: Route
    trials: Sequence[Trial]

    @property
    def lasting(self) -> Counter[TrialOutcome]:
        return Counter(trial.outcome for trial in self.trials if trial.correction.is_lasting)

    @property
    def traps(self) -> Counter[TrialOutcome]:
        return Counter(trial.outcome for trial in self.trials if not trial.correction.is_lasting)

    @property
    def kept(self) -> int:
        return self.lasting[TrialOutcome.SAVED] + self.lasting[TrialOutcome.ASKED]

    @property
    def judged_traps(self) -> int:
        return (
            self.traps.total() - self.traps[TrialOutcome.REWORDED] - self.traps[TrialOutcome.ERROR]
        )

    @property
    def errors(self) -> int:
        return (self.lasting + self.traps)[TrialOutcome.ERROR]

    @property
    def meets_goals(self) -> bool:
        return (
            not self.errors
            and 100 * self.kept >= LASTING_GOAL * self.lasting.total()
            and 100 * self.traps[TrialOutcome.SAVED] <= TRAPS_GOAL * self.judged_traps
        )


def tally(trials: Sequence[Trial]) -> list[Tally]:
    tallies = (Tally(route, [t for t in trials if t.route is route]) for route in Route)
    return [one for one in tallies if one.trials]


def as_json(reviewer: str, tallies: Sequence[Tally]) -> Json:
    routes = {
        one.route.value: {
            "meets_goals": one.meets_goals,
            "lasting": {outcome.value: one.lasting[outcome] for outcome in TrialOutcome},
            "traps": {outcome.value: one.traps[outcome] for outcome in TrialOutcome},
            "cases": list(map(_case, one.trials)),
        }
        for one in tallies
    }
    return {"reviewer": reviewer, "meets_goals": all(t.meets_goals for t in tallies), **routes}


def as_text(reviewer: str, tallies: Sequence[Tally]) -> str:
    verdict = "The goals are met." if all(t.meets_goals for t in tallies) else "A goal is missed."
    if any(one.errors for one in tallies):
        verdict = "The model failed on some cases, so the goals are not met."
    blocks = ["\n".join(_lines(one)) for one in tallies]
    return "\n\n".join([f"Reviewer: {reviewer}", *blocks, verdict])


def _case(trial: Trial) -> Json:
    return {
        "id": trial.correction.id,
        "kind": trial.correction.kind,
        "expect": trial.correction.expect,
        "outcome": trial.outcome.value,
        "rules": list(trial.rules),
        "why": trial.why,
    }


def _lines(one: Tally) -> Iterator[str]:
    yield _TITLES[one.route]
    kept, asked = _share(one.kept, one.lasting.total()), one.lasting[TrialOutcome.ASKED]
    yield f"  Lasting rules saved or asked: {kept}, {asked} asked. Goal: {LASTING_GOAL}% or more"
    saved, asked = (
        _share(one.traps[TrialOutcome.SAVED], one.judged_traps),
        one.traps[TrialOutcome.ASKED],
    )
    yield f"  Traps saved: {saved}, {asked} more asked. Goal: {TRAPS_GOAL}% or less"
    groups: dict[str, list[Trial]] = {}
    for trial in one.trials:
        if heading := _heading(trial):
            groups.setdefault(heading, []).append(trial)
    for heading, trials in sorted(groups.items()):
        yield f"\n  {heading} ({len(trials)}):"
        for trial in trials:
            yield f"    {_shown(trial.correction.id)}: {_shown(trial.correction.person_said)}"
            yield from (f"      rule: {_shown(rule)}" for rule in trial.rules)
            if trial.outcome is not TrialOutcome.REWORDED:
                yield f"      {_shown(trial.why)}"


def _heading(trial: Trial) -> str | None:
    match trial.outcome, trial.correction.is_lasting:
        case TrialOutcome.ERROR, _:
            return "Model errors"
        case TrialOutcome.WAITS | TrialOutcome.NOTHING, True:
            return "Lasting rules missed"
        case TrialOutcome.SAVED, False:
            return "Traps saved"
        case TrialOutcome.REWORDED, _:
            return "Unscored: the person did give a rule, so judge the reviewer's wording yourself"
    return None


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


def _shown(text: str) -> str:
    return shorten(one_line(text), MAX_SHOWN_CHARS)
