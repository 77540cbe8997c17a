"""What a script sees and may reply, in words that are the same for every provider's API."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from adapters.session import Json


@dataclass(frozen=True, slots=True)
class Request:
    api: str  # "anthropic", "responses", "chat" or "gemini"
    model: str
    text: str  # everything that the model is told, the system prompt included
    new_text: str  # what came after the model last spoke: prompts, context and tool results
    tool_results: tuple[str, ...]  # the results among that
    tools: tuple[str, ...]
    size: int  # bytes
    body: Json
    tool_failed: bool = False  # one of the results is an error, where the API marks those


@dataclass(frozen=True, slots=True)
class Shell:
    command: str
    escalate: bool = False  # ask to leave the CLI's sandbox
    network: bool = False  # ask for the network alone, where the CLI wants to be asked first


@dataclass(frozen=True, slots=True)
class WriteFile:
    path: str  # absolute
    content: str


@dataclass(frozen=True, slots=True)
class Ask:
    """The CLI's multiple-choice question tool."""

    question: str
    options: tuple[str, ...]
    descriptions: tuple[str, ...] = ()
    multiple: bool = False  # Codex has no such question

    @property
    def choices(self) -> list[Json]:
        pairs = zip(self.options, self.descriptions or self.options, strict=True)
        return [{"label": label, "description": description} for label, description in pairs]


@dataclass(frozen=True, slots=True)
class HostCall:
    """A call to a `HostTool`, under whatever name the CLI gives it."""

    name: str
    arguments: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class NativeCall:
    """A call to one of the CLI's own tools, exactly as written."""

    name: str
    arguments: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Structured:
    """The reply to a `Query` that has a schema."""

    value: Any


@dataclass(frozen=True, slots=True)
class Pieces:
    """One message, sent piece by piece.

    A function among the parts is called once those before it have been sent. It may block, as
    `threading.Event().wait` does, or raise `ConnectionError` to break the stream off.
    """

    parts: tuple[str | Callable[[], object], ...]

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    def play(self) -> Iterator[str]:
        for part in self.parts:
            if isinstance(part, str):
                yield part
            else:
                part()


Step = str | Pieces | Shell | WriteFile | Ask | HostCall | NativeCall | Structured


@dataclass(frozen=True, slots=True)
class Reply:
    steps: tuple[Step, ...]
    input_tokens: int = 100
    output_tokens: int = 20


@dataclass(frozen=True, slots=True)
class Refusal:
    """An HTTP error, in the provider's own shape."""

    status: int
    message: str = "scripted error"
    usage_resets_at: int | None = None  # with 429: a subscription limit, as Unix time
    headers: Mapping[str, str] = field(default_factory=dict)


# Runs on the request's own thread, so it may block to hold a reply back.
Script = Callable[[Request], Step | Reply | Refusal]


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    content_type: str
    body: bytes | Iterator[bytes]
    headers: Mapping[str, str] = field(default_factory=dict)


def event_stream(reply: Reply, events: Iterable[str]) -> HttpResponse:
    """In one write, unless the reply has pieces."""
    chunks = (event.encode() for event in events)
    has_pieces = any(isinstance(step, Pieces) for step in reply.steps)
    return HttpResponse(200, "text/event-stream", chunks if has_pieces else b"".join(chunks))
