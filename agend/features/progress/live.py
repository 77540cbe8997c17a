"""A turn that is being followed, and its progress message as it stands."""

from dataclasses import dataclass, field

from adapters.events import AssistantText
from agend.features.progress import render
from agend.features.progress.fold import Progress, fold
from agend.fleet.agent import Agent
from agend.fleet.steering import steerable
from agend.fleet.turn import PROGRESS_KEY, Turn
from agend.fleet.work import Origin, Work
from agend.locales import Translator
from agend.messaging.messages import Keyboard, ProgressView
from agend.wording import duration


@dataclass(slots=True)
class Live:
    agent: Agent
    turn: Turn
    hidden: bool  # nobody is waiting for it
    progress: Progress = field(default_factory=Progress)
    remark: AssistantText | None = None  # held back while it may be the answer
    queue: list[Work] = field(default_factory=list)  # behind it
    steers: int = 0  # on their way in
    buttons: Keyboard | None = None  # Steer now and Cancel; None until it is first shown
    shown: object = None  # the `gist` of that

    @property
    def is_wanted(self) -> bool:
        return not self.hidden and self.agent.configured.tool_progress != "off"

    @property
    def queued(self) -> int:
        """People's messages. What agents and schedules send needs no acknowledgement."""
        return sum(work.origin is Origin.PERSON for work in self.queue)

    def take_remark(self) -> None:
        if self.remark:
            self.progress, self.remark = fold(self.progress, self.remark), None


def view_of(live: Live, text: Translator, ending: str = "") -> ProgressView:
    """`ending` is the locale key of how the turn ended, for its digest."""
    agent, progress = live.agent, live.progress
    step = "" if ending else render.step(progress, text)
    receipt = [] if ending else _receipt(live, text)
    verbose = agent.configured.tool_progress == "verbose"
    body = render.body(progress, text, live=not ending, verbose=verbose)
    steer = None
    buttons: Keyboard = ()
    if live.buttons and not ending:
        ((steer_now, cancel),) = live.buttons
        steer = steer_now if steerable(agent, live.queue) else None
        buttons = ((steer, cancel) if steer else (cancel,),)
    return ProgressView(
        agent.address,
        PROGRESS_KEY + live.turn.id,
        text="\n".join([_heading(live, step, text, ending), *body, *receipt]),
        line=agent.asks or render.latest(progress, text),
        buttons=buttons,
        final=bool(ending),
        kept=bool(progress.notes),
        waiting=bool(agent.waiting_for),
        step=step,
        receipt="\n".join(receipt),
        steer=steer,
    )


def gist(view: ProgressView) -> object:
    """All that it shows but the clock."""
    return view.waiting, view.step, view.line, view.text.partition("\n")[2], view.buttons


def _heading(live: Live, step: str, text: Translator, ending: str) -> str:
    time, calls = duration(live.turn.elapsed), live.progress.calls
    if ending:
        parts = [text(ending), time, text("progress.calls", count=calls) if calls else ""]
    elif live.agent.waiting_for:
        parts = [text("progress.waiting"), step]  # with no clock, waiting costs no writes
    else:
        parts = [f"⏳ {time}", step] if step else [text("progress.working"), time]
    return " · ".join(filter(None, parts))


def _receipt(live: Live, text: Translator) -> list[str]:
    lines = [text("progress.steer_pending")] if live.steers else []
    return [*lines, text("progress.queued", count=live.queued)] if live.queued else lines
