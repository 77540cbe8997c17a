"""Checks a part of the file against its model, and words the result for a person."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar
from unicodedata import normalize

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agend.config.document import Data, Document, Key, children_of
from agend.config.layout import (
    ChannelEntry,
    DefaultsEntry,
    FleetFile,
    InstanceEntry,
    keys_of,
    keys_without_effect,
)
from agend.config.models import BackendOptions, Endpoint, Settings, Web
from memory.guards.guard import Guard

MAX_WARNINGS = 2000  # finding the nearest key takes time, and nobody reads further

S = TypeVar("S", bound=Settings)

_MAPPING = "must hold `key: value` lines, indented under it, with a space after each colon"
_LIST = "must be a list, such as [first, second]"
_WORDING = {
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "tuple_type": _LIST,
    "frozen_set_type": _LIST,
    "string_type": "must be text. Put it in quotes",
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number with no unit, such as 2.5"),
}
_PLACES: dict[str, type[Settings]] = {
    "at the top level": FleetFile,
    "under `channel`": ChannelEntry,
    "under an instance or `defaults`": InstanceEntry,
    "under `defaults`": DefaultsEntry,
    "beside `base_url`, under the instance that `reflection.reviewer` names": Endpoint,
}


def validated(model: type[S], data: Any, document: Document, key: Key) -> S:
    try:
        return model.model_validate(without_nulls(data))
    except ValidationError as error:
        first = error.errors()[0]
        raise document.error(_written(data, first["loc"], key), _wording(first)) from None


def mapping_at(document: Document, key: Key, value: object) -> Data:
    if value is not None and not isinstance(value, dict):
        raise document.error(key, f"{_MAPPING}.")
    return value or {}


def without_nulls(data: Any) -> Any:
    """A null stands for the built-in default."""
    if isinstance(data, dict):
        return {key: without_nulls(value) for key, value in data.items() if value is not None}
    if isinstance(data, list):
        return [without_nulls(item) for item in data if item is not None]
    return data


def suggestion(word: str, known: Iterable[str]) -> str:
    by_spelling = {name.lower(): name for name in known}
    nearest = get_close_matches(normalize("NFKC", word[:80]).lower(), by_spelling, n=1)
    return f" Did you mean `{by_spelling[nearest[0]]}`?" if nearest else ""


def warn_of_unused_keys(model: type[Settings], data: Any, document: Document, key: Key) -> None:
    if not isinstance(data, dict) or model is BackendOptions:
        return
    known = _sections(model)
    for name, value in data.items():
        if name not in known:
            if len(document.warnings) < MAX_WARNINGS and not name.startswith("x-"):
                document.warn((*key, name), _why_unused(model, name))
        elif section := known[name]:
            warn_of_unused_keys(section, value, document, (*key, name))


@cache
def _sections(model: type[Settings]) -> dict[str, type[Settings] | None]:
    """Each key, with its model if it always holds one. The loader walks the other kinds."""
    kinds = {key: model.model_fields[name].annotation for key, name in keys_of(model).items()}
    return {
        key: kind if isinstance(kind, type) and issubclass(kind, Settings) else None
        for key, kind in kinds.items()
    }


def _why_unused(model: type[Settings], name: str) -> str:
    if model is Endpoint and name in _sections(InstanceEntry):
        return "has no effect: with `base_url`, this reviewer runs no CLI."
    if reason := keys_without_effect(model).get(name):
        return f"has no effect: {reason}."
    if model is Web:  # the earlier AgEnD's dashboard has many keys here
        keys = _sections(Web)
        return f"has no effect: the console takes only {', '.join(keys)}.{suggestion(name, keys)}"
    for place, other in _PLACES.items():
        if name in _sections(other):
            return f"is ignored here. It belongs {place}; check its indentation."
    return f"is not a known key, and is ignored.{suggestion(name, _sections(model))}"


def _written(data: Any, location: Key, key: Key) -> Key:
    """The parts of pydantic's location that are in the file: it adds some of its own."""
    for part in location:
        if part in children_of(data):
            data, key = data[part], (*key, part)
    return key


def _wording(error: ErrorDetails) -> str:
    if error["loc"][:1] == ("workflow",):
        return "must be builtin, file:PATH, some text, or false."
    if error["loc"][:1] == ("guards",) and (problem := _guard_wording(error)):
        return problem
    if error["loc"][-2:] == ("reflection", "reviewer"):
        return "must be the name of an instance. Give that instance the `base_url` and `model`."
    if error["type"] == "missing":
        return f"needs `{error['loc'][-1]}`."
    message = error["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
    return f"{_WORDING.get(error['type'], message)}."


def _guard_wording(error: ErrorDetails) -> str | None:
    """A misspelt key is an error here, because ignoring it would change what is stopped."""
    if error["type"] == "extra_forbidden":
        hint = suggestion(str(error["loc"][-1]), Guard.model_fields)
        return f"is not a key of a guard.{hint} Use: {', '.join(Guard.model_fields)}."
    if error["type"] in ("tuple_type", "model_type"):
        return "each guard is an item of a list, such as `- command: git push`."
    return None
