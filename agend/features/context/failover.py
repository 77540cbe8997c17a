"""`model_failover`: a turn that hits a limit is taken again with the next model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from adapters.events import Cause
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import TurnBegan, TurnFinished
from agend.fleet.outcome import Outcomes
from agend.fleet.work import IS_RETRY
from agend.locales import Translator
from agend.stored import Key

FAILOVER_SECONDS = 15 * 60  # on a fallback model, when the provider names no reset time


@dataclass(frozen=True, slots=True)
class Fallback:
    on: str  # the backend
    usual: str | None  # the model to go back to
    until: float
    model: str = ""  # the one in its place
    tried: tuple[str | None, ...] = ()


_FALLBACK = Key[Fallback | None]("context.failover", None)


@dataclass(eq=False, repr=False)
class Failover:
    text: Translator
    clock: Callable[[], float]

    def install(self, bus: Bus, outcomes: Outcomes) -> None:
        outcomes.retry_if("failover", self._try_next_model)
        bus.subscribe(TurnBegan, self._before_turn)

    def _try_next_model(self, finished: TurnFinished) -> str | None:
        agent, settings, failure = finished.agent, finished.agent.settings, finished.ended.failure
        if failure is None or failure.cause not in (Cause.RATE_LIMIT, Cause.USAGE_LIMIT):
            return None
        if settings.backend != agent.configured.backend:
            return None  # the list names another backend's models
        resets_at = failure.resets_at
        until = resets_at.timestamp() if resets_at else self.clock() + FAILOVER_SECONDS
        fallback = _fallback(agent) or Fallback(settings.backend, settings.model, until)
        tried = (*fallback.tried, settings.model)
        model = next((model for model in settings.model_failover if model not in tried), None)
        if model is None:
            _go_back(agent)
            return None
        agent.override(settings.backend, "model", model)
        agent.store.set(_FALLBACK, replace(fallback, model=model, tried=tried))
        return self.text("context.failover", model=model)

    def _before_turn(self, began: TurnBegan) -> None:
        """Not for the retry itself, which could otherwise go round the list for ever."""
        fallback = _fallback(began.agent)
        if fallback and fallback.until <= self.clock() and not began.turn.work.tag(IS_RETRY):
            _go_back(began.agent)


def _fallback(agent: Agent) -> Fallback | None:
    """None also when the person has chosen a model or a backend since."""
    stored, now = agent.store.get(_FALLBACK), agent.settings
    return stored if stored and (stored.model, stored.on) == (now.model, now.backend) else None


def _go_back(agent: Agent) -> None:
    if fallback := _fallback(agent):
        agent.override(fallback.on, "model", fallback.usual)
    agent.store.delete(_FALLBACK)
