"""Where a quote comes from. Code decides that; what the words mean is for the check to say."""

import re
from collections.abc import Iterable

from memory.journal import EntryKind, JournalEntry
from memory.provenance import Evidence
from memory.text import fold, one_line

MAX_QUOTE_CHARS = 1_000

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# Words that `.`, `/`, `\`, `:` or `@` join, and a word that begins or ends as a path does.
_PLACE = re.compile(r"[\w~-]+(?:[./\\:@]+[\w~-]+)+|(?<![\w.])[./][a-z][\w-]*|[\w-]+/", re.ASCII)
_LINK = re.compile(r"\w+://[^\s\"'`<>()。、,]+")  # in any script
_PROSE = ("e.g", "i.e", "and/or")


def source_of(quote: str, entries: Iterable[JournalEntry]) -> JournalEntry | None:
    """The entry that holds the quote, preferring the person's own latest words."""
    needle = fold(quote).lstrip("\"'「 ").rstrip("\"'」.。! ")
    ranked = sorted(entries, key=lambda entry: (entry.kind is not EntryKind.USER, -entry.id))
    return next((entry for entry in ranked if needle and needle in fold(entry.text)), None)


def evidence_for(agent: str, quote: str, source: JournalEntry | None) -> Evidence:
    quote = one_line(quote)[:MAX_QUOTE_CHARS]
    if source is None:
        return Evidence(agent, quote)
    return Evidence(agent, quote, source.kind, source.at, source.person)


def unsaid(rule: str, exchange: str) -> list[str]:
    """The rule's paths, addresses and numbers that the exchange lacks.

    A planted rule needs these, and a paraphrase has no reason to add one.
    """
    rule, exchange = (_THOUSANDS.sub("", fold(text)) for text in (rule, exchange))
    places = (found.strip("./") for found in [*_LINK.findall(rule), *_PLACE.findall(rule)])
    named = (one for one in places if one not in _PROSE and not _NUMBER.fullmatch(one))
    missing = [one for one in named if not _occurs(one, exchange)]
    numbers = set(_NUMBER.findall(exchange))
    missing += [number for number in _NUMBER.findall(rule) if number not in numbers]
    return list(dict.fromkeys(missing))


def _occurs(place: str, text: str) -> bool:
    """Whole: `example.com` is not in `notexample.com`, nor in `example.com.au`."""
    return bool(re.search(rf"(?<![\w-]){re.escape(place)}(?!\.?[\w-])", text, re.ASCII))
