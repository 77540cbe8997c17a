"""Declares fleet tools: what an agent may ask of AgEnD.

    class Greeting(Arguments):
        name: Line = Field(description="Whom to greet.")

    def greet(agent: Agent, args: Greeting) -> str: ...

    toolbox.add(Tool("greet", "Says hello.", ToolSet.STANDARD, Greeting, greet))

A tool is bound to its caller when it is offered, so no argument can say who is calling.
"""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Annotated, Any, Generic, TypeVar

import structlog
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from adapters.redaction.redactor import MASK, Redactor
from adapters.session import HostTool, Json, ToolReply
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.retries import MASK_NOTE
from agend.refusals import ENGLISH, explained
from memory.db import Database

log = structlog.get_logger()

# Described in every model request. Of the others, a model is told the names and looks up the rest.
COMMON_TOOLS = (
    "delegate_task",
    "list_instances",
    "remember",
    "reply",
    "report_result",
    "send_to_instance",
)
MAX_ARGUMENT_CHARACTERS = 100_000  # all of one call's arguments, as JSON
MAX_REPLY_CHARACTERS = 30_000
MAX_LINE_CHARACTERS = 300
MAX_PROBLEMS_NAMED = 5
# Limits and defaults are enforced here. In a schema they would cost tokens in every request.
_SCHEMA_KEYS = ("type", "enum", "description", "required")
_MASKED = (
    f"A secret in your text was replaced with {MASK}. If its reader needs it, "
    "name the variable or file that holds it."
)

Line = Annotated[str, Field(max_length=MAX_LINE_CHARACTERS)]
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]


class ToolSet(IntEnum):
    """Each offers the tools of those below it too."""

    MINIMAL = 0
    STANDARD = 1
    FULL = 2


class Arguments(BaseModel):
    """Forgives what models often send: unknown keys, and null or "" for an absent value."""

    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_the_empty(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value not in (None, "")}


A = TypeVar("A", bound=Arguments)
Result = str | Json | list[Any]  # anything but a string is sent as JSON


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    """`run` is one transaction: a `UserError` undoes what it wrote, and is the model's reply.

    An async `run`, for slow work, opens its own transactions.
    """

    name: str
    description: str
    lowest: ToolSet
    arguments: type[A]
    run: Callable[[Agent, A], Result | Awaitable[Result]]


class Toolbox:
    def __init__(self, db: Database, redact: Redactor) -> None:
        self._db = db
        self._redact = redact
        self._tools: dict[str, Tool[Any]] = {}
        self._schemas: dict[str, Json] = {}

    def add(self, *tools: Tool[Any]) -> None:
        self._tools = dict(sorted((self._tools | {tool.name: tool for tool in tools}).items()))

    async def prepare(self) -> None:
        """Builds the schemas one by one, as all of them at once would stall the event loop."""
        for tool in self._tools.values():
            if tool.name not in self._schemas:
                self._schema(tool)
                await asyncio.sleep(0)

    def offered_to(self, agent: Agent) -> tuple[HostTool, ...]:
        """A change in them restarts the agent's CLI."""
        offered = (tool for tool in self._tools.values() if _is_offered(tool, agent))
        return tuple(self._bind(tool, agent) for tool in offered)

    def _bind(self, tool: Tool[Any], agent: Agent) -> HostTool:
        call = partial(self._call, tool, agent)
        deferred = tool.name not in COMMON_TOOLS
        return HostTool(tool.name, tool.description, self._schema(tool), call, deferred)

    def _schema(self, tool: Tool[Any]) -> Json:
        if tool.name not in self._schemas:
            whole = tool.arguments.model_json_schema()
            whole.pop("description", None)  # the class's docstring
            self._schemas[tool.name] = _compact(whole, whole.get("$defs", {}))
        return self._schemas[tool.name]

    async def _call(self, tool: Tool[Any], agent: Agent, given: Json) -> ToolReply:
        try:
            text, ok = await self._run(tool, agent, given), True
        except UserError as error:
            text, ok = str(error), False
        except Exception:
            log.exception("tool failed", agent=agent.name, tool=tool.name)
            text, ok = f"{tool.name} failed inside AgEnD. Its log has the cause.", False
        if (masked := self._redact.certain(text)) != text:
            text = f"{masked}\n{MASK_NOTE}"
        if len(text) > MAX_REPLY_CHARACTERS:
            text = f"{text[:MAX_REPLY_CHARACTERS]}\n[cut off at {MAX_REPLY_CHARACTERS} characters]"
        return ToolReply(text, ok)

    async def _run(self, tool: Tool[Any], agent: Agent, given: Json) -> str:
        if not _is_offered(tool, agent):  # fleet.yaml changed during the turn
            raise UserError(f"{tool.name} is no longer available to this agent.")
        arguments = _checked(tool.arguments, given)
        with explained(ENGLISH), self._db.transaction():
            result = tool.run(agent, arguments)
        if inspect.isawaitable(result):
            result = await result
        if isinstance(result, dict) and self._holds_a_secret(arguments.model_dump()):
            result = result | {"warning": _MASKED}
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)

    def _holds_a_secret(self, value: object) -> bool:
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list):
            return any(map(self._holds_a_secret, value))
        return isinstance(value, str) and self._redact.certain(value) != value


def _is_offered(tool: Tool[Any], agent: Agent) -> bool:
    return ToolSet[agent.configured.tool_set.upper()] >= tool.lowest


def _checked(model: type[A], given: Json) -> A:
    size = len(json.dumps(given, ensure_ascii=False))
    if size > MAX_ARGUMENT_CHARACTERS:
        raise UserError(
            f"The arguments have {size} characters, and the limit is {MAX_ARGUMENT_CHARACTERS}. "
            "Put long material in a file and give its path."
        )
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc'])) or 'arguments'}: {problem['msg']}"
            for problem in error.errors()[:MAX_PROBLEMS_NAMED]
        ]
        raise UserError(f"Invalid arguments. {'; '.join(problems)}") from None


def _compact(schema: Json, definitions: Json) -> Json:
    """One plain type for each value, since some providers refuse `anyOf` and `$ref`."""
    if "anyOf" in schema:
        schema = next(choice for choice in schema["anyOf"] if choice != {"type": "null"}) | schema
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    kept = {key: schema[key] for key in _SCHEMA_KEYS if key in schema}
    if "items" in schema:
        kept["items"] = _compact(schema["items"], definitions)
    if "properties" in schema:
        members = schema["properties"].items()
        kept["properties"] = {name: _compact(member, definitions) for name, member in members}
    return kept
