"""What a reviewer may answer, and how that is found in whatever it wrote."""

import json
from collections.abc import Awaitable, Callable, Iterator
from functools import cache
from typing import Annotated, Any, Literal, Self, TypeVar

import structlog
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from adapters.session import Json, Query, QueryReply
from memory.guards.guard import Guard
from memory.text import visible

log = structlog.get_logger()

AskModel = Callable[[Query], Awaitable[QueryReply]]

MAX_ITEMS = 20  # of each kind in one review
MAX_REPLY_CHARS = 100_000
MAX_FALSE_STARTS = 100  # braces that open no JSON, each of which may cost a pass over the reply
# No model may write it: nothing checks it, yet it is quoted as the person's words. The rule serves.
_GUARD_REASON = "reason"

Text = Annotated[str, AfterValidator(lambda text: visible(text).strip())]


class BadReply(Exception):
    """The message says what is wrong, and repeats nothing of the reply."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


def _guard_if_sound(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """A rule is worth keeping without its guard. Models fill unused fields with null or ""."""
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if value and key != _GUARD_REASON}
    try:
        return validate(given or None)
    except ValidationError:
        log.info("a malformed guard was skipped")
        return None


class MemoryItem(_Model):
    scope: Literal["user", "project", "agent"]
    text: Text
    quote: Text = ""
    replaces: Text | None = None
    guard: Annotated[Guard | None, WrapValidator(_guard_if_sound)] = None


class SkillItem(_Model):
    scope: Literal["user", "project"]
    name: Text
    change: Text
    summary: Text = ""
    quote: Text = ""

    @model_validator(mode="after")
    def _is_in_words(self) -> Self:
        """A weak model copies a record of its input here, which would reach the chat as a card."""
        if (self.summary or self.change).startswith('{"'):
            raise ValueError("it is JSON, not words")
        return self


class WikiItem(_Model):
    title: Text
    body: Text
    quote: Text = ""


class ReviewReply(_Model):
    verdict: Literal["no_action", "propose"]
    memories: list[MemoryItem] = []
    skills: list[SkillItem] = []
    wiki: list[WikiItem] = []

    @field_validator("memories", "skills", "wiki", mode="wrap")
    @classmethod
    def _sound_items(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> list[Any]:
        """One malformed item does not cost the others."""
        items = []
        for item in given[:MAX_ITEMS] if isinstance(given, list) else filter(None, [given]):
            try:
                items += validate([item])
            except ValidationError as error:
                log.info("a malformed item was skipped", problem=_problem(error))
        return items


class CheckReply(_Model):
    reason: Text = ""
    lasting: bool
    faithful: bool
    loosens: bool


class MergeItem(_Model):
    replaces: list[Text]
    text: Text


class PlanReply(_Model):
    merges: list[MergeItem]


M = TypeVar("M", bound=BaseModel)


def parse(text: str, model: type[M], key: str = "") -> M:
    """The last object with `key`, or the model's first: prose before it may quote the input."""
    if len(text) > MAX_REPLY_CHARS:
        raise BadReply(f"the reply has {len(text):,} characters; the limit is {MAX_REPLY_CHARS:,}")
    key = key or next(iter(model.model_fields))
    candidates = [found for found in _objects(text) if key in found]
    if not candidates:
        raise BadReply(f'the reply holds no JSON object with "{key}"')
    try:
        return model.model_validate(candidates[-1])
    except ValidationError as error:
        raise BadReply(f"the reply is malformed at {_problem(error)}") from None


@cache
def strict_schema(model: type[BaseModel]) -> Json:
    """The subset of JSON Schema that every provider's structured output accepts."""
    schema = model.model_json_schema()

    def tighten(node: Any) -> Json:
        """A guard sets few of its fields, so each of the others may be null."""
        if "$ref" in node:
            return tighten(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return _or_null(tighten(node["anyOf"][0]))
        if "const" in node:
            return {"type": node["type"], "enum": [node["const"]]}
        tight = {key: node[key] for key in ("type", "enum") if key in node}
        if "items" in node:
            tight["items"] = tighten(node["items"])
        if fields := node.get("properties"):
            fields = {name: tighten(field) for name, field in fields.items()}
            if node["title"] == Guard.__name__:
                fields = {name: _or_null(fields[name]) for name in fields if name != _GUARD_REASON}
            tight |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return tight

    return tighten(schema)


def _or_null(schema: Json) -> Json:
    if "anyOf" in schema:
        return schema
    if schema.keys() == {"type"}:
        return {"type": [schema["type"], "null"]}
    return {"anyOf": [schema, {"type": "null"}]}


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"


def _objects(text: str) -> Iterator[Json]:
    decoder = json.JSONDecoder(strict=False)  # models put raw line breaks in strings
    position = false_starts = 0
    while (start := text.find("{", position)) >= 0 and false_starts < MAX_FALSE_STARTS:
        try:
            found, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
        else:
            yield found
