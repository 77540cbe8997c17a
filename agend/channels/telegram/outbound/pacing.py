"""What to write next, and when. This file knows no clock, database or network."""

import math
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from agend.channels.telegram.destination import Destination

WINDOW_SECONDS = 60.0
DRAFT_SECONDS = 1.0  # a chat takes about one write a second
PRIVATE_BURST = 5  # and lets a short burst pass
SPARE_SLOTS = 2  # background writes never take the last of the allowance
MOST_RESERVED = 0.8  # the share kept for answers when many agents are busy: 16 of 20
SLOWEST_USEFUL_REFRESH_SECONDS = 15  # progress that is slower than this moves to the board


class BackgroundRank(IntEnum):
    """The ranks after every `Priority`. These share one pace and take turns."""

    CHORE = 10  # also goes at once while the window is nearly empty
    PROGRESS = 11
    DRAFT = 12  # has a pace of its own, in the seconds that no other write uses


@dataclass(frozen=True, slots=True)
class PendingWrite:
    """Work that makes at most one call to Telegram."""

    name: str  # the same for as long as it waits
    run: Callable[[], Awaitable[None]]
    destination: Destination
    rank: int  # a `Priority` or a `BackgroundRank`
    position: float = 0  # lower has waited longer
    not_before: float = -math.inf
    may_be_passed: bool = False  # otherwise it holds up later writes of its destination and rank


@dataclass(frozen=True, slots=True)
class Allowance:
    per_minute: int
    spent: Sequence[float] = ()  # when each write ended, oldest first
    in_flight: int = 0
    paused_until: float = -math.inf
    last_background: float = -math.inf
    burst: int = 0  # if set, no more than this many may run ahead of an even pace

    def has_room_at(self, slots: float) -> float:
        """When one more write keeps the window within `slots` writes."""
        free = int(slots) - self.in_flight
        if free <= 0:
            return math.inf
        opens = self.spent[-free] + WINDOW_SECONDS if len(self.spent) >= free else -math.inf
        if 0 < self.burst <= len(self.spent):
            opens = max(
                opens, self.spent[-self.burst] + self.burst * WINDOW_SECONDS / self.per_minute
            )
        return max(opens, self.paused_until)


def background_share(per_minute: int, busy: int) -> float:
    """Writes a minute left over once each busy agent has a slot set aside for its answer."""
    return per_minute - min(busy + SPARE_SLOTS, MOST_RESERVED * per_minute)


def progress_interval(per_minute: int, busy: int) -> float:
    return WINDOW_SECONDS / background_share(per_minute, busy)


def can_serve(per_minute: int, busy: int) -> bool:
    """Whether this many agents can each have a progress message of their own."""
    refresh = busy * progress_interval(per_minute, busy)
    return busy <= 1 or refresh <= SLOWEST_USEFUL_REFRESH_SECONDS


def choose(
    writes: Iterable[PendingWrite], allowance: Allowance, busy: int, now: float
) -> PendingWrite | float:
    """The write to do now, or else the time at which to ask again if nothing changes."""
    soonest = math.inf
    held: set[tuple[Destination, int]] = set()
    for write in sorted(
        writes, key=lambda write: (min(write.rank, BackgroundRank.CHORE), write.position)
    ):
        if (write.destination, write.rank) in held:
            continue
        ready = max(write.not_before, _opens_at(write.rank, allowance, busy))
        if ready <= now:
            return write
        soonest = min(soonest, ready)
        if not write.may_be_passed:
            held.add((write.destination, write.rank))
    return soonest


def backoff(failures: int, longest: float) -> float:
    """Seconds to wait. The first retry is quick, since one dead connection is the usual cause."""
    return min(0.1 * 3.0 ** min(failures - 1, 20), longest)


def _opens_at(rank: int, allowance: Allowance, busy: int) -> float:
    limit = allowance.per_minute
    if rank < BackgroundRank.CHORE:
        return allowance.has_room_at(limit)
    if rank == BackgroundRank.DRAFT:
        quiet = allowance.spent[-1] + DRAFT_SECONDS if allowance.spent else -math.inf
        return max(quiet, allowance.paused_until)
    paced = max(
        allowance.has_room_at(max(limit - SPARE_SLOTS, 1)),
        allowance.last_background + progress_interval(limit, busy),
    )
    if rank == BackgroundRank.PROGRESS:
        return paced
    return min(paced, allowance.has_room_at(min(limit / 2, background_share(limit, busy))))
