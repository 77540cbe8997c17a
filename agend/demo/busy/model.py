"""The scripted model of the busy fleet. It is told when a turn begins, and plays its steps."""

import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from adapters.scripted.script import Refusal, Reply, Request, Structured
from agend.demo.busy.scenes import Part, Step
from agend.demo.story import APPROVING_CHECK
from agend.fleet.events import TurnBegan
from agend.fleet.work import IS_RETRY, Origin, Work
from agend.services.hops import hops_of
from agend.wording import clip
from memory.text import one_line

QUOTED_CHARS = 200

_DIRECTORY = re.compile(r"[Ww]orking directory: (.+)")
_STEER = re.compile(r"new message while you were working:\n(.+)")
_RULE = re.compile(
    r"(never|always|don['’]t|do not|from now on)\b|不要|不准|一律|以後", re.IGNORECASE
)
_SKILL_UPDATE = re.compile(r"The draft is (.+?)\n.*<change>\n(.*)\n</change>", re.DOTALL)
_SUMMARY = "The work so far was scripted for the demo."
_PLANNING = (
    Step(say="I will only look for now.", run="ls"),
    Step(say="## Plan\n\n1. Write the request down in `notes/`.\n2. Run the tests."),
)


@dataclass(slots=True)
class Playing:
    steps: deque[Step]
    slowly: bool = True
    if_refused: str = ""  # of the step before
    steers: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class BusyModel:
    parts: dict[str, Part]
    _playing: dict[str, Playing] = field(default_factory=dict)  # by working directory

    def begin(self, began: TurnBegan) -> None:
        directory, work = began.agent.settings.working_directory, began.turn.work
        part = self.parts.get(began.agent.name) or Part(files={})  # one that the visitor spawned
        scene = next((one for one in (*part.opening, *part.rounds) if one.ask == work.words), None)
        steps = scene.steps if scene else _improvised(work, part, directory)
        self._playing[str(directory)] = Playing(deque(steps), slowly=scene not in part.opening)

    def __call__(self, request: Request) -> Structured | Reply | Refusal | str:
        if "You are AgEnD's reviewer" in request.text:
            return Structured({"verdict": "no_action"})
        if "You check one rule" in request.text:
            return APPROVING_CHECK
        found = _DIRECTORY.search(request.text)
        if not (request.tools and found and (playing := self._playing.get(found[1]))):
            return _SUMMARY
        if "Plan mode is on" in request.new_text and playing.steps:
            playing.steps = deque(_PLANNING)
        return _next_reply(playing, request, Path(found[1]))


def _next_reply(playing: Playing, request: Request, directory: Path) -> Reply | Refusal:
    if playing.if_refused and request.tool_failed:
        playing.steps = deque([Step(say=playing.if_refused)])
    if playing.steps and playing.steps[0].overloaded:
        return Refusal(529, "Overloaded")
    step = playing.steps.popleft() if playing.steps else Step(say="Nothing is left to do.")
    playing.steers += _STEER.findall(request.new_text)
    if playing.steers and not playing.steps:
        heard = ", ".join(map(_quoted, playing.steers))
        step = Step(say=f"{step.say}\n\nYour steer reached me during the turn: {heard}")
        playing.steers.clear()
    playing.if_refused = step.if_refused
    return step.reply(directory, slowly=playing.slowly)


def _improvised(work: Work, part: Part, directory: Path) -> tuple[Step, ...]:
    """For a turn that is not in the script. No word of it ever becomes part of a command."""
    if work.origin is Origin.UPKEEP:
        return (Step(say=_SUMMARY),)
    if work.origin is Origin.AGENT:
        is_asked = hops_of(work).delegation is not None and not hops_of(work).returning
        return (
            Step(say=part.answers if is_asked else "Noted, and it changes nothing in my plan."),
        )
    if work.origin is Origin.SKILL_UPDATE and (update := _SKILL_UPDATE.search(work.text)):
        draft, change = update.groups()
        repaired = f"{Path(draft).read_text(encoding='utf-8')}- {change}\n"
        return Step(read=draft), Step(write=draft, new=repaired), Step(say="I added that step.")
    if _RULE.match(work.words):
        rule = {"text": one_line(work.words), "quote": work.words, "scope": "user"}
        return Step(call="remember", arguments=rule), Step(say="Understood.")
    note = f"notes/{len(list(directory.glob('notes/*'))) + 1}.md"
    opening = "Carrying on." if work.tag(IS_RETRY) else "I will look around first."
    request = "the plan" if work.request.startswith("[AgEnD]") else _quoted(work.request)
    return (
        Step(say=opening, run="ls"),
        Step(say="Writing the request down.", write=note, new=f"# To do\n\n{work.request}\n"),
        Step(say="Running the tests. You can steer or cancel meanwhile.", run="sh test.sh --all"),
        Step(
            say=f"I saved {request} in `{note}`, and the tests pass.\n\n"
            "The model here is **scripted**, so that is all it can do. The CLI, its tool calls "
            "and the diff are real. Begin a message with *Never* or *Always* to teach a rule."
        ),
    )


def _quoted(words: str) -> str:
    plain = re.sub(r"[\\`*_\[\]<>~|&]", r"\\\g<0>", clip(one_line(words), QUOTED_CHARS))
    return f"“{plain}”"
