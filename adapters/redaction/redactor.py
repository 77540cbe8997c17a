"""Removes secrets from text: the values that are known, and whatever has the shape of one."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from itertools import chain
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus, unquote, urlsplit

from adapters.events import ApprovalRequested, Event
from adapters.redaction import Span, names, shapes
from adapters.redaction.code import inert_parts
from adapters.redaction.unfinished import safe_beginning
from adapters.redaction.values import (
    is_opaque,
    is_path,
    is_placeholder,
    is_sample,
    is_stock_password,
    is_unlike_a_setting,
)

MASK = "[redacted]"
_SHORT_SECRET = 6  # characters
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,11}|[0-9]{1,8}")
_WORD_START = re.compile(shapes.WORD_START)
_WORD_END = re.compile(r"(?![A-Za-z0-9])")
_SHORTEST_ENCODED = 12  # characters of base64; fewer could occur by chance
_MAX_PASSES = 4
_WRAPPED_BASE64 = re.compile(r"^(?:[A-Za-z0-9+/]{60,76}+\r?\n)++[A-Za-z0-9+/=]*+", re.MULTILINE)

_GUESSERS = (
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
        # Each is replaced whole: other threads log meanwhile.
        self._known: frozenset[str] = frozenset()
        self._weak: frozenset[str] = frozenset()
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        """Hide these exact values from now on, also as a URL, JSON or base64 would spell them.

        A weak one is not hidden inside a longer word, and a stock one such as `postgres` is an
        everyday word. Both are still hidden in a secret's place.
        """
        values = {secret for secret in secrets if secret.strip()}
        self._weak |= set(filter(_is_weak, values))
        self._known |= {
            form for value in values if not is_stock_password(value) for form in _forms(value)
        }

    @property
    def revision(self) -> int:
        """It changes when a secret is added, after which text that was masked may not be."""
        return len(self._known) + len(self._weak)

    def __call__(self, text: str) -> str:
        """For people, logs, memory and reviewers: all that may be a secret."""
        return _hide(text, self._known_values, shapes.issued_tokens, self._guesses)

    def so_far(self, text: str) -> str:
        """For all that has been written of a message: the same, less an ending still in doubt."""
        return safe_beginning(text, self, self._known)

    def in_approval(self, text: str) -> str:
        """For what a person is asked to allow: the same, less whatever could run."""
        return _hide(text, self._known_values, shapes.issued_tokens, self._inert_guesses)

    def certain(self, text: str) -> str:
        """For what an agent acts on: nothing that is a secret only by the name beside it."""
        keys = (shapes.issued_tokens, shapes.private_keys)
        return _hide(text, self._known_values, self._wrapped, self._weak_values, *keys)

    def known(self, text: str) -> str:
        """For files that must still work: only the values that were added."""
        if "\n" not in text and not any(map(text.__contains__, chain(self._known, self._weak))):
            return text  # a page of the console asks this of thousands of short values
        return _hide(text, self._known_values, self._wrapped, self._weak_values)

    def real(self, text: str) -> str:
        """For files sent to people: all but a test's samples, such as `password="wrong"`."""
        return _hide(self.certain(text), self._unlike_samples)

    def found(self, text: str) -> list[tuple[int, str]]:
        """Each value that people would not be shown, after its offset."""
        spans = [*self._known_values(text), *shapes.issued_tokens(text), *self._guesses(text)]
        values = [(start, text[start:end]) for start, end in _merged(spans)]
        return [(start, value) for start, value in values if value != MASK]

    def _known_values(self, text: str) -> Iterator[Span]:
        found = (span for secret in self._known for span in _occurrences(secret, text))
        for start, end in _merged(found):
            if text[start:end] not in self._weak or _stands_alone(text, start, end):
                yield start, end

    def _guesses(self, text: str) -> Iterator[Span]:
        for find in (self._wrapped, *_GUESSERS):
            yield from find(text)

    def _inert_guesses(self, text: str) -> Iterable[Span]:
        spans = list(self._guesses(text))
        return inert_parts(text, spans) if spans else ()

    def _weak_values(self, text: str) -> Iterable[Span]:
        if not any(value in text for value in self._weak):
            return ()
        return (span for span in self._guesses(text) if text[slice(*span)] in self._weak)

    def _unlike_samples(self, text: str) -> Iterable[Span]:
        return (span for span in self._guesses(text) if not is_sample(text[slice(*span)]))

    def _wrapped(self, text: str) -> Iterator[Span]:
        """`base64` breaks its lines, which can cut a value in two. The whole block goes."""
        for block in _WRAPPED_BASE64.finditer(text):
            joined = "".join(block[0].split())
            if any(len(form) >= _SHORTEST_ENCODED and form in joined for form in self._known):
                yield block.span()


def _hide(text: str, *finders: Callable[[str], Iterable[Span]]) -> str:
    # A mask changes what its neighbours stand next to, so look again until nothing is new.
    for _ in range(_MAX_PASSES):
        masked = _mask(text, [span for find in finders for span in find(text)])
        if masked == text:
            break
        text = masked
    return text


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


def _is_weak(value: str) -> bool:
    """It could be part of a longer word or number by chance."""
    is_plain = _PLAIN_WORD.fullmatch(value) is not None
    return len(value) < _SHORT_SECRET or is_plain or is_stock_password(value)


def _stands_alone(text: str, start: int, end: int) -> bool:
    return bool(_WORD_START.match(text, start) and _WORD_END.match(text, end))


def _occurrences(value: str, text: str) -> Iterator[Span]:
    start = text.find(value)
    while start >= 0:
        yield start, start + len(value)
        start = text.find(value, start + len(value))


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _mask(text: str, spans: list[Span]) -> str:
    """Spans that overlap each other, or an earlier mask, become one mask."""
    if not spans:
        return text
    parts: list[str] = []
    done = 0
    for start, end in _merged([*spans, *_occurrences(MASK, text)]):
        parts += text[done:start], MASK
        done = end
    return "".join([*parts, text[done:]])


def redact_event(event: E, redactor: Callable[[str], str]) -> E:
    """The event with all its text redacted. Ids stay, because answers and results quote them."""
    redacted: E = _redact_value(event, redactor)
    return redacted


def redactor_for(event: Event, redactor: Redactor) -> Callable[[str], str]:
    return redactor.in_approval if isinstance(event, ApprovalRequested) else redactor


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
    finders = (shapes.issued_tokens, *_GUESSERS)
    inner = [value[start:end] for find in finders for start, end in find(value)]
    if re.match(r"[a-z][a-z0-9+.-]*://", value):
        parts = [*inner, *map(unquote, inner), *_opaque_parts_of_url(value)]
        if parts and all(map(is_stock_password, parts)):
            return parts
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
