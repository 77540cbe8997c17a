"""How near each agent is to the daily limit, and each account to its provider's."""

from dataclasses import dataclass

from agend.fleet.accounts import Account
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.messaging.buttons import Button
from agend.services.usage import subscriptions
from agend.services.usage.daily_limit import Allowance, DailyLimit
from agend.services.usage.figures import dollars
from agend.services.usage.store import SubscriptionLimit

NEARLY_USED_UP = 0.8


@dataclass(frozen=True, slots=True)
class Gauge:
    key: str
    name: str
    state: str
    used: float | None  # a share; None if it was not reported
    level: str  # "near", "over" or empty
    buttons: tuple[Button, ...] = ()


def of_agents(limit: DailyLimit, agents: Agents, text: Translator) -> list[Gauge]:
    """The nearest first."""

    def gauge(name: str, one: Allowance) -> Gauge:
        key = "activity.paused_at" if one.over else "activity.spent_of"
        state = text(key, spent=dollars(one.spent), limit=dollars(one.pauses_at))
        rows = limit.buttons(agents[name]) if one.over else ()
        level = "over" if one.over else "near" if one.near else ""
        return Gauge(name, name, state, round(one.used, 3), level, tuple(*rows))

    nearest = sorted(limit.allowances().items(), key=lambda item: -item[1].used)
    return [gauge(name, one) for name, one in nearest]


def of_accounts(
    limits: list[SubscriptionLimit], used_up: dict[str, float], text: Translator
) -> list[Gauge]:
    """`used_up` is when each account resets. A CLI can refuse a turn and report no figure."""
    gauges = []
    for key, at in used_up.items():
        state = f"{text('activity.used_up')} · {subscriptions.resets(at, text)}"
        gauges.append(Gauge(key, Account.from_key(key).title, state, 1, "over"))
    for limit in limits:
        used, state = limit.fraction or 0, " · ".join(subscriptions.state_of(limit, text))
        level = "over" if used >= 1 else "near" if used >= NEARLY_USED_UP else ""
        key, name = f"{limit.backend}:{limit.name}", subscriptions.name_of(limit)
        gauges.append(Gauge(key, name, state, limit.fraction, level))
    return gauges
