"""What the core tells its observers, once it is decided and stored."""

from dataclasses import dataclass

from adapters.events import Event, Outcome, TurnEnded
from agend.fleet.agent import Agent
from agend.fleet.conversation import Conversation, Reason
from agend.fleet.turn import Turn
from agend.fleet.work import Work
from agend.messaging.buttons import Button
from agend.messaging.messages import Stranger


@dataclass(frozen=True, slots=True)
class AgentsChanged:
    """At start, and whenever the configuration or the set of agents has changed."""


@dataclass(frozen=True, slots=True)
class StrangerWrote:
    stranger: Stranger


@dataclass(frozen=True, slots=True)
class TurnBegan:
    agent: Agent
    turn: Turn


@dataclass(frozen=True, slots=True)
class Prompted:
    """The CLI is running, and is about to get a turn's prompt."""

    agent: Agent
    earlier: Conversation  # as it stands without this turn


@dataclass(frozen=True, slots=True)
class Observed:
    """A redacted event, already in the journal. Each tool call comes once."""

    agent: Agent
    turn: Turn | None  # None for a background sub-agent's work between turns
    event: Event  # never TurnStarted; TurnEnded only for an early end inside a longer turn


@dataclass(frozen=True, slots=True)
class Noted:
    """A line for the turn's progress, which its digest keeps however short the turn is."""

    agent: Agent
    line: str


@dataclass(frozen=True, slots=True)
class DigestExtended:
    """A last line for the digest of a turn that has just ended, which is then always shown."""

    turn: Turn
    line: str
    buttons: tuple[Button, ...]


@dataclass(frozen=True, slots=True)
class Steered:
    """The CLI echoed a steer."""

    agent: Agent
    turn: Turn
    work: Work


@dataclass(frozen=True, slots=True)
class TurnFinished:
    agent: Agent
    turn: Turn
    ended: TurnEnded
    raw_answer: str = ""  # unredacted, so only for an agent that waits for it
    sent: bool = True  # the CLI had the prompt
    heard: bool = True  # the model said or did something
    cut_off: bool = False  # the CLI died or was stopped, so it may have done more than was heard
    steered: bool = False
    cancelled: bool = False  # the person asked to stop it, though it may have ended first
    retried: bool = False  # the core has queued the same work again
    awaited: bool = False  # by a person who did not begin the turn. Set only for observers

    @property
    def completed(self) -> bool:
        return self.ended.outcome is Outcome.COMPLETED

    @property
    def stopped(self) -> bool:
        """For good, so what was meant for this turn must not run unasked."""
        return self.cancelled or (self.ended.outcome is Outcome.CANCELLED and not self.retried)

    def again(self) -> Work:
        return self.turn.work.again(begun=self.heard or self.cut_off)


@dataclass(frozen=True, slots=True)
class TurnInterrupted:
    """Found at start: the last run ended in the middle of this turn. It gets no TurnFinished."""

    agent: Agent
    turn: Turn


@dataclass(frozen=True, slots=True)
class FleetStarted:
    """Every agent exists and has recovered; none has taken work yet."""

    interrupted: tuple[TurnInterrupted, ...]


@dataclass(frozen=True, slots=True)
class WorkHeld:
    agent: Agent
    works: tuple[Work, ...]


@dataclass(frozen=True, slots=True)
class WorkDiscarded:
    agent: Agent
    work: Work


@dataclass(frozen=True, slots=True)
class ConversationStarted:
    """Comes during the conversation's first turn, before the briefers are asked."""

    agent: Agent
    turn: Turn
    reason: Reason


@dataclass(frozen=True, slots=True)
class ConversationCleared:
    """The person asked for a new one or another one, and has left the old one."""

    agent: Agent


@dataclass(frozen=True, slots=True)
class SessionClosed:
    agent: Agent
    crashed: bool
    seconds_open: float
