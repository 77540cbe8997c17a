"""On a backend that cannot stop a call, tells the person of one that a guard would have stopped."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from adapters.events import ToolFinished, ToolStarted
from adapters.recorded import recorded_call
from adapters.registry import BACKENDS, enforces_guards
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed, TurnFinished
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.guards import views
from agend.services.guards.in_force import ActiveGuard, GuardsInForce
from agend.services.guards.testing import locate
from memory.db import Database
from memory.journal import shorten

CALL_CHARS = 600


@dataclass(slots=True)
class _TurnSoFar:
    suspects: dict[str, tuple[ActiveGuard, str]] = field(default_factory=dict)  # by call id
    handled: Counter[str] = field(default_factory=Counter)  # calls that the gate saw, by guard
    reported: set[str] = field(default_factory=set)  # guards


@dataclass(eq=False, repr=False)
class Breaches:
    """Such a CLI still asks about some calls, after it reports them. So only an end tells."""

    db: Database
    chat: Chat
    text: Translator
    guards: GuardsInForce
    _turns: dict[str, _TurnSoFar] = field(default_factory=lambda: defaultdict(_TurnSoFar))

    def install(self, bus: Bus) -> None:
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnFinished, self._turn_finished)

    def handled(self, agent: Agent, by: ActiveGuard) -> None:
        self._turns[agent.name].handled[by.key] += 1

    def _observed(self, seen: Observed) -> None:
        agent = seen.agent
        if not agent.cli or enforces_guards(agent.cli.backend_name):
            return
        match seen.event:
            case ToolStarted() as started:
                self._suspect(agent, started)
            case ToolFinished(call_id) if call_id in self._turns[agent.name].suspects:
                self._conclude(agent, call_id)

    def _turn_finished(self, finished: TurnFinished) -> None:
        agent = finished.agent
        if agent.name in self._turns:
            for call_id in list(self._turns[agent.name].suspects):  # cut off as they ran
                self._conclude(agent, call_id)
            self.db.after_commit(partial(self._turns.pop, agent.name, None))

    def _suspect(self, agent: Agent, started: ToolStarted) -> None:
        directory = agent.configured.working_directory
        shown = started.detail or ", ".join(started.paths)
        call = recorded_call(started.name, started.category, shown, directory)
        if call.writes:
            call = replace(call, writes=tuple(locate(path, directory) for path in started.paths))
        if by := self.guards.verdict(agent.configured, call).by:
            self._turns[agent.name].suspects[started.call_id] = by, shown or started.name

    def _conclude(self, agent: Agent, call_id: str) -> None:
        turn = self._turns[agent.name]
        by, shown = turn.suspects[call_id]
        self.db.after_commit(partial(turn.suspects.pop, call_id, None))
        if turn.handled[by.key] > 0:
            self.db.after_commit(partial(turn.handled.subtract, [by.key]))
        elif by.key not in turn.reported:
            self.db.after_commit(partial(turn.reported.add, by.key))
            backend = BACKENDS[agent.conversation.backend or agent.settings.backend].title
            effect = views.effect(by.guard, self.text)
            words = f"{self.text('enforcing.breach', backend=backend, effect=effect)}\n{by.reason}"
            code = shorten(shown, CALL_CHARS)
            self.chat.post(
                Message(agent.address, words.strip(), Priority.ANSWER, code=code, buzz=True)
            )
