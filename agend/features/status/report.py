"""What `agend health`, `agend status` and `agend ls` report."""

import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from adapters.events import Cause, Failure
from adapters.redaction.redactor import Redactor
from adapters.session import Json
from agend.config.live import LiveConfig
from agend.control.server import ControlServer
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import TurnFinished
from agend.fleet.failures import explain
from agend.fleet.inbox import Stage
from agend.health import Health, Issue
from agend.services.overview.entries import Entry
from agend.services.overview.service import Overview
from agend.services.status import StatusLines
from memory.db import Database

# Failures that will come again until somebody acts, unlike a rate limit or one bad message.
LASTING = {
    Cause.NOT_INSTALLED,
    Cause.TOO_OLD,
    Cause.NOT_LOGGED_IN,
    Cause.BILLING,
    Cause.USAGE_LIMIT,
    Cause.ACCOUNT,
}


@dataclass(eq=False, repr=False)
class HealthReport:
    db: Database
    redact: Redactor
    config: LiveConfig
    agents: Agents
    status: StatusLines
    overview: Overview
    health: Health
    _started_at: float = field(default_factory=time.time)
    _failures: dict[str, Failure] = field(default_factory=dict)  # of each agent's last turn

    def install(self, bus: Bus, server: ControlServer) -> None:
        bus.subscribe(TurnFinished, self._finished)
        self.health.add_check(self._issues)
        server.requests["health"] = self._report

    def _finished(self, finished: TurnFinished) -> None:
        failure, name = finished.ended.failure, finished.agent.name
        if failure and failure.cause is Cause.UNGUARDED:  # reported for as long as it has guards
            self._failures.pop(name, None)
        elif failure and (failure.cause in LASTING or not finished.sent):
            self._failures[name] = failure
        elif finished.completed:
            self._failures.pop(name, None)

    def _issues(self) -> Iterator[Issue]:
        text = self.config.text
        if self.db.locked:
            yield Issue(text("storage.locked"), text("storage.unlock"))
        elif errors := self.db.write_errors:
            yield Issue(text("storage.unwritable", reason=errors[0]), text("storage.make_room"))
        for name, failure in self._failures.items():
            if agent := self.agents.get(name):
                yield Issue(*explain(agent, failure, text), agent=name)

    def _report(self, _: Json) -> Json:
        issues = self.health.issues()
        troubled = {issue.agent for issue in issues}
        return {
            "running": True,
            "pid": os.getpid(),
            "started_at": self._started_at,
            "locale": self.config.text.locale,
            "config": str(self.config.current.path),
            "instances": {
                entry.agent: self._describe(entry) | {"healthy": entry.agent not in troubled}
                for entry in self.overview.entries(self.agents)
            },
            "issues": [asdict(issue) for issue in issues],
        }

    def _describe(self, entry: Entry) -> Json:
        agent = self.agents[entry.agent]
        settings = agent.settings
        profile = settings.options_for(settings.backend).credential_profile
        return {
            "state": agent.state,
            "activity": self.redact(self.status.activity(agent)),
            "backend": settings.backend,
            **({"credential_profile": profile} if profile else {}),
            "model": settings.model,
            "working_directory": str(settings.working_directory),
            "topic_id": settings.topic_id,
            "queued": agent.inbox.count(Stage.QUEUED),
            "group": entry.standing,
            "since": entry.since,
            "last_line": entry.line,
            "notes": list(entry.notes),
            "changed": list(entry.changed),
            "link": entry.link or None,
        }
