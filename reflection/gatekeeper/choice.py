"""Choosing the sentences that carry most, wherever they stand."""

import heapq
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from reflection.gatekeeper.cues import Cue, Terms, Wording, repeats, size
from reflection.gatekeeper.history import HistoryTurn

_WEIGHTS = {Cue.DECISION: 16, Cue.RULE: 6, Cue.RISK: 5, Cue.FINDING: 3, Cue.DONE: 1, Cue.DID: 1}
_UNSETTLED = frozenset({Cue.QUESTION, Cue.UNDECIDED})
_BY_PERSON = 1.5
_SPECIFIC = 1.0
_DETAIL = 1.0  # the most that a sentence earns by its number of terms
_ENOUGH_TERMS = 8
_ROUTINE = 3.0  # lost each time that sentences which differ only in their numbers double
_MOST_ROUTINE = 9.0
_MAX_PATTERNS = 10_000
_SPARE = 200  # candidates beyond the limit, since some turn out to be repeats
_NAME_OR_NUMBER = re.compile(r"[\d`_/]|[^\s.] ?[A-Z]")


@dataclass(frozen=True, slots=True, order=True)
class RankedSentence:
    score: float
    position: int  # between equals, the later is more likely to be still true
    text: str = field(compare=False)
    terms: Terms = field(compare=False)
    cues: frozenset[Cue] = field(compare=False)
    source: HistoryTurn = field(compare=False)

    @property
    def is_binding(self) -> bool:
        """A decision, or a rule that the person laid down."""
        return Cue.DECISION in self.cues or (Cue.RULE in self.cues and self.source.by_person)


@lru_cache(maxsize=1_000)
def _weighed(cues: frozenset[Cue], by_person: bool) -> tuple[float, frozenset[Cue]]:
    """The score for these cues, and those that count: a question about a decision is none."""
    if not _UNSETTLED.isdisjoint(cues):
        return _BY_PERSON * by_person - 1, frozenset()
    return _BY_PERSON * by_person + sum(_WEIGHTS.get(cue, 0) for cue in cues), cues


class BestSentences:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._heap: list[RankedSentence] = []
        self._subjects: dict[Terms, RankedSentence] = {}
        self._patterns: Counter[int] = Counter()
        self._floor = -math.inf  # the score that a sentence must reach once the heap is full
        self._position = 0

    def read(
        self, sentence: str, wording: Wording, cues: frozenset[Cue], source: HistoryTurn
    ) -> None:
        self._position += 1
        score, cues = _weighed(cues, source.by_person)
        if score + _SPECIFIC + _DETAIL < self._floor:
            return
        if not (terms := wording.terms):
            return
        score += _SPECIFIC * bool(_NAME_OR_NUMBER.search(sentence))
        score += _DETAIL * min(size(terms) / _ENOUGH_TERMS, 1)
        if terms not in self._subjects:
            score -= self._routine(terms)
        if score < self._floor:
            return
        candidate = RankedSentence(score, self._position, sentence, terms, cues, source)
        if earlier := self._subjects.get(terms):
            # Said again, it moves to its new place: a choice may have been undone in between.
            if score > earlier.score - _WEIGHTS[Cue.FINDING]:
                self._subjects[terms] = candidate
            return
        self._subjects[terms] = candidate
        if len(self._heap) >= self._limit + _SPARE:
            del self._subjects[heapq.heappushpop(self._heap, candidate).terms]
            self._floor = self._heap[0].score
        else:
            heapq.heappush(self._heap, candidate)

    def best(self) -> list[RankedSentence]:
        """In the order that they were said."""
        chosen: list[RankedSentence] = []
        for candidate in sorted(self._subjects.values(), reverse=True):
            if len(chosen) == self._limit:
                break
            if not any(repeats(candidate.terms, other.terms) for other in chosen):
                chosen.append(candidate)
        return sorted(chosen, key=lambda candidate: candidate.position)

    def _routine(self, terms: Terms) -> float:
        if len(self._patterns) >= _MAX_PATTERNS:
            self._patterns.clear()
        pattern = hash(frozenset(filter(str.isalpha, terms)))
        self._patterns[pattern] += 1
        return min(_ROUTINE * math.log2(self._patterns[pattern]), _MOST_ROUTINE)
