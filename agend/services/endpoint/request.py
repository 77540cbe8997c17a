"""A chat completion request, in the form that one server accepts.

No server says beforehand what it supports, so each refusal leads to a plainer request.
"""

import json
import re
from dataclasses import dataclass, replace
from enum import IntEnum
from urllib.parse import urlsplit

from adapters.session import Json, Query
from agend.config import Endpoint

TEMPERATURE = 0.2  # steady verdicts, yet a retry can come out differently

_BAD_REQUEST = (400, 422)
# Each with what servers call it when they refuse it.
_OPTIONAL_FIELDS = {"temperature": "temperature", "reasoning_effort": "reasoning|think"}


class Structure(IntEnum):
    """How JSON is asked for, strictest first."""

    SCHEMA = 0
    OBJECT_WITH_SCHEMA = 1  # llama-cpp-python's spelling
    OBJECT = 2
    WORDS = 3


@dataclass(frozen=True, slots=True)
class Dialect:
    prefix: str = ""  # between `base_url` and the route
    structure: Structure = Structure.SCHEMA
    limit_field: str = "max_tokens"
    has_system_role: bool = True
    refused_fields: frozenset[str] = frozenset()

    def url(self, endpoint: Endpoint) -> str:
        return f"{endpoint.base_url}{self.prefix}/chat/completions"

    def body(self, endpoint: Endpoint, query: Query) -> Json:
        instructions = query.instructions
        if query.schema and self.structure is not Structure.SCHEMA:
            instructions += f"\nReply in JSON that fits this schema: {json.dumps(query.schema)}"
        messages = [("system", instructions), ("user", query.text)]
        if not self.has_system_role:
            messages = [("user", f"{instructions}\n\n{query.text}")]
        fields = {
            "model": endpoint.model,
            "messages": [{"role": role, "content": text} for role, text in messages],
            "stream": False,
            self.limit_field: endpoint.max_tokens,
            "temperature": TEMPERATURE,
            "reasoning_effort": endpoint.effort,
            "response_format": query.schema and self._format(query.schema),
        }
        return {k: v for k, v in fields.items() if v is not None and k not in self.refused_fields}

    def plainer(self, endpoint: Endpoint, body: Json, status: int, said: str) -> "Dialect | None":
        """What to try after `body` was refused in these words, if anything is left."""
        if status == 404 and not (self.prefix or urlsplit(endpoint.base_url).path):
            return replace(self, prefix="/v1")
        if status not in (*_BAD_REQUEST, 500, 501):
            return None
        if "max_tokens" in body and "max_completion_tokens" in said:
            return replace(self, limit_field="max_completion_tokens")
        for name, called in _OPTIONAL_FIELDS.items():
            if name in body and re.search(called, said, re.IGNORECASE):
                return replace(self, refused_fields=self.refused_fields | {name})
        # Some servers answer 500 to a field that they do not know.
        if "response_format" in body and (status in _BAD_REQUEST or "response_format" in said):
            return replace(self, structure=Structure(self.structure + 1))
        if self.has_system_role and status in _BAD_REQUEST:
            return replace(self, has_system_role=False, structure=Structure.SCHEMA)
        return None

    def _format(self, schema: Json) -> Json | None:
        named = {"name": "reply", "strict": True, "schema": schema}
        formats: dict[Structure, Json] = {
            Structure.SCHEMA: {"type": "json_schema", "json_schema": named},
            Structure.OBJECT_WITH_SCHEMA: {"type": "json_object", "schema": schema},
            Structure.OBJECT: {"type": "json_object"},
        }
        return formats.get(self.structure)
