"""What is known of the limits that each account's provider sets."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from agend.config import Instance
from agend.fleet.accounts import Account
from agend.locales import Translator
from agend.services.usage.store import SubscriptionLimit
from agend.stored import Key, Store
from agend.wording import duration

STALE_SECONDS = 600  # an older figure for a limit says how old it is

_USED_UP = Key[Mapping[str, float]]("context.used_up", {})


@dataclass(eq=False, repr=False)
class UsedUpAccounts:
    """Those on which a turn has failed at a limit. Each is named by its `Account.key`."""

    store: Store
    clock: Callable[[], float]

    def resets(self) -> dict[str, float]:
        return {key: at for key, at in self.store.get(_USED_UP).items() if at > self.clock()}

    def add(self, key: str, resets_at: float) -> None:
        self.store.set(_USED_UP, self.resets() | {key: resets_at})

    def discard(self, key: str) -> None:
        if (resets := self.resets()).pop(key, None):
            self.store.set(_USED_UP, resets)


def accounts_of(settings: Collection[Instance], backends: Collection[str]) -> set[str]:
    """The keys of those that agents with these settings use on these backends."""
    return {Account.of(one, backend).key for one in settings for backend in backends}


def name_of(limit: SubscriptionLimit) -> str:
    return f"{Account.from_key(limit.backend).title} · {limit.name.replace('_', ' ')}"


def state_of(limit: SubscriptionLimit, text: Translator) -> list[str]:
    parts = []
    if limit.fraction is not None:
        parts.append(text("usage.limit_used", percent=round(limit.fraction * 100)))
    if limit.resets_at:
        parts.append(resets(limit.resets_at, text))
    if (age := text.clock() - limit.seen_at) > STALE_SECONDS:
        parts.append(text("usage.limit_age", age=duration(age)))
    return parts


def resets(at: float, text: Translator) -> str:
    return text("usage.limit_resets", when=f"{text.local(at):%m-%d %H:%M}")
