"""Small models, each of which some slip gets wrong.

Rewards are large and discounts at most 0.9, so that a slip costs far more than any sensible theta does.
None is undiscounted: right code may divide by 1 - gamma, or stop at a change below theta (1 - gamma) / gamma.
"""

from __future__ import annotations

import random
from typing import NamedTuple, TypeAlias

from gym_dp.model.mdp import Outcome

Table: TypeAlias = dict[int, dict[int, list[Outcome]]]

TOL = 0.25
"""Stopping at theta = 0.01 leaves an error of at most 0.09 in a value."""
GAINS, COSTS = "a corridor of gains", "a corridor of costs"
"""These two differ in little but their sign."""
CANCELLING = "gains and costs that cancel"
"""From its third sweep on, the changes add up to 0."""


class Case(NamedTuple):
    title: str
    gamma: float
    P: Table


def _to(state: int, reward: float, chance: float = 1.0) -> Outcome:
    return chance, state, float(reward), False


def _end(state: int, reward: float, chance: float = 1.0) -> Outcome:
    return chance, state, float(reward), True


def _table(*states: list[list[Outcome]], ends: bool = True) -> Table:
    """If it `ends`, a last state follows that is terminal, as Gymnasium writes one."""
    last = [[_end(len(states), 0)] for _ in states[0]]
    return {state: dict(enumerate(actions)) for state, actions in enumerate([*states, *[last] * ends])}


def _corridor(sign: int, leaving: int) -> Table:
    """What waits at the far end makes a fool of looking only a few steps ahead."""
    far = [[_end(6, sign * 530)], [_end(6, sign * 490)]]
    return _table(*([[_end(6, sign * leaving)], [_to(state + 1, sign * 10)]] for state in range(5)), far)


def _mixture(seed: int) -> Case:
    """A bit of everything. A function that gives only a policy shows a slip in some choice among many."""
    draw, size = random.Random(seed).random, 5 + seed % 2

    def outcome(chance: float) -> Outcome:
        state, reward = int(draw() * (size + 1)), 10 * int(draw() * 19) - (90 if seed % 3 else 150)
        return _end(state, reward, chance) if state >= size - 1 else _to(state, reward, chance)

    splits = (1.0,), (0.5, 0.5), (0.8, 0.2), (0.25, 0.25, 0.5), (0.6, 0.3, 0.1)
    states = [[list(map(outcome, splits[int(draw() * 5)])) for _ in range(3)] for _ in range(size)]
    return Case("a random model", (0.9, 0.8, 0.6)[seed // 2 % 3], _table(*states))


def cases() -> list[Case]:
    """The simplest first. They are new each time, since a function may change them."""
    return [
        Case(
            "three choices in a row",
            0.5,
            _table(
                [[_to(1, 10)], [_end(3, 48)]], [[_to(2, 20)], [_end(3, 60)]], [[_end(3, 30)], [_end(3, 91)]]
            ),
        ),
        Case(GAINS, 0.9, _corridor(1, 120)),
        Case(COSTS, 0.9, _corridor(-1, 75)),
        Case(
            "a gamble",
            0.8,
            _table(
                [[_end(3, 50)], [_to(1, 10, 0.75), _to(2, -20, 0.25)]],
                [[_end(3, 86)], [_to(2, 90, 0.6), _end(3, 40, 0.4)]],
                [[_end(3, 25)], [_end(3, 5)]],
            ),
        ),
        Case(
            "a slippery floor, where outcomes repeat a next state",
            0.8,
            _table(
                [[_end(3, 70)], [_to(1, 0, 0.4), _to(2, 0, 0.2), _to(1, 0, 0.4)]],
                [[_end(3, 90)], [_to(2, 150, 0.5), _to(2, 30, 0.5)]],
                [[_end(3, 45)], [_end(3, 15)]],
            ),
        ),
        Case(
            "a goal that has moves of its own, as CliffWalking's has",
            0.8,
            _table(
                [[_end(2, 30)], [_to(1, 10)]],
                [[_end(2, 20)], [_end(3, 55)]],
                [[_to(0, 100)], [_to(1, 80)]],
            ),
        ),
        *map(_mixture, range(12)),
        Case(
            "a task that never ends",
            0.9,
            _table(
                [[_to(0, 10)], [_to(1, -20)]],
                [[_to(0, 5)], [_to(2, 0, 0.5), _to(1, 0, 0.5)]],
                [[_to(2, 40, 0.9), _to(0, -30, 0.1)], [_to(1, 35)]],
                ends=False,
            ),
        ),
        Case(
            CANCELLING,
            0.9,
            _table(
                [[_to(0, 10)], [_to(0, 10)]],
                [[_to(1, -10)], [_to(1, -10)]],
                [[_end(4, 60)], [_to(0, 0)]],
                [[_end(4, -5)], [_to(1, 0)]],
            ),
        ),
    ]
