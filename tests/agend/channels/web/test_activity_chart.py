import pytest

from agend.channels.web.pages.activity.chart import Column, Piece, draw
from agend.channels.web.pages.activity.measures import COST, TOKENS


def chart_of(*stacks, measure=TOKENS):
    columns = [
        Column(str(day), [Piece("first", amount, "") for amount in stack])
        for day, stack in enumerate(stacks)
    ]
    return draw(columns, measure.tick, measure.least_step)


def test_pieces_are_stacked_to_one_scale_without_gaps():
    first, second, empty = chart_of([100, 0, 300], [200], []).bars

    assert [(one.y, one.height) for one in first.segments] == [(75, 25), (0, 75)]
    assert [(one.y, one.height) for one in second.segments] == [(50, 50)]
    assert [bar.top for bar in (first, second, empty)] == [0, 50, 100]
    assert 0 < first.x < first.x + first.width < second.x < empty.x + empty.width < 100


@pytest.mark.parametrize(
    ("measure", "stack", "labels"),
    [
        (TOKENS, [0], "0 1"),
        (TOKENS, [2], "0 1 2"),
        (TOKENS, [1_000_001], "0 500k 1M 1.5M"),
        (TOKENS, [4_200_000_000], "0 1,000M 2,000M 3,000M 4,000M 5,000M"),
        (COST, [0.1, 0.2], "$0 $0.10 $0.20 $0.30"),
        (COST, [0.00004], "$0 $0.001"),
        (COST, [73], "$0 $20 $40 $60 $80"),
    ],
)
def test_the_scale_is_in_round_numbers_that_reach_the_highest_bar(measure, stack, labels):
    ticks = chart_of(stack, measure=measure).ticks

    assert [tick.label for tick in ticks] == labels.split()
    assert (ticks[0].y, ticks[-1].y) == (100, 0)


def test_a_month_has_as_many_labels_as_fit_a_phone_and_today_has_one():
    labels = [bar.label for bar in chart_of(*[[1]] * 30).bars if bar.label]

    assert labels == ["4", "9", "14", "19", "24", "29"]
