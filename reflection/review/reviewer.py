"""One review: fix the window, ask the model, check what it proposes, and close the window."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import structlog

from adapters.session import Query
from memory.errors import Declined
from memory.journal import Journal, shorten
from memory.knowledge import Knowledge
from memory.proposals import Proposal, ProposalKind
from memory.provenance import Evidence
from memory.rules.consolidation import Merge
from memory.rules.store import Rule
from memory.scopes import AgentScopes, Scope
from memory.skills.validation import NAME as SKILL_NAME
from memory.text import fold, one_line
from memory.wiki import Wiki
from reflection.cadence import ReviewKind
from reflection.review import provenance
from reflection.review.learner import Learner, Proposer
from reflection.review.prompts import SkillView, consolidation_query, review_query
from reflection.review.reply import AskModel, PlanReply, ReviewReply, SkillItem, WikiItem, parse
from reflection.review.window import Window, open_window

log = structlog.get_logger()

MAX_BODY_CHARS = 20_000
MAX_TITLE_CHARS = 200
MAX_ERROR_CHARS = 300

# Given an agent and the subjects of its Skill tool calls in the window, the skills it can use.
SkillsProvider = Callable[[AgentScopes, frozenset[str]], Sequence[SkillView]]


@dataclass(frozen=True, slots=True)
class ReviewTarget:
    """The agent under review, and its settings."""

    scopes: AgentScopes
    wiki: Path
    role: str = ""


@dataclass(frozen=True, slots=True)
class ReviewResult:
    """What a review added. A duplicate adds nothing, and a rule has yet to be checked."""

    rules: list[Rule] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rules) + len(self.proposals)


@dataclass(frozen=True, slots=True)
class LastReview:
    at: float
    kept: int
    failures: int  # in a row
    error: str


class Reviewer:
    def __init__(
        self,
        knowledge: Knowledge,
        journal: Journal,
        skills: SkillsProvider = lambda scopes, used: (),
    ) -> None:
        self._knowledge = knowledge
        self._journal = journal
        self._db = knowledge.db
        self._learner = Learner(knowledge, journal)
        self._skills = skills

    async def review(self, target: ReviewTarget, kind: ReviewKind, ask: AskModel) -> ReviewResult:
        """Findings and the window's closing commit together. A failure keeps it open.

        Raises `BadReply`, or whatever `ask` raises.
        """
        window = open_window(self._journal, target.scopes.agent, kind)
        is_for_skills = kind is ReviewKind.SKILL
        skills = self._skills(target.scopes, window.skills_used) if is_for_skills else ()
        reply = ReviewReply(verdict="no_action")
        if window.entries:
            reply = parse((await ask(self._query(target, window, skills))).text, ReviewReply)
        with self._db.transaction():
            if self._journal.bookmark(window.agent, kind.reader) != window.after:
                return ReviewResult()  # another review has closed this window meanwhile
            found = self._apply(reply, target, window, skills)
            self._journal.set_bookmark(window.agent, kind.reader, window.through)
            self._record(window.agent, kind, LastReview(time.time(), len(found), 0, ""))
        return found

    async def plan_consolidation(self, proposal: Proposal, ask: AskModel) -> None:
        """Raises `BadReply`, `Declined` if the plan does not hold, or whatever `ask` raises."""
        rules = self._knowledge.consolidation.subjects(proposal.scope_key)
        query = consolidation_query(rules, self._knowledge.rules.budget(proposal.scope_key))
        reply = parse((await ask(query)).text, PlanReply)
        plan = [Merge(merge.replaces, merge.text) for merge in reply.merges]
        self._knowledge.consolidation.attach(proposal, rules, plan)

    def last(self, agent: str, kind: ReviewKind) -> LastReview | None:
        sql = "SELECT at, kept, failures, error FROM reviews WHERE agent = ? AND kind = ?"
        row = self._db.one(sql, agent, kind)
        return LastReview(*row) if row else None

    def record_failure(self, agent: str, kind: ReviewKind, error: str) -> None:
        failures = last.failures if (last := self.last(agent, kind)) else 0
        error = shorten(one_line(self._knowledge.redact(error)), MAX_ERROR_CHARS)
        self._record(agent, kind, LastReview(time.time(), 0, failures + 1, error))

    def _record(self, agent: str, kind: ReviewKind, review: LastReview) -> None:
        self._db.put("reviews", {"agent": agent, "kind": kind, **asdict(review)})

    def _query(self, target: ReviewTarget, window: Window, skills: Sequence[SkillView]) -> Query:
        rules, redact = self._knowledge.rules, self._knowledge.redact
        try:
            index = Wiki(target.wiki).read_index()
        except (Declined, OSError) as error:
            log.warning("the wiki index cannot be read", wiki=str(target.wiki), error=str(error))
            index = ""
        skills = [
            replace(s, description=redact(s.description), text=redact(s.text)) for s in skills
        ]
        speakers = tuple(entry.person for entry in window.entries)
        scopes = replace(target.scopes, people=(*target.scopes.people, *speakers))
        about = {
            "name": scopes.agent,
            "role": redact(target.role),
            "project": Path(scopes.project).name,
        }
        unchecked = (one.rule for one in self._knowledge.candidates.of(scopes.agent))
        waiting = [*rules.pending(scopes), *unchecked]
        return review_query(window, about, rules.active(scopes), waiting, skills, redact(index))

    def _apply(
        self, reply: ReviewReply, target: ReviewTarget, window: Window, skills: Sequence[SkillView]
    ) -> ReviewResult:
        found = ReviewResult()
        if reply.verdict == "no_action":
            return found
        offer = self._knowledge.offer
        by = Proposer.SKILL_REVIEW if window.kind is ReviewKind.SKILL else Proposer.MEMORY_REVIEW
        for memory in reply.memories:
            with _skipping(window, "memory"):
                intake = self._learner.propose(memory, target.scopes, window.entries, by)
                if intake.is_new:
                    found.rules.append(intake.rule)
        for skill in reply.skills:
            with _skipping(window, "skill"):
                found.proposals.append(offer(self._skill(skill, target, window, skills)))
        for page in reply.wiki:
            with _skipping(window, "wiki"):
                found.proposals.append(offer(self._page(page, target, window)))
        return found

    def _skill(
        self, item: SkillItem, target: ReviewTarget, window: Window, skills: Sequence[SkillView]
    ) -> Proposal:
        if window.kind is not ReviewKind.SKILL:
            raise Declined("wrong_review")
        name = re.sub("[ _]", "-", fold(item.name))
        namesakes = [skill for skill in skills if skill.name in (item.name, name)]
        existing = min(namesakes, key=lambda skill: skill.scope != item.scope, default=None)
        if not existing and not SKILL_NAME.fullmatch(self._knowledge.redact(name)):
            raise Declined("bad_skill_name")
        change = self._body(item.change)
        return Proposal(
            ProposalKind.SKILL,
            target.scopes.key(existing.scope if existing else Scope(item.scope)),
            name=existing.name if existing else name,
            change=change,
            summary=self._title(item.summary or change),
            base_version=existing.version if existing else "",
            evidence=self._evidence(item.quote, window),
        )

    def _page(self, item: WikiItem, target: ReviewTarget, window: Window) -> Proposal:
        return Proposal(
            ProposalKind.WIKI,
            target.scopes.key(Scope.PROJECT),
            name=self._title(item.title),
            change=self._body(item.body),
            target=str(target.wiki),
            evidence=self._evidence(item.quote, window),
        )

    def _evidence(self, quote: str, window: Window) -> Evidence:
        quote = self._knowledge.redact(quote)
        source = provenance.source_of(quote, window.entries)
        return provenance.evidence_for(window.agent, quote, source)

    def _title(self, text: str) -> str:
        return shorten(one_line(self._body(text)), MAX_TITLE_CHARS)

    def _body(self, text: str) -> str:
        if not 0 < len(text) <= MAX_BODY_CHARS:
            raise Declined("empty_or_too_long", length=len(text), limit=MAX_BODY_CHARS)
        return self._knowledge.redact(text)


@contextmanager
def _skipping(window: Window, what: str) -> Iterator[None]:
    """One bad item does not cost the good ones beside it."""
    try:
        yield
    except Declined as refusal:
        log.info(
            "proposal skipped",
            agent=window.agent,
            kind=what,
            reason=refusal.reason,
            **refusal.values,
        )
