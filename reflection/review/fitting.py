"""Shorter forms of a review, for a model whose context cannot hold it.

Without them its window would stay open, and grow, for good.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from adapters.session import Query
from memory.journal import shorten
from reflection.review.prompts import section


@dataclass(frozen=True, slots=True)
class _Cut:
    lines: int  # of each section, the newest
    chars: int
    person_chars: int


_CUTS = (_Cut(100, 400, 8_000), _Cut(40, 200, 2_000), _Cut(10, 200, 600))


def shorter_forms(query: Query) -> Iterator[Query]:
    """Each shorter than the last. The rules and every message of the person's stay."""
    sections: dict[str, list[Any]] = {}
    for line in filter(None, query.text.split("\n")):
        if line.startswith("## "):
            values = sections[line.removeprefix("## ")] = []
        else:
            values.append(json.loads(line))
    for cut in _CUTS:
        parts = (section(title, _kept(values, cut)) for title, values in sections.items())
        if len(text := "\n".join(parts)) < len(query.text):
            yield (query := replace(query, text=text))


def _kept(values: list[Any], cut: _Cut) -> Iterator[Any]:
    for age, value in zip(range(len(values), 0, -1), values, strict=True):
        fields = value if isinstance(value, dict) else {}
        is_person = fields.get("from") == "person"
        if "id" in fields:
            yield value
        elif is_person or age <= cut.lines:
            limit = cut.person_chars if is_person else cut.chars
            yield fields | {"text": shorten(fields["text"], limit)} if "text" in fields else value
