"""Why a skill was left as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory.errors import Declined


class SkillError(Declined):
    area = "skills"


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
