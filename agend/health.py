"""What is wrong now, for `agend health`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Issue:
    reason: str
    remedy: str
    agent: str | None = None


class Health:
    def __init__(self) -> None:
        self._checks: list[Callable[[], Iterable[Issue]]] = []

    def add_check(self, check: Callable[[], Iterable[Issue]]) -> None:
        self._checks.append(check)

    def issues(self) -> list[Issue]:
        found = (issue for check in self._checks for issue in check())
        return sorted(found, key=lambda issue: (issue.agent or "", issue.reason))
