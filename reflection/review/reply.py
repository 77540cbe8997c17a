"""What a reviewer may answer, and how that is found in whatever it wrote."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from adapters.session import Json
from memory.text import visible

MAX_REPLY_CHARS = 100_000
MAX_FALSE_STARTS = 100  # braces that open no JSON, each of which may cost a pass over the reply

Text = Annotated[str, AfterValidator(lambda text: visible(text).strip())]


class BadReply(Exception):
    """The message says what is wrong, and repeats nothing of the reply."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class MemoryItem(_Model):
    scope: Literal["user", "project", "agent"]
    text: Text
    quote: Text = ""
    replaces: Text | None = None


class SkillItem(_Model):
    scope: Literal["user", "project"]
    name: Text
    change: Text
    summary: Text = ""
    quote: Text = ""


class WikiItem(_Model):
    title: Text
    body: Text
    quote: Text = ""


class ReviewReply(_Model):
    verdict: Literal["no_action", "propose"]
    memories: list[MemoryItem] = Field(default=[], max_length=50)
    skills: list[SkillItem] = Field(default=[], max_length=10)
    wiki: list[WikiItem] = Field(default=[], max_length=10)


class MergeItem(_Model):
    replaces: list[Text]
    text: Text


class PlanReply(_Model):
    merges: list[MergeItem]


M = TypeVar("M", bound=BaseModel)


def parse(text: str, model: type[M]) -> M:
    """The last object with the model's first key: prose before it may quote the conversation."""
    if len(text) > MAX_REPLY_CHARS:
        raise BadReply(f"the reply has {len(text):,} characters; the limit is {MAX_REPLY_CHARS:,}")
    key = next(iter(model.model_fields))
    candidates = [found for found in _objects(text) if key in found]
    if not candidates:
        raise BadReply(f'the reply holds no JSON object with "{key}"')
    try:
        return model.model_validate(candidates[-1])
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise BadReply(f"the reply is malformed at {place}: {first['msg']}") from None


@cache
def strict_schema(model: type[BaseModel]) -> Json:
    """The subset of JSON Schema that every provider's structured output accepts."""
    schema = model.model_json_schema()

    def tighten(node: Any) -> Json:
        if "$ref" in node:
            return tighten(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return {"type": [option["type"] for option in node["anyOf"]]}
        tight = {key: node[key] for key in ("type", "enum") if key in node}
        if "items" in node:
            tight["items"] = tighten(node["items"])
        if fields := node.get("properties"):
            tight["properties"] = {name: tighten(field) for name, field in fields.items()}
            tight |= {"required": list(fields), "additionalProperties": False}
        return tight

    return tighten(schema)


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
