"""Open tasks: a sentence opens one, and a later sentence about the same thing closes it."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from itertools import islice

from reflection.gatekeeper.cues import Cue, Terms, Wording, size

MAX_OPEN = 1_000
SAME_SUBJECT = 0.75  # the share of a task's terms that a differently worded report must have
# A report is compared with only so many tasks, so that the time for one line is bounded.
_TASKS_PER_TERM = 12
_CANDIDATES = 4

_CLAUSE = re.compile(r"[;；，]\s*|, (?:but |and |mas |so )?| (?:but|mas) ")
_TICKET = re.compile(r"[a-z]+-\d+")
_CHECK_BOX = re.compile(r"\[([ xX])\]\s*")
_OPENS = frozenset({Cue.TASK, Cue.OWED})
_CLOSES = frozenset({Cue.DONE, Cue.DID})
_NOT_OWED = frozenset({Cue.DECISION, Cue.NARRATION})
_RELEVANT = _OPENS | _CLOSES
_NO_REPORT = frozenset({Cue.UNFINISHED, Cue.QUESTION})
_MAKING = "add fix"  # all that "X is done" says was done to X; it may not have been deployed


@dataclass(frozen=True, slots=True)
class OpenTask:
    text: str
    terms: Terms
    explicit: bool  # marked as a task, not just worded like one
    turn: int
    source: str  # the message that it is from


class OpenTasks:
    def __init__(self) -> None:
        self._tasks: dict[int, OpenTask] = {}  # oldest first
        self._by_subject: dict[Terms, int] = {}
        self._by_term: dict[str, dict[int, None]] = {}
        self._making = Wording(_MAKING).terms
        self._count = 0
        self._turn, self._message = 0, ""
        self.forgotten = 0  # pushed out by `MAX_OPEN`

    def move_to(self, turn: int, message: str) -> None:
        self._turn, self._message = turn, message

    def read(self, sentence: str, wording: Wording, heading: Set[Cue]) -> bool:
        """Take in the message's next sentence. True if it opens a task."""
        if sentence[0] == "[" and (box := _CHECK_BOX.match(sentence)):
            text = sentence[box.end() :]
            if box[1] != " ":
                return self._close(Wording(text))
            return self._open(text, Wording(text), explicit=True)
        cues = wording.cues
        if _RELEVANT.isdisjoint(cues) and not heading:
            if (past := wording.meaning.past) and not self._by_term.keys().isdisjoint(past):
                self._close_by_verb(wording)
            return False
        if not _CLOSES.isdisjoint(cues) and Cue.QUESTION not in cues:
            clauses = _CLAUSE.split(sentence)
            parts = [Wording(clause) for clause in clauses] if len(clauses) > 1 else [wording]
            if any(map(_reports_done, clauses, parts)):
                return self._read_report(clauses, parts)
            if not _asks(cues):
                self._close_despite_doubts(wording)
        if _asks(cues) or _asks(heading):
            return self._open(sentence, wording, Cue.TASK in cues | heading)
        if _CLOSES & heading and Cue.UNFINISHED not in cues | heading:
            self._close(wording)
        return False

    def best(self, limit: int) -> list[OpenTask]:
        """In the order given. When there are too many, explicit and recent ones win."""
        ranked = sorted(self._tasks, key=lambda key: (self._tasks[key].explicit, key), reverse=True)
        return [self._tasks[key] for key in sorted(ranked[:limit])]

    def _read_report(self, clauses: list[str], parts: list[Wording]) -> bool:
        """As in "The migration is done, but we still need to update the docs"."""
        opened = False
        for clause, part in zip(clauses, parts, strict=True):
            if _reports_done(clause, part):
                # In "Done, the README has the new flags", the other clauses say what is done.
                self._close(part if part.terms else Wording(", ".join(clauses)))
            elif _asks(part.cues):
                opened |= self._open(clause, part, Cue.TASK in part.cues)
        return opened

    def _open(self, text: str, wording: Wording, explicit: bool) -> bool:
        if not wording.terms or text.endswith(":"):
            return False
        task = OpenTask(text, wording.terms, explicit, self._turn, self._message)
        if task.terms in self._by_subject:
            earlier = self._remove(self._by_subject[task.terms])
            task = replace(earlier, explicit=earlier.explicit or explicit, turn=self._turn)
        elif len(self._tasks) >= MAX_OPEN:
            self._remove(next(iter(self._tasks)))
            self.forgotten += 1
        self._count += 1
        self._tasks[self._count] = task
        self._by_subject[task.terms] = self._count
        for term in task.terms:
            self._by_term.setdefault(term, {})[self._count] = None
        return True

    def _close(self, wording: Wording) -> bool:
        """Always false: a report opens nothing."""
        report = wording.terms
        if report in self._by_subject:
            self._remove(self._by_subject[report])
        elif report:
            implied = frozenset() if Cue.DID in wording.cues else self._making
            self._close_among(self._nearest(report), report, implied)
        else:  # a bare "Done." can only mean the one task of the turn before
            newest = islice(reversed(self._tasks), 2)
            last = [key for key in newest if self._tasks[key].turn >= self._turn - 1]
            if len(last) == 1 and self._tasks[last[0]].turn < self._turn:
                self._remove(last[0])
        return False

    def _close_by_verb(self, wording: Wording) -> None:
        """As "I benchmarked the importer" does to "benchmark the importer"."""
        if _NO_REPORT.isdisjoint(wording.cues):
            keys = self._nearest(wording.terms)
            keys = [key for key in keys if _is_carried_out(self._tasks[key], wording.meaning.past)]
            self._close_among(keys, wording.terms, frozenset())

    def _close_despite_doubts(self, wording: Wording) -> None:
        """In "Added a retry when it fails", the "when" may be the task's own."""
        for key in self._nearest(wording.terms):
            task = self._tasks[key]
            quoted = task.explicit and task.terms <= wording.terms
            if quoted and Wording(task.text).meaning.doubts == wording.meaning.doubts:
                self._remove(key)

    def _nearest(self, report: Terms) -> list[int]:
        """The tasks that share most terms with the report."""
        known = self._by_term.keys() & report
        if len(known) < min(2, len(report)):  # too little for any task but one of a single word
            key = self._by_subject.get(frozenset(known))
            return [key] if key else []
        shared: dict[int, int] = {}
        for term in sorted(known):
            for key in islice(reversed(self._by_term[term]), _TASKS_PER_TERM):
                shared[key] = shared.get(key, 0) + 1
        return sorted(shared, key=shared.__getitem__, reverse=True)[:_CANDIDATES]

    def _close_among(self, keys: list[int], report: Terms, implied: Terms) -> None:
        subjects = {key: self._tasks[key].terms for key in keys}
        closed = [key for key, terms in subjects.items() if terms <= report]
        if not closed:
            similar = [key for key in keys if _same_subject(subjects[key], report, implied)]
            closed = similar if len(similar) == 1 else []  # if it could mean either, keep both
        for key in closed:
            self._remove(key)

    def _remove(self, key: int) -> OpenTask:
        task = self._tasks.pop(key)
        del self._by_subject[task.terms]
        for term in task.terms:
            del self._by_term[term][key]
            if not self._by_term[term]:
                del self._by_term[term]
        return task


def _asks(cues: Set[Cue]) -> bool:
    if Cue.NOTHING_OWED in cues or Cue.QUESTION in cues:
        return False
    return Cue.TASK in cues or (Cue.OWED in cues and _NOT_OWED.isdisjoint(cues))


def _reports_done(clause: str, wording: Wording) -> bool:
    cues = wording.cues
    if _CLOSES.isdisjoint(cues) or Cue.UNFINISHED in cues or clause.endswith(":"):
        return False
    if not _asks(cues):
        return True
    # "The follow-up with legal is done" closes; "TODO: list the closed tickets" opens.
    label, colon, _ = clause.replace("：", ":").partition(":")
    return Cue.DONE in (Wording(label).cues if colon else cues) and Cue.OWED not in cues


def _is_carried_out(task: OpenTask, past: Terms) -> bool:
    if past.isdisjoint(task.terms):
        return False
    wording = Wording(task.text)
    verb = wording.verb - wording.meaning.past  # "TODO: failed uploads" has none
    return not past.isdisjoint(verb)


def _same_subject(task: Terms, report: Terms, implied: Terms) -> bool:
    """`implied` are the verbs of a task that the report need not repeat."""
    shared = task & report
    if 2 * len(shared) < len(report) and 2 * len(shared) < len(task):
        return False
    if _numbered(task - report) and _numbered(report - task):
        return False  # ticket 12 is not ticket 13
    common = size(shared)
    if report <= task:
        return (
            common >= 2 or 2 * common >= max(size(task), 2) or any(map(_TICKET.fullmatch, report))
        )
    needed = task - (implied - report) if common >= 2 else task
    return common >= SAME_SUBJECT * size(needed) or (common >= 3 and common >= 0.8 * size(report))


def _numbered(terms: Terms) -> bool:
    return not all(map(str.isalpha, terms))
