"""The copy of a skill that an agent edits, and what the agent is asked to do with it."""

import re
from dataclasses import dataclass
from pathlib import Path

from memory.proposals import Proposal
from memory.skills.bundle import MAIN, Bundle, read_bundle, write_bundle
from memory.skills.errors import SkillError, touching
from memory.skills.swap import remove
from memory.skills.validation import MAX_FIELD_CHARS, PRIVILEGED_FIELDS

GIVING_UP = "NOT VERIFIED"
_GAVE_UP = re.compile(rf"^[ \t*_#>`]*{GIVING_UP}", re.MULTILINE)

_REQUEST = """\
[AgEnD] A skill update from your recent work was approved. {task}

The draft is {main}
Edit only in its folder. AgEnD checks the draft and publishes it when this turn ends.

What the skill should come to say:
<change>
{change}
</change>

- SKILL.md opens with YAML front matter between `---` lines: `name: {name}`, and a `description` \
of what it does and when to use it, in at most {limit} characters. The instructions follow.
- Keep what is still true, and keep it short. Scripts and references may go beside it.
- Refer to the skill's own files by relative path, and link to no file outside it. Put in no \
secret. Do not add or change {privileged}.
- Verify it: check each step and command against what worked, and try what is safe to try. Do \
nothing with lasting effects for the sake of a test.

End with a line or two on what you verified. If the change is wrong, or your check fails, begin \
your reply with {giving_up} and say why: then nothing is published."""


@dataclass(frozen=True, slots=True)
class Draft:
    drafts: Path  # the agent may write anything below this
    proposal: Proposal

    @property
    def folder(self) -> Path:
        return self.drafts / self.proposal.id / self.proposal.name

    def start_from(self, bundle: Bundle) -> None:
        with touching(self.folder):
            self.drafts.mkdir(parents=True, exist_ok=True)
            self.discard()
            write_bundle(bundle, self.drafts, self.proposal.id, self.proposal.name)

    def request(self, last_problem: str = "") -> str:
        new = not self.proposal.base_version
        text = _REQUEST.format(
            task="Write this new skill." if new else "Read the present skill, then repair it.",
            main=self.folder / MAIN,
            change=self.proposal.change,
            name=self.proposal.name,
            limit=MAX_FIELD_CHARS["description"],
            privileged=" or ".join(f"`{field}`" for field in PRIVILEGED_FIELDS),
            giving_up=GIVING_UP,
        )
        again = f"\n\nAn earlier draft was thrown away, for this reason: {last_problem}"
        return text + again if last_problem else text

    def read(self) -> Bundle:
        return read_bundle(self.drafts, self.proposal.id, self.proposal.name, hard_links=False)

    def collect(self, answer: str) -> Bundle:
        """The files as the agent left them, given the answer that ended its turn."""
        if _GAVE_UP.search(answer):
            raise SkillError("not_verified")
        bundle = self.read()
        for path, file in bundle.items():
            if bytes(self.folder) in file.content:
                raise SkillError("names_draft", path=path)
        return bundle

    def discard(self) -> None:
        remove(self.folder.parent)
