"""Why a skill was left as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SkillError(Exception):
    """`reason` and `values` select a sentence in the person's language."""

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__(reason, values)
        self.reason = reason
        self.values = values


class StaleSkill(SkillError):
    """The skill is no longer the version that a change was made against."""

    def __init__(self, present: str) -> None:
        super().__init__("changed_since")
        self.present = present


@contextmanager
def touching(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SkillError("disk", path=path, error=error.strerror or error) from error
