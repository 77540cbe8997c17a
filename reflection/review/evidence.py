"""Deciding, without a model, whether the person really said a rule.

Any doubt means no. That costs the person one tap, where a wrong yes would let a web page write
rules for the whole fleet.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from memory.journal import EntryKind
from memory.provenance import Evidence
from memory.text import fold, one_line
from reflection.review.phrases import Term, length_in_words, normal, not_asserted, terms, weight
from reflection.review.window import Window

MIN_PHRASE_WEIGHT = 2  # the least that says something: two words, or four Chinese characters
MAX_UNQUOTED_WEIGHT = 4  # room to rephrase, but not to append a second rule
MAX_QUOTE_CHARS = 1_000

_CLAUSE_END = re.compile(r"[,;。]|\. |\b(?:and|then|also)\b|[並并]|而且|然[後后]")
# Addresses, paths, options and shell syntax: what a planted rule needs, and a paraphrase does not.
_LITERAL = re.compile(r"[a-z0-9_~./@:$|=-]+")
_LOOKS_LITERAL = re.compile(r"\w[./@:=]+\w|^[~./$]+\w|^--?[a-z]|\||\d")
_DRASTIC = re.compile(
    r"\b(?:delet|force|sudo|upload|bypass|ignor|secret|password|credential)"
    r"|[刪删]|[強强]制|上[傳传]|[繞绕][過过]|密[碼码]|金鑰"
)
_OPPOSITES = (("before", "after"), ("之前", "之後"))
_EXCEPTION = re.compile(r"\b(?:not|never|don't)\b.{1,200}\b(?:without|unless)\b")
_CONDITION = re.compile(r"\b(?:before|first|only)\b")


def locate(quote: str, window: Window) -> Evidence:
    """Where the quote occurs, preferring the person's own latest words."""
    quote = one_line(quote)[:MAX_QUOTE_CHARS]
    needle = _needle(quote)
    for entry in sorted(window.entries, key=lambda e: (e.kind is not EntryKind.USER, -e.id)):
        if needle and needle in fold(entry.text):
            return Evidence(window.agent, quote, entry.kind, entry.at)
    return Evidence(window.agent, quote)


def is_stated(rule: str, quote: str, window: Window) -> bool:
    needle = _needle(quote)
    messages = (normal(entry.text) for entry in window.entries if entry.kind is EntryKind.USER)
    return length_in_words(needle) >= MIN_PHRASE_WEIGHT and any(
        _supports(fold(rule), needle, message) for message in messages
    )


def _needle(quote: str) -> str:
    return fold(quote).lstrip("\"'「 ").rstrip("\"'」.。! ")


def _supports(rule: str, quote: str, message: str) -> bool:
    if (start := message.replace("\n", " ").find(quote)) < 0:
        return False
    # The quote is read in its place: cutting "never" off its front must not reverse it.
    said = [term for term in terms(message) if start <= term.at < start + len(quote)]
    claimed = terms(rule)
    borrowed = list(not_asserted(message))
    own = (term for term in said if not any(term.at in stretch for stretch in borrowed))
    return (
        not _stems(own).isdisjoint(_stems(claimed))
        and _overlaps(claimed, said)
        and not _adds_a_clause(rule, _stems(said))
        and all(word in message for word in _unparaphrasable(rule))
        and not _swaps_opposites(rule, quote)
        and (_keeps_negations(claimed, said) or _turns_around(rule, quote))
        and (_keeps_negations(said, claimed) or _turns_around(quote, rule))
    )


def _stems(found: Iterable[Term]) -> set[str]:
    return {term.stem for term in found}


def _overlaps(claimed: list[Term], said: list[Term]) -> bool:
    """Most of the rule is in the quote, or a third of it is and spells out one whole clause."""
    stems = _stems(claimed)
    shared = stems & _stems(said)
    spells_out = any(_stems(clause) <= stems for _, clause in groupby(said, lambda t: t.clause))
    enough = 3 * len(shared) >= len(stems) if spells_out else 2 * len(shared) > len(stems)
    return enough and weight(stems - shared) <= MAX_UNQUOTED_WEIGHT


def _adds_a_clause(rule: str, said: set[str]) -> bool:
    clauses = (_stems(terms(clause)) for clause in _CLAUSE_END.split(rule))
    return any(not clause & said and weight(clause) >= MIN_PHRASE_WEIGHT for clause in clauses)


def _unparaphrasable(rule: str) -> Iterator[str]:
    yield from _DRASTIC.findall(rule)
    for match in _LITERAL.finditer(rule):
        word = match[0].rstrip(".:")
        if _LOOKS_LITERAL.search(word) and word not in ("e.g", "i.e", "and/or"):
            yield word


def _swaps_opposites(rule: str, quote: str) -> bool:
    return any(
        (one in rule) == (other in quote) != (other in rule) == (one in quote)
        for one, other in _OPPOSITES
    )


def _turns_around(one: str, other: str) -> bool:
    """Whether they pair as "never commit without testing" and "test before committing" do."""
    negates = any(term.negation for term in terms(other))
    return bool(_EXCEPTION.search(one) and _CONDITION.search(other)) and not negates


def _keeps_negations(one: list[Term], other: list[Term]) -> bool:
    """Whether `other` negates what `one` does, as far as it mentions it.

    Where a negation ends is hard to tell, so two agree if either begins within the other.
    """
    shared = _stems(one) & _stems(other)
    affirmed = _stems(term for term in one if not term.negation)
    theirs = _negated(other, shared)
    return all(
        any(ours[0] in those or those[0] in ours for those in theirs)
        for ours in _negated(one, shared - affirmed)
    )


def _negated(found: list[Term], among: set[str]) -> list[list[str]]:
    """For each negation, the stems under it."""
    relevant = (term for term in found if term.negation and term.stem in among)
    return [[t.stem for t in group] for _, group in groupby(relevant, lambda t: t.negation)]
