"""What AgEnD remembers of an agent's present conversation."""

from dataclasses import dataclass, field
from enum import StrEnum

from agend.stored import Key


class Reason(StrEnum):
    """Why a conversation began."""

    FIRST = "first"
    NEW = "new"
    HANDOVER = "handover"
    GATEKEEPER = "gatekeeper"
    MOVED = "moved"  # fleet.yaml names another backend or directory
    RESUME_FAILED = "resume_failed"
    REJECTED_INPUT = "rejected_input"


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


CONVERSATION = Key[Conversation]("conversation", Conversation())
