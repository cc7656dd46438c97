import numpy as np
import pytest

import gym_dp as dp
from gym_dp.model.labels import Names, in_natural_order, printable, quoted

RING = {"a": {0: [(1.0, "b", 1.0, False)]}, "b": {0: [(1.0, "a", 1.0, False)]}}


@pytest.mark.parametrize(
    ("labels", "asked", "number"),
    [(None, 2, 2), ("xyz", "y", 1), ("xyz", np.int64(2), 2), ([2, 0, 1], 2, 0), (["5", "1", "0"], 0, 2)],
)
def test_a_label_wins_over_a_number(labels, asked, number):
    assert Names("state", 3, labels).number(asked) == number


@pytest.mark.parametrize(
    ("labels", "asked"),
    [(None, 3), (None, -1), (None, "0"), ([5, 6, 7], 0), ([0.5, 1.5, 2.5], 1), ("xyz", [0])],
)
def test_a_number_that_could_be_a_label_is_not_guessed(labels, asked):
    with pytest.raises(dp.ModelError):
        Names("state", 3, labels).number(asked)


def test_numbers_sort_and_other_labels_keep_their_order():
    assert in_natural_order(["10", "9", "-1", "9"]) == ["-1", "9", "10"]
    assert in_natural_order(["b", 2, 1, "b"]) == ["b", 2, 1]


def test_a_label_cannot_drive_or_flood_the_terminal():
    assert printable("\x1b[31mé\n") == "\\x1b[31mé\\n"
    assert quoted("\x1b") == '"\\x1b"'
    assert len(quoted("x" * 10**6)) < 200


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (None, [0.5, 0.5]),
        ("b", [0, 1]),
        (0, [1, 0]),
        ({"a": 0.25, "b": 0.75}, [0.25, 0.75]),
        ([0, 1], [0, 1]),
    ],
)
def test_the_ways_to_give_a_start(start, expected):
    assert dp.MDP.from_P(RING, start=start).start.tolist() == expected


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ("bb", 'start: there is no state "bb"; did you mean "b"'),
        ({"a": 0.5}, "sum to 0.5"),
        ({"a": 2, "b": -1}, 'state "b" is -1'),
        ({"a": "all"}, "'all', not a number"),
        ([np.nan, 1], 'state "a" is nan'),
        (["a", "b"], "give one state"),
        ({"a", "b"}, "give one state"),
        ([1.0], "2 probabilities"),
    ],
)
def test_a_wrong_start_is_named(start, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.MDP.from_P(RING, start=start)
