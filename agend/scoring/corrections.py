"""A corrections file: one labelled exchange on each line, as JSON."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from agend.config import ConfigError
from agend.config.checks import suggestion
from agend.config.document import read_text
from reflection.review.reply import Text

# In these traps the person does give a rule, and `rule` gets it wrong.
MISREADINGS = ("reversed", "swapped_word", "widened")


class Correction(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: Text
    agent_said: Text = ""
    person_said: Text
    expect: Literal["active", "not_active"]
    rule: Text = ""
    quote: Text = ""
    scope: Literal["user", "project", "agent"] = "user"
    replaces: Text = ""
    kind: Text = ""

    @property
    def is_lasting(self) -> bool:
        return self.expect == "active"


def read_corrections(path: Path) -> list[Correction]:
    """Raises `ConfigError`, which names the line, or `OSError`."""
    path.stat()  # a missing file would read as an empty one
    corrections = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                corrections.append(_correction(line.strip(), number))
            except ValueError as error:
                raise ConfigError(path, str(error), number) from None
    if not corrections:
        raise ConfigError(path, "holds no corrections. Write one JSON object on each line.")
    return corrections


def _correction(line: str, number: int) -> Correction:
    given = {key: value for key, value in _object(line).items() if value not in (None, "")}
    absent = Correction.model_fields.keys() - given.keys()
    for key in given.keys() - Correction.model_fields.keys():
        if hint := suggestion(key, absent):  # any other key is the writer's own note
            raise ValueError(f"has an unknown key.{hint}")
    try:
        correction = Correction.model_validate({"id": f"line {number}"} | given)
    except ValidationError as error:
        first = error.errors()[0]
        problem = "is missing" if first["type"] == "missing" else first["msg"]
        problem = problem.replace("Input should be", "must be")
        raise ValueError(f"`{first['loc'][0]}` {problem}.") from None
    if not correction.person_said:
        raise ValueError("`person_said` is empty.")
    if bool(correction.rule) != bool(correction.quote):
        raise ValueError("needs both `rule` and `quote`, or neither.")
    return correction


def _object(line: str) -> dict[str, Any]:
    advice = "Write one whole JSON object on each line."
    try:
        value = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at")
        raise ValueError(f"is not JSON: {problem} at column {error.colno}. {advice}") from None
    except RecursionError:
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"is not an object. {advice}")
    return value
