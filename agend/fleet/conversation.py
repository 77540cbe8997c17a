"""What AgEnD remembers of an agent's conversations."""

from dataclasses import dataclass, field
from enum import StrEnum

from agend.config import Instance
from agend.fleet.accounts import Account
from agend.stored import Key


class Reason(StrEnum):
    """Why a conversation began."""

    FIRST = "first"
    NEW = "new"
    HANDOVER = "handover"
    GATEKEEPER = "gatekeeper"
    MOVED = "moved"  # fleet.yaml names another backend, profile or directory
    RESUME_FAILED = "resume_failed"
    REJECTED_INPUT = "rejected_input"
    CONTINUED = "continued"  # the person chose one that the CLI had stored
    REWOUND = "rewound"  # the first turn of the one before was undone


@dataclass(frozen=True, slots=True)
class Conversation:
    session_id: str | None = None  # None until its first prompt is sent
    reason: Reason = Reason.FIRST
    backend: str = ""
    directory: str = ""
    transcript: str | None = None
    offset: int = 0  # with `identity`, how far the transcript is accounted for
    identity: str = ""
    told: dict[str, str] = field(default_factory=dict)  # each briefer's state
    briefing_lost: bool = False
    context_used: float | None = None
    prompted_at: float = 0  # when its latest turn began, as Unix time
    shared: bool = False  # a terminal has had it, and may open it again
    superseded: bool = False  # an undo or redo left it for a near copy
    profile: str = ""  # the credential profile that has stored it

    def is_where(self, settings: Instance) -> bool:
        """Whether a CLI that is run with these settings can resume it."""
        here = (Account.of(settings), str(settings.working_directory))
        return (Account(self.backend, self.profile), self.directory) == here


CONVERSATION = Key[Conversation]("conversation", Conversation())
EARLIER = Key[tuple[Conversation, ...]]("earlier_conversations", ())
EARLIER_KEPT = 20
