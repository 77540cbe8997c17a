"""Removes secrets from text: the values that are known, and whatever has the shape of one."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus, unquote, urlsplit

from adapters.events import Event
from adapters.redaction import Span, names, shapes
from adapters.redaction.values import is_opaque, is_path, is_placeholder, is_unlike_a_setting

MASK = "[redacted]"
_SHORT_SECRET = 6  # characters; a shorter one is hidden only where it stands as a word
_SHORTEST_ENCODED = 12  # characters of base64; fewer could occur by chance
_MAX_PASSES = 4
_WRAPPED_BASE64 = re.compile(r"^(?:[A-Za-z0-9+/]{60,76}+\r?\n)++[A-Za-z0-9+/=]*+", re.MULTILINE)

_FINDERS = (
    shapes.issued_tokens,
    shapes.private_keys,
    shapes.url_credentials,
    shapes.phrases,
    names.assigned_secrets,
    names.paired_secrets,
)

E = TypeVar("E", bound=Event)


class Redactor:
    """Takes time linear in the text, and leaves its own output unchanged."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known: frozenset[str] = frozenset()  # replaced whole: other threads log meanwhile
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        """Hide these exact values from now on, also as a URL, JSON or base64 would spell them."""
        self._known |= {form for secret in secrets if secret.strip() for form in _forms(secret)}

    def __call__(self, text: str) -> str:
        # A mask changes what its neighbours stand next to, so look again until nothing is new.
        for _ in range(_MAX_PASSES):
            masked = _mask(text, list(self._spans(text)))
            if masked == text:
                break
            text = masked
        return text

    def _spans(self, text: str) -> Iterator[Span]:
        for secret in self._known:
            if secret in text:
                yield from _occurrences(secret, text)
        yield from self._wrapped(text)
        for find in _FINDERS:
            yield from find(text)

    def _wrapped(self, text: str) -> Iterator[Span]:
        """`base64` breaks its lines, which can cut a value in two. The whole block goes."""
        for block in _WRAPPED_BASE64.finditer(text):
            joined = "".join(block[0].split())
            if any(len(form) >= _SHORTEST_ENCODED and form in joined for form in self._known):
                yield block.span()


def _forms(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    return {secret, quote(raw, safe=""), quote_plus(raw), json.dumps(secret)[1:-1], *_base64(raw)}


def _base64(raw: bytes) -> Iterator[str]:
    """The characters that depend on the value alone, wherever in the encoded data it starts."""
    for shift in range(3):
        first, last = (shift * 8 + 5) // 6, (shift + len(raw)) * 8 // 6
        if last - first >= _SHORTEST_ENCODED:
            for encode in (base64.b64encode, base64.urlsafe_b64encode):
                yield encode(bytes(shift) + raw)[first:last].decode()


def _occurrences(value: str, text: str) -> Iterator[Span]:
    pattern = re.escape(value)
    if len(value) < _SHORT_SECRET:
        pattern = rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
    return (match.span() for match in re.finditer(pattern, text))


def _mask(text: str, spans: list[Span]) -> str:
    """Spans that overlap each other, or an earlier mask, become one mask."""
    if not spans:
        return text
    parts: list[str] = []
    done = 0
    for start, end in sorted([*spans, *_occurrences(MASK, text)]):
        if start >= done:
            parts += text[done:start], MASK
        done = max(done, end)
    return "".join([*parts, text[done:]])


def redact_event(event: E, redactor: Callable[[str], str]) -> E:
    """The event with all its text redacted. Ids stay, because answers and results quote them."""
    redacted: E = _redact_value(event, redactor)
    return redacted


def _redact_value(value: Any, redactor: Callable[[str], str]) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        return redactor(value) if value else value
    if isinstance(value, tuple):
        return tuple(_redact_value(item, redactor) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        keys = [field.name for field in fields(value) if not field.name.endswith("_id")]
        return replace(value, **{key: _redact_value(getattr(value, key), redactor) for key in keys})
    return value


def secrets_among(variables: Mapping[str, str]) -> list[str]:
    """The values of a .env file that are secret, by their name or by their look."""
    found = (
        secret for name, value in variables.items() for secret in _secrets_in(name, value.strip())
    )
    return list(dict.fromkeys(found))


def _secrets_in(name: str, value: str) -> list[str]:
    if not value:
        return []
    inner = [value[start:end] for find in _FINDERS for start, end in find(value)]
    if re.match(r"[a-z][a-z0-9+.-]*://", value):
        parts = [*inner, *map(unquote, inner), *_opaque_parts_of_url(value)]
        return [value, *parts] if parts or names.is_secret_name(name) else []
    if inner or is_unlike_a_setting(value):
        return [value, *inner]
    named = names.is_secret_name(name) or names.is_secret_name(name.rstrip("0123456789_"))
    return [value] if named and _could_be_secret(value) else []


def _could_be_secret(value: str) -> bool:
    """Hiding `1`, `true` or a key file's path everywhere would protect nothing."""
    return len(value) >= 4 and not is_placeholder(value) and not is_path(value)


def _opaque_parts_of_url(url: str) -> list[str]:
    """Webhooks and RPC endpoints carry their key in the path or the query."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return []
    return [part for part in re.split("[/&=]", f"{parts.path}&{parts.query}") if is_opaque(part)]
