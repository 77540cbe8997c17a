"""What a backend must offer, and what it may rely on. Imports no CLI's library."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import Path
from typing import Any, Protocol

from adapters.events import Event, Failure, Spent
from adapters.grants import Grants
from adapters.history import History
from adapters.sandbox import SandboxProblem
from adapters.tools.classify import Classifier

Json = dict[str, Any]

START_SECONDS = 240  # a person's own hooks and MCP servers can hold a start for minutes


class BackendError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"{failure.cause}: {failure.detail}")
        self.failure = failure


class Permissions(StrEnum):
    ASK = "ask"
    WORKSPACE = "workspace"
    FULL = "full"


class Decision(Enum):
    """Not a string, so that nothing a person types can equal one."""

    ALLOW_ONCE = "allow_once"
    ALLOW_ALWAYS = "allow_always"
    DENY = "deny"


Reply = Decision | str | tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Launch:
    """How to run a CLI."""

    env: Mapping[str, str]  # the child's whole environment
    command: tuple[str, ...] = ()  # program and leading arguments; empty finds the usual one
    state: Path | None = None  # a folder for what the backend keeps; it may not exist yet
    profile: Path | None = None  # the credential profile that `env` leads the CLI to


@dataclass(frozen=True, slots=True)
class ToolReply:
    text: str
    ok: bool = True


@dataclass(frozen=True, slots=True)
class HostTool:
    """A tool that runs in AgEnD's own process, already bound to the agent that may call it."""

    name: str
    description: str
    schema: Json
    call: Callable[[Json], Awaitable[ToolReply]]  # never raises
    deferred: bool = False  # rarely used: the model need only know its name until it wants it


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that has not run yet, by the agent or by a sub-agent."""

    name: str  # the CLI's own, but `mcp__SERVER__TOOL` for an MCP or fleet tool on every CLI
    command: str = ""  # a shell tool's command line
    writes: tuple[Path, ...] = ()  # what a file tool or patch would change; absolute
    arguments: Json = field(default_factory=dict, compare=False, repr=False)  # only to be shown
    # One of the CLI's own tools, known to leave the person's files alone.
    read_only: bool = field(default=False, compare=False)
    plans: bool = False  # the model asks to plan before it acts, or hands in a plan


# Returns why the call must not run, which the model is told, or None. It may wait for the person
# for hours, and is cancelled when the call is. If it raises, the call does not run.
Gate = Callable[[ToolCall], Awaitable[str | None]]


@dataclass(frozen=True, slots=True)
class Access:
    """What an agent may reach, beside its working directory."""

    level: Permissions = Permissions.WORKSPACE
    secret: tuple[Path, ...] = ()  # files or folders neither read nor written unasked
    read_only: tuple[Path, ...] = ()  # read freely, never written unasked
    writable: tuple[Path, ...] = ()  # folders written without asking, even under ASK
    lent_skills: tuple[Path, ...] = ()  # read freely by a CLI that shows the model paths in them
    sandboxed: bool = True  # a backend clears this where its sandbox cannot run
    cache: Path | None = None  # a folder for sandboxed package managers, in place of the person's
    network: bool = False  # whether sandboxed commands reach the network unasked


@dataclass(frozen=True, slots=True)
class LentSkills:
    """Skills for the CLI's own skill tool to load by name. The model is told of them elsewhere."""

    root: Path  # named `agend`, and laid out as a plugin
    # Brings the folder up to date, leaving out the skills in the given `Backend.skill_folders`.
    # Returns a version that changes with any skill. Call it before each turn.
    refresh: Callable[[frozenset[str]], Awaitable[str]] = field(compare=False)

    @property
    def skills(self) -> Path:
        """Holds `NAME/SKILL.md`, a stand-in, and `NAME/SKILL.whole.md`, a link to the skill."""
        return self.root / "skills"


@dataclass(frozen=True, slots=True)
class SessionSpec:
    directory: Path
    resume: str | None = None  # an earlier `Session.id`
    model: str | None = None
    effort: str | None = None
    instructions: str = ""  # standing text, added to the CLI's own system prompt
    access: Access = field(default_factory=Access)
    tools: tuple[HostTool, ...] = ()
    skills: LentSkills | None = None
    options: Mapping[str, str] = field(default_factory=dict)  # the backend's own, e.g. `provider`
    classifier: Classifier = field(default_factory=Classifier)
    # What to tell the model again at once when the CLI compacts in the middle of a turn.
    recall: Callable[[], str] = str
    start_timeout: float = START_SECONDS
    grants: Grants = field(default_factory=Grants, compare=False)
    gate: Gate | None = None  # asked before every tool call, ahead of any approval
    guarded: bool = False  # the gate matters: turn off what would go around it, even at a cost
    streams_text: bool = False  # also report each message piece by piece, as `TextDelta`


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str  # may be one of the CLI's own slash commands
    context: str = ""  # AgEnD's words, which reach the model in the same request, whole
    images: tuple[Path, ...] = ()


class Session(Protocol):
    """One conversation with a running CLI.

    Each `send` and `compact` is followed by exactly one `TurnEnded`, whatever goes wrong, and so
    is each `TurnStarted`. Turns never overlap. No method raises because the CLI has died: a turn
    in flight fails with `Cause.CRASHED`, and then `events` ends.
    """

    @property
    def id(self) -> str: ...

    @property
    def transcript(self) -> Path | None:
        """The JSON-lines file that the CLI writes, once that is known."""

    @property
    def has_background_work(self) -> bool:
        """Whether closing now would cut off a sub-agent or a background command."""

    @property
    def gate_problem(self) -> str:
        """Why the gate is not in place, or could last not be reached. Empty when all is well."""

    @property
    def can_steer(self) -> bool:
        """False when `steer` is sure to be refused."""

    def events(self) -> AsyncIterator[Event]:
        """Everything that happens, for one reader. Resuming replays nothing."""

    async def send(self, prompt: Prompt) -> None:
        """Start a turn. Returns once the prompt is handed over, not when the turn ends."""

    async def steer(self, steer_id: str, text: str) -> bool:
        """Offer text to the running turn; false when it cannot be offered.

        Either `SteerDelivered` comes before this turn's `TurnEnded`, or the model never sees
        the text, so the caller can safely run it as the next turn.
        """

    async def interrupt(self) -> None:
        """End the turn and the command it is running, within two seconds. Harmless when idle."""

    async def restrict(self, access: Access) -> bool:
        """Allow no more than `access` from the next tool call on, in a running turn too.

        False when only a restart can do that. Background work goes on as it began.
        """

    async def answer(self, request_id: str, reply: Reply) -> None:
        """Decide an approval, deny it with words, or answer a question with options or words.

        Words go to the model in the same turn, and `ReplyDelivered` says so. If `RequestWithdrawn`
        comes instead, or the end of the work that asked, the model never sees them.
        """

    async def compact(self) -> None:
        """Run the CLI's own compaction as a turn. `Compacted` comes only if it happened."""

    async def close(self) -> None:
        """End `events` and every process of the session, and let another program resume it."""


@dataclass(frozen=True, slots=True)
class Query:
    """One question for a model that has no tools and no history."""

    instructions: str
    text: str
    schema: Json | None = None  # strict JSON Schema: all properties required, no others allowed
    model: str | None = None
    effort: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class QueryReply:
    text: str  # unchecked; with a schema, it should be or contain JSON
    spent: Spent = field(default_factory=Spent)


@dataclass(frozen=True, slots=True)
class Probe:
    version: str = ""
    failure: Failure | None = None  # not installed, too old, or not logged in


@dataclass(frozen=True, slots=True)
class Catalog:
    """What a CLI offers. It may well take other names too."""

    models: tuple[str, ...] = ()
    efforts: tuple[str, ...] = ()  # of one model
    unlisted: tuple[str, ...] = ()  # further names that it knows for models


class Backend(Protocol):
    """One CLI, shared by every agent that uses it. Constructed from a `Launch`, without I/O."""

    @property
    def skill_folders(self) -> frozenset[str]:
        """Where the CLI finds skills by itself, such as `.claude/skills` and `~/.claude/skills`."""

    @property
    def history(self) -> History: ...

    def sandbox_problem(self, level: Permissions) -> SandboxProblem | None:
        """Why `level` lacks the sandbox that it would use, as `probe` or `open` last found."""

    async def probe(self) -> Probe:
        """Check the installation, the sandbox and the login, without a model request."""

    async def open(self, spec: SessionSpec) -> Session:
        """Raises `BackendError` within `spec.start_timeout`, and then leaves no process."""

    async def catalog(self, spec: SessionSpec) -> Catalog:
        """With the efforts of `spec.model`, and no model request. Raises `BackendError`."""

    async def ask(self, query: Query) -> QueryReply:
        """Raises `BackendError`. Cancelling it leaves nothing running."""

    def attach_command(self, spec: SessionSpec) -> list[str]:
        """The command line that opens `spec.resume` in the CLI's own terminal interface."""

    async def close(self) -> None: ...


class TranscriptReader(Protocol):
    """Turns one CLI's transcript into events. Constructed from a `Classifier`.

    It may be started at any record, holds bounded state, and skips what it does not know.
    """

    @staticmethod
    def recognises(record: Json) -> bool:
        """Whether only this CLI could have written the record."""

    def read(self, record: Json) -> Iterable[Event]: ...

    def finish(self) -> Iterable[Event]:
        """The ending of a turn that no record marks, given that nothing more belongs to it."""
