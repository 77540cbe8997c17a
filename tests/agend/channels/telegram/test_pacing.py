import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agend.channels.telegram.outbound.pacing import (
    Allowance,
    BackgroundRank,
    PendingWrite,
    can_serve,
    choose,
    progress_interval,
)
from agend.messaging.address import AgentThread
from agend.messaging.messages import Priority

ARRIVALS = st.lists(
    st.tuples(
        st.sampled_from([0, 0, 0, 1, 5, 70]),  # seconds after the one before
        st.sampled_from("abc"),
        st.sampled_from([*Priority, BackgroundRank.CHORE, BackgroundRank.PROGRESS]),
    ),
    min_size=10,
    max_size=50,
)


def write_to(agent, rank, position=0):
    return PendingWrite(str(position), None, AgentThread(agent), rank, position)


def play(arrivals, per_minute, busy, pause):
    """Every write, with when it was written. A 429 holds the chat until `pause`."""
    now, coming, waiting, written = 0, [], [], []
    for position, (gap, agent, rank) in enumerate(arrivals):
        now += gap
        coming.append((now, write_to(agent, rank, position)))
    now = 0
    while coming or waiting:
        while coming and coming[0][0] <= now:
            waiting.append(coming.pop(0)[1])
        background = [at for at, write in written if write.rank >= BackgroundRank.CHORE]
        spent = [at for at, _ in written]
        allowance = Allowance(per_minute, spent, 0, pause, max(background, default=-math.inf))
        step = choose(waiting, allowance, busy, now)
        if isinstance(step, PendingWrite):
            assert (
                step.rank == min(write.rank for write in waiting)
                or step.rank >= BackgroundRank.CHORE
            )
            waiting.remove(step)
            written.append((now, step))
        else:
            later = min([step, *(at for at, _ in coming[:1])])
            assert now < later < math.inf
            now = later
    return written


@settings(max_examples=60)
@given(ARRIVALS, st.sampled_from([1, 2, 3, 7, 20]), st.integers(0, 30), st.sampled_from([0, 45]))
def test_everything_is_written_in_order_and_within_the_allowance(arrivals, limit, busy, pause):
    written = play(arrivals, limit, busy, pause)
    assert sorted(write.position for _, write in written) == list(range(len(arrivals)))
    for number, (at, write) in enumerate(written):
        assert at >= pause
        in_window = sum(earlier + 60 > at for earlier, _ in written[: number + 1])
        assert in_window <= (limit if write.rank < BackgroundRank.CHORE else max(limit - 2, 1))
        lane = (
            j
            for _, j in written[:number]
            if (j.destination, j.rank) == (write.destination, write.rank)
        )
        assert all(earlier.position < write.position for earlier in lane)


@pytest.mark.parametrize("busy", [0, 1, 3, 14, 24])
def test_the_progress_interval_follows_the_formula(busy):
    assert progress_interval(20, busy) == 60 / (20 - min(busy + 2, 16))


@pytest.mark.parametrize(("per_minute", "most"), [(1, 1), (20, 3), (60, 11)])
def test_the_number_of_agents_served_one_by_one_derives_from_the_allowance(per_minute, most):
    assert max(busy for busy in range(50) if can_serve(per_minute, busy)) == most


def test_an_answer_takes_the_last_slot_unless_a_write_in_flight_has_it():
    answer = write_to("web", Priority.ANSWER)
    assert choose([answer], Allowance(20, [0] * 19), 0, now=1) is answer
    assert choose([answer], Allowance(20, [0] * 19, in_flight=1), 0, now=1) == 60


def test_a_private_chat_takes_a_short_burst_and_then_one_write_a_second():
    spent, now = [], 0
    while len(spent) < 70:
        now = max(now, Allowance(60, spent, burst=5).has_room_at(60))
        spent.append(now)
    assert spent[:11] == [0] * 5 + [5] * 5 + [10]
    assert spent[-1] == 65
