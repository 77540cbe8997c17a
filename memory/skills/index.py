"""What an agent is told about its skills: all of them once, and then only what changes."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from memory.journal import shorten
from memory.skills.catalogue import Skill, unshadowed
from memory.text import one_line

MAX_INDEXED = 100
DESCRIPTION_CHARS = 400

_WHOLE = (
    "[AgEnD] Your skills. When a task fits a description, load it by name with your skill tool, "
    "or else read that SKILL.md, and follow it. Paths in a skill are relative to its folder."
)
_CHANGED = "[AgEnD] New or changed skills. When a task fits one, load or read it afresh:"
_WITHDRAWN = "[AgEnD] These skills are withdrawn. Do not use them: "


def offered(skills: Sequence[Skill]) -> list[Skill]:
    return [skill for skill in unshadowed(skills) if not skill.manual][:MAX_INDEXED]


def brief(
    skills: Sequence[Skill],
    told: str | None,
    redact: Callable[[str], str],
    *,
    lost: bool,
    cli_lists: Collection[str] = (),
) -> tuple[str, str]:
    """What to say, and what to pass as `told` next time.

    The CLI itself lists the skills in the folders `cli_lists`, but may not say what has changed.
    """
    present = offered(skills)
    stamps = {skill.name: skill.stamp for skill in present}
    state = json.dumps(stamps)
    if state == told and not lost:
        return "", state
    known: dict[str, str] = json.loads(told or "{}")
    whole = lost or not known
    namesakes = Counter(skill.name for skill in skills)

    def is_news(skill: Skill) -> bool:
        # A CLI may skip a skill with no description, and may choose another of two namesakes.
        if skill.source in cli_lists and skill.description and namesakes[skill.name] == 1:
            return told is not None and known.get(skill.name) != skill.stamp
        return whole or known.get(skill.name) != skill.stamp

    news = list(filter(is_news, present))
    lines = [_WHOLE if whole else _CHANGED] if news else []
    lines += [_line(skill, redact) for skill in news]
    if gone := sorted(known.keys() - stamps.keys()):
        lines.append(_WITHDRAWN + ", ".join(gone))
    return "\n".join(lines), state


def _line(skill: Skill, redact: Callable[[str], str]) -> str:
    description = one_line(shorten(redact(skill.description), DESCRIPTION_CHARS))
    return f"- {skill.name}: {description} ({skill.main})"
