"""A credential profile: a folder that a CLI takes for its own, and so a separate login."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class ProfileSupport:
    """How one CLI is given a profile."""

    variables: tuple[str, ...]  # each is set to the folder
    withheld: str  # a pattern for the variables that would choose another account or store
    logins: tuple[str, ...]  # what in the folder may hold a key. Commands need some of the rest


class ProfileEnvironment(Mapping[str, str]):
    """A view and not a copy, so that a variable that becomes a secret later leaves this too."""

    def __init__(self, usual: Mapping[str, str], support: ProfileSupport, folder: Path) -> None:
        self._usual = usual
        self._own = dict.fromkeys(support.variables, str(folder))
        self._withheld = re.compile(support.withheld)

    def __getitem__(self, name: str) -> str:
        if name in self._own:
            return self._own[name]
        if self._withheld.fullmatch(name):
            raise KeyError(name)
        return self._usual[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in {**self._usual, **self._own} if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
