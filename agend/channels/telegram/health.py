"""What is wrong now, for `agend health`."""

import structlog

from agend.health import Issue
from agend.locales import Translator

log = structlog.get_logger()


class ChannelHealth:
    def __init__(self, text: Translator) -> None:
        self._text = text
        self._issues: dict[str, Issue] = {}

    def describe(self, kind: str, **values: object) -> Issue:
        return Issue(
            self._text(f"telegram.{kind}", **values),
            self._text(f"telegram.{kind}_remedy", **values),
        )

    def report(self, source: str, kind: str, **values: object) -> None:
        """Each source has one issue at a time."""
        issue = self.describe(kind, **values)
        if self._issues.get(source) != issue:
            log.warning("telegram trouble", kind=kind, **values)
        self._issues[source] = issue

    def clear(self, source: str) -> None:
        if self._issues.pop(source, None):
            log.info("telegram trouble over", source=source)

    def issues(self) -> list[Issue]:
        return list(dict.fromkeys(self._issues.values()))
