"""The overview in words that fit a phone. No I/O."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, zip_longest
from pathlib import PurePath

from agend.locales import Translator
from agend.services.overview.entries import Entry, Standing
from agend.wording import age, clip, some_of

ENTRIES_IN_A_MESSAGE = 12
SHOWN_CHARS = 100  # of a line: under three rows on a phone
FILES_SHOWN = 3
FILE_CHARS = 24


def heading(standing: Standing, count: int, text: Translator) -> str:
    return text("overview.heading", group=text(f"overview.{standing}"), count=count)


def details(entry: Entry) -> list[str]:
    lines = [clip(line, SHOWN_CHARS) for line in (entry.line, *entry.notes) if line]
    if entry.changed:
        names = [clip(PurePath(path).name, FILE_CHARS) for path in entry.changed]
        lines.append(f"✏️ {some_of(names, FILES_SHOWN)}")
    return lines


def sections(shown: Sequence[Entry], every: Sequence[Entry], text: Translator) -> list[str]:
    """Each heading counts its whole group, though only some of it may be shown."""
    counts = Counter(entry.standing for entry in every)
    return [
        "\n".join([heading(standing, counts[standing], text), *(_block(e, text) for e in alike)])
        for standing, alike in groupby(shown, lambda entry: entry.standing)
    ]


def sample(entries: Sequence[Entry]) -> list[Entry]:
    """A message's worth, taken from the groups in turn so that none is left out."""
    groups = [list(alike) for _, alike in groupby(entries, lambda entry: entry.standing)]
    in_turn = [entry for row in zip_longest(*groups) for entry in row if entry]
    return sorted(in_turn[:ENTRIES_IN_A_MESSAGE], key=entries.index)


def _block(entry: Entry, text: Translator) -> str:
    """The name begins its line, where `Message.mentions` makes it a link."""
    title = f"{entry.agent} · {age(entry.since, text)}" if entry.since else entry.agent
    return "\n".join([title, *(f"   {line}" for line in details(entry))])
