"""Reading a chat completion, as real servers write it."""

import json
import re
from dataclasses import dataclass

from pydantic import BaseModel

from adapters.events import Cause, Failure, Spent
from adapters.session import BackendError, Query
from agend.config import Endpoint
from agend.services.endpoint import ContextTooSmall

USUAL_CHARS_PER_TOKEN = 4
# Ollama drops what does not fit, and only its count of the prompt's tokens gives that away.
MOST_CHARS_PER_TOKEN = 7
SMALLEST_CONTEXT_TOKENS = 1_000

# A chat template may have written the opening tag itself. Within an answer, a tag is only text.
_THINKING = re.compile(
    r"\A\s*+(?:<(think(?:ing)?)>.*?(?:</\1>|\Z)|(?![{`#]).*?</think>)", re.DOTALL
)


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Chunk(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    spent: Spent
    problem: BackendError | None  # returned and not raised, because its tokens count too


def read_completion(body: str, endpoint: Endpoint, query: Query) -> Completion:
    """Raises `ValueError` if it is none."""
    chunks = _chunks(body)
    choices = [chunk.choices[0] for chunk in chunks if chunk.choices]
    if not choices:
        raise ValueError("no choices")
    written = "".join((one.message or one.delta or _Message()).text for one in choices)
    text = _THINKING.sub("", written).strip()
    usage = next((chunk.usage for chunk in reversed(chunks) if chunk.usage), _Usage())
    asked = len(" ".join(f"{query.instructions} {query.text}".split()))
    spent = Spent(
        usage.prompt_tokens or asked // USUAL_CHARS_PER_TOKEN,
        usage.completion_tokens or len(written) // USUAL_CHARS_PER_TOKEN,
    )
    is_cut = any(one.finish_reason == "length" for one in choices) and not _is_json(text)
    # The context holds the reply too, so a full one ends it before `max_tokens` does.
    ran_out = is_cut and 0 < (usage.completion_tokens or 0) < endpoint.max_tokens * 0.9
    problem: BackendError | None = None
    if ran_out or SMALLEST_CONTEXT_TOKENS <= spent.input_tokens < asked / MOST_CHARS_PER_TOKEN:
        problem = ContextTooSmall(endpoint.model)
    elif is_cut:
        detail = (
            f"{endpoint.model} had not finished after {endpoint.max_tokens} tokens. "
            "Raise the reviewer's max_tokens, lower its effort, or use a stronger model"
        )
        problem = BackendError(Failure(Cause.OTHER, detail))
    elif not text:
        problem = BackendError(Failure(Cause.OTHER, f"{endpoint.model} gave an empty reply"))
    return Completion(text, spent, problem)


def error_message(body: str) -> str:
    """The server's own words, from whichever of the usual places it puts them in."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return "" if body.lstrip().startswith("<") else body  # a web page explains nothing
    if isinstance(found, list) and found:
        found = found[0]
    for key in ("error", "detail", "message"):
        if isinstance(found, dict) and found.get(key):
            found = found[key]
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)


def _chunks(body: str) -> list[_Chunk]:
    """Some gateways stream although they were asked not to."""
    events = re.findall(r"^data: ?(\{.*)", body, re.MULTILINE)
    return [_Chunk.model_validate_json(event) for event in events or [body]]


def _is_json(text: str) -> bool:
    """Held to a grammar, a weak model may finish its object and then write spaces without end."""
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
