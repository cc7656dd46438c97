"""Dyna's model: every outcome that a pair has had, and how often."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.learning.loop.episodes import Transition
from gym_dp.learning.loop.learner import Learner
from gym_dp.learning.loop.room import with_room
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.draws import Draws, draw
from gym_dp.numerics.jit import helper

NEXT_STATE, TERMINATED, TIMES, LINK = range(4)
PAIRS, OUTCOMES = range(2)


class Model(NamedTuple):
    planning_steps: int
    tried: Integers
    """(pairs, 2): each state and action that has been tried."""
    times: Integers
    """(S, A): how often."""
    newest: Integers
    """(S, A): the pair's newest outcome, which links to the one before; -1 for none."""
    outcomes: Integers
    """(outcomes, 4): NEXT_STATE, TERMINATED, TIMES and LINK."""
    rewards: Floats
    """The mean reward of each outcome."""
    sizes: Integers
    """How many PAIRS and OUTCOMES there are."""


def new_model(planning_steps: int, learner: Learner) -> Model:
    tried, outcomes = np.zeros((learner.table.size, 2), np.int64), np.zeros((0, 4), np.int64)
    times, sizes = np.zeros(learner.table.shape, np.int64), np.zeros(2, np.int64)
    return Model(planning_steps, tried, times, times - 1, outcomes, np.zeros(0), sizes)


def make_room(model: Model, steps: int) -> Model:
    needed = model.sizes[OUTCOMES] + steps
    return model._replace(
        outcomes=with_room(model.outcomes, needed), rewards=with_room(model.rewards, needed)
    )


@helper
def remember(model: Model, step: Transition) -> None:
    state, action, outcomes = step.state, step.action, model.outcomes
    if model.times[state, action] == 0:
        model.tried[model.sizes[PAIRS], 0], model.tried[model.sizes[PAIRS], 1] = state, action
        model.sizes[PAIRS] += 1
    model.times[state, action] += 1
    at = model.newest[state, action]
    while at >= 0 and (
        outcomes[at, NEXT_STATE] != step.next_state or outcomes[at, TERMINATED] != step.terminated
    ):
        at = outcomes[at, LINK]
    if at < 0:
        at = model.sizes[OUTCOMES]
        model.sizes[OUTCOMES] += 1
        outcomes[at, NEXT_STATE], outcomes[at, TERMINATED] = step.next_state, step.terminated
        outcomes[at, LINK], model.newest[state, action] = model.newest[state, action], at
    outcomes[at, TIMES] += 1
    model.rewards[at] += (step.reward - model.rewards[at]) / outcomes[at, TIMES]


@helper
def recall(model: Model, draws: Draws) -> Transition:
    """A random pair that has been tried, and one of its outcomes, as likely as it has been frequent."""
    pair = int(draw(draws) * model.sizes[PAIRS])
    state, action, outcomes = model.tried[pair, 0], model.tried[pair, 1], model.outcomes
    at, skip = int(model.newest[state, action]), int(draw(draws) * model.times[state, action])
    while skip >= outcomes[at, TIMES]:
        at, skip = outcomes[at, LINK], skip - outcomes[at, TIMES]
    terminated = outcomes[at, TERMINATED] == 1
    return Transition(state, action, model.rewards[at], outcomes[at, NEXT_STATE], terminated, False)
