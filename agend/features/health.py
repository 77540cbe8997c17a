"""What `agend health`, `agend status` and `agend ls` report."""

import os
import time
from collections.abc import Iterator
from dataclasses import asdict

from adapters.events import Cause, Failure, Outcome
from adapters.session import Json
from agend.features.answers import explain
from agend.features.status import activity, by_urgency
from agend.fleet.agent import Agent
from agend.fleet.bus import TurnFinished
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Stage
from agend.fleet.tables import Issue

# Failures that will come again until somebody acts, unlike a rate limit or one bad message.
LASTING = {
    Cause.TOO_OLD,
    Cause.NOT_LOGGED_IN,
    Cause.BILLING,
    Cause.USAGE_LIMIT,
    Cause.ACCOUNT,
    Cause.NOT_INSTALLED,
}


class Health:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._started_at = time.time()
        self._failures: dict[str, Failure] = {}  # of each agent's last turn

    def finished(self, finished: TurnFinished) -> None:
        failure, name = finished.ended.failure, finished.agent.name
        if failure and (failure.cause in LASTING or not finished.turn.sent):
            self._failures[name] = failure
        elif finished.ended.outcome is Outcome.COMPLETED:
            self._failures.pop(name, None)

    def issues(self) -> Iterator[Issue]:
        if self._fleet.db.locked:
            yield Issue(self._fleet.text("storage.locked"), self._fleet.text("storage.unlock"))
        for channel in self._fleet.chat.channels:
            yield from (Issue(reason, remedy) for reason, remedy in channel.issues())
        for name, failure in self._failures.items():
            if agent := self._fleet.agents.get(name):
                yield Issue(*explain(agent, failure), agent=name)

    def report(self, _: Json) -> Json:
        fleet = self._fleet
        issues = [issue for check in fleet.tables.checks for issue in check()]
        troubled = {issue.agent for issue in issues}
        return {
            "running": True,
            "pid": os.getpid(),
            "started_at": self._started_at,
            "config": str(fleet.config.path),
            "instances": {
                agent.name: _describe(agent) | {"healthy": agent.name not in troubled}
                for agent in by_urgency(fleet)
            },
            "issues": [asdict(issue) for issue in issues],
        }


def _describe(agent: Agent) -> Json:
    settings = agent.settings
    return {
        "state": agent.state,
        "activity": agent.fleet.redact(activity(agent)),
        "backend": settings.backend,
        "model": settings.model,
        "working_directory": str(settings.working_directory),
        "topic_id": settings.topic_id,
        "queued": agent.inbox.count(Stage.QUEUED),
    }


def install(fleet: Fleet) -> None:
    health = Health(fleet)
    fleet.bus.subscribe(TurnFinished, health.finished)
    fleet.tables.checks.append(health.issues)
    fleet.tables.requests["health"] = health.report
