"""What approving a skill or a wiki page would do to the files as they are now."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from adapters.redaction.redactor import Redactor
from agend.channels.web.pages.knowledge.recent import Recent
from agend.locales import Translator
from agend.refusals import explain
from agend.services.knowledge.skill_proposals import SkillProposals
from agend.services.knowledge.views import from_home
from memory.errors import Declined
from memory.proposals import Proposal, ProposalKind, ProposalState
from memory.skills.bundle import MAIN, Bundle, BundleFile, version_of
from memory.skills.diff import patch
from memory.skills.errors import SkillError
from memory.wiki import Wiki

REUSE_SECONDS = 2
SHOWN_CHARS = 40_000
CONTEXT_LINES = 3


@dataclass(frozen=True, slots=True)
class Preview:
    """Each text is redacted. `note` names the sentence that says what the patch is."""

    note: str = ""
    patch: str = ""
    request: str = ""
    present: str = ""
    place: str = ""
    problem: str = ""


@dataclass(eq=False, repr=False)
class Previews:
    text: Translator
    redact: Redactor
    skills: SkillProposals
    _recent: Recent[Preview] = field(init=False)

    def __post_init__(self) -> None:
        self._recent = Recent(self.text, REUSE_SECONDS)

    def of(self, proposal: Proposal) -> Preview:
        find = self._skill if proposal.kind is ProposalKind.SKILL else self._page
        return self._recent.get(proposal, lambda: find(proposal))

    def shown(self, words: str) -> str:
        whole = self.redact(words)
        if len(whole) <= SHOWN_CHARS:
            return whole
        return f"{whole[:SHOWN_CHARS]}\n\\ {self.text('knowledge.cut_short')}"

    def _skill(self, proposal: Proposal) -> Preview:
        try:
            location, present = self.skills.present(proposal)
        except SkillError as error:
            return Preview(request=proposal.change, problem=self.redact(explain(error, self.text)))
        is_stale = version_of(present) != proposal.base_version
        note, wanted = self._wanted(proposal, present)
        main = (present[MAIN].text or "") if MAIN in present else ""
        return Preview(
            note,
            self.shown(patch(present, wanted)),
            request="" if note == "asked_whole" else proposal.change,
            present="" if wanted != present else self.shown(main),
            place=from_home(location.folder),
            problem=self.text("knowledge.skill_changed") if is_stale else "",
        )

    def _wanted(self, proposal: Proposal, present: Bundle) -> tuple[str, Bundle]:
        """The agent writes a skill after approval. Until then there is at most a request."""
        is_running = proposal.state is ProposalState.APPROVED
        if is_running or proposal.state is ProposalState.FAILED:
            with suppress(SkillError):  # it may be half written
                if (draft := self.skills.draft(proposal).read()) and draft != present:
                    return "draft_so_far" if is_running else "draft_refused", draft
        if is_running:
            return "draft_not_begun", present
        if proposal.change.startswith("---\n"):  # front matter: the request is the whole file
            whole = {**present, MAIN: BundleFile(proposal.change.encode(errors="replace"))}
            return "asked_whole", whole
        return "asked", present

    def _page(self, proposal: Proposal) -> Preview:
        wiki, request = Wiki(Path(proposal.target)), proposal.change
        try:
            path, kept, added = wiki.addition(proposal.name, request, proposal.agent, date.today())
        except Declined as error:
            return Preview(request=request, problem=explain(error, self.text))
        except OSError as error:
            problem = self.text("skills.disk", path=wiki.directory, error=error.strerror)
            return Preview(request=request, problem=problem)
        if not added:
            return Preview("page_has_it", request=request, place=from_home(path))
        note = "page_added" if kept else "page_new"
        return Preview(note, self.shown(_appending(path.name, kept, added)), place=from_home(path))


def _appending(name: str, kept: str, added: str) -> str:
    """By hand, since `difflib` would compare a whole page to find what is already known."""
    old, new = kept.split("\n")[:-1], added.split("\n")[:-1]
    context = old[-CONTEXT_LINES:]
    start = len(old) - len(context) + 1
    lines = [
        f"diff --git a/{name} b/{name}",
        f"@@ -{start if old else 0},{len(context)} +{start},{len(context) + len(new)} @@",
        *(f" {line}" for line in context),
        *(f"+{line}" for line in new),
    ]
    return "\n".join(lines)
