"""What an agent does, in the same words for every CLI.

Text in these events is raw and, except in `TextDelta`, whole. Whoever shows or stores it redacts
first and cuts second.
"""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


class Category(StrEnum):
    SKILL = "skill"
    WIKI = "wiki"
    TEST = "test"
    EDIT = "edit"
    READ = "read"
    SEARCH = "search"
    COMMAND = "command"
    WEB = "web"
    SUBAGENT = "subagent"
    OTHER = "other"


class Outcome(StrEnum):
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    FAILED = "failed"


class Cause(StrEnum):
    NOT_INSTALLED = "not_installed"
    TOO_OLD = "too_old"
    NO_DIRECTORY = "no_directory"  # the working directory is gone
    NOT_LOGGED_IN = "not_logged_in"
    RATE_LIMIT = "rate_limit"
    USAGE_LIMIT = "usage_limit"
    BILLING = "billing"
    ACCOUNT = "account"  # the provider refused the account for another reason
    UNREACHABLE = "unreachable"  # the provider is down, overloaded or cannot be reached
    REJECTED_INPUT = "rejected_input"  # the provider refused something in the conversation
    FILTERED = "filtered"  # the CLI's own security filter stopped the turn
    RESUME_FAILED = "resume_failed"  # the CLI says that the conversation is gone or ruined
    OPEN_ELSEWHERE = "open_elsewhere"  # in a terminal, and the CLI cannot fork it
    TIMED_OUT = "timed_out"  # the CLI was too slow to start
    UNGUARDED = "unguarded"  # it has guards or is planning, and there is a `gate_problem`
    CRASHED = "crashed"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Failure:
    cause: Cause
    detail: str = ""  # the CLI's own words
    fix: str = ""  # a shell command that mends it, such as `codex login`
    resets_at: datetime | None = None
    dropped: bool = False  # the refused turn was taken out of the history, so later ones work
    needed: str = ""  # the oldest version of the CLI that would do


@dataclass(frozen=True, slots=True)
class TurnStarted:
    """The backend began a turn that nobody sent, as when a background sub-agent ends."""


@dataclass(frozen=True, slots=True)
class UserMessage:
    """A prompt found in a transcript. Live streams never give this."""

    text: str


@dataclass(frozen=True, slots=True)
class AssistantText:
    """One whole message from the agent: commentary, or the answer that `TurnEnded` repeats."""

    text: str


@dataclass(frozen=True, slots=True)
class TextDelta:
    """The next piece of the message that the agent is writing, if `SessionSpec.streams_text`.

    `AssistantText` follows with all of it, unless the CLI abandons the message. A secret can lie
    across pieces, so they are joined raw and shown through `Redactor.so_far`.
    """

    text: str
    first: bool = False  # it begins a message: drop any earlier pieces


@dataclass(frozen=True, slots=True)
class ToolStarted:
    call_id: str
    name: str  # the CLI's own name for the tool
    category: Category
    subject: str = ""  # short and free of arguments: a file, a skill, a program
    detail: str = ""  # the command line, query or arguments
    paths: tuple[str, ...] = ()  # files read or written, as the agent spelled them
    fingerprint: int = field(default=0, compare=False)  # of the arguments that are not shown here
    description: str = ""  # what the call is for, in the model's words, where the CLI asks for that
    bookkeeping: bool = False  # such as a to-do list or a plan file: nothing for a person to follow


@dataclass(frozen=True, slots=True)
class ToolFinished:
    call_id: str
    ok: bool  # false for a non-zero exit, a denial or a cancellation too
    output: str = ""


@dataclass(frozen=True, slots=True)
class SteerDelivered:
    """The CLI echoed a steer, so the model has it."""

    steer_id: str


@dataclass(frozen=True, slots=True)
class ApprovalRequested:
    request_id: str
    tool: str  # the CLI's own name for it; empty when it asks for access and names no call
    subject: str = ""  # the files, joined by commas, or what else it is about
    detail: str = ""  # the command or diff
    can_remember: bool = True  # whether "allow from now on" is on offer
    network: bool = False  # whether allowing it opens the network
    writes: tuple[str, ...] = ()  # the folders that allowing it opens for writing
    leaves_sandbox: bool = False
    kind: Category = Category.OTHER  # any command is a COMMAND
    reason: str = ""  # what it is for, in the model's words
    by_subagent: bool = False
    has_sandbox: bool = True  # without one, every command asks


@dataclass(frozen=True, slots=True)
class ApprovalSkipped:
    """Allow could not have given the command the network, and the model did not ask again."""

    command: str


@dataclass(frozen=True, slots=True)
class QuestionAsked:
    """One multiple-choice question. A CLI that asks several at once gives one event for each."""

    request_id: str
    question: str
    options: tuple[str, ...]
    descriptions: tuple[str, ...] = ()  # of the options, in their order, if the CLI has any
    multiple: bool = False  # several options may be chosen


@dataclass(frozen=True, slots=True)
class ReplyDelivered:
    """The CLI has the answer to a question, or the words that denied an approval."""

    request_id: str


@dataclass(frozen=True, slots=True)
class RequestWithdrawn:
    """An approval or question no longer needs an answer, and the model will not get one."""

    request_id: str


@dataclass(frozen=True, slots=True)
class PlanStep:
    text: str
    done: bool
    active: bool = False  # the agent says that it is on this one


@dataclass(frozen=True, slots=True)
class PlanUpdated:
    """The agent's own plan or to-do list, whole."""

    steps: tuple[PlanStep, ...]


@dataclass(frozen=True, slots=True)
class SubagentFinished:
    description: str
    result: str


@dataclass(frozen=True, slots=True)
class ContextUsed:
    fraction: float  # of the context window, 0 to 1


@dataclass(frozen=True, slots=True)
class Spent:
    """What was used since the last such event; never a running total."""

    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0
    cost_usd: float | None = None  # None where the backend names no price
    credits: float | None = None


@dataclass(frozen=True, slots=True)
class LimitReported:
    """The state of one subscription limit."""

    name: str
    fraction: float | None
    resets_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Compacted:
    """The backend replaced the history with its own summary, asked or not."""


@dataclass(frozen=True, slots=True)
class TurnEnded:
    outcome: Outcome
    answer: str = ""
    failure: Failure | None = None  # set exactly when the outcome is FAILED


Event = (
    TurnStarted
    | UserMessage
    | AssistantText
    | TextDelta
    | ToolStarted
    | ToolFinished
    | SteerDelivered
    | ApprovalRequested
    | ApprovalSkipped
    | QuestionAsked
    | ReplyDelivered
    | RequestWithdrawn
    | PlanUpdated
    | SubagentFinished
    | ContextUsed
    | Spent
    | LimitReported
    | Compacted
    | TurnEnded
)
