"""Dyna's model: every outcome that a pair has had, and how often; or only the latest, as in the book."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.learning.loop.episodes import Transition
from gym_dp.learning.loop.learner import STEP, Learner
from gym_dp.learning.loop.room import with_room
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.draws import Draws, draw
from gym_dp.numerics.jit import helper

NEXT_STATE, TERMINATED, TIMES, LINK = range(4)
PAIRS, OUTCOMES = range(2)


class Model(NamedTuple):
    planning_steps: int
    bonus: float
    keeps_all: bool
    tried: Integers
    """(pairs, 2): each state and action that planning may use."""
    times: Integers
    """(S, A): how many outcomes the model holds."""
    last_tried: Integers
    """(S, A): at which step of the run; 0 if never, and -1 while the pair is not among the `tried`."""
    newest: Integers
    """(S, A): the pair's newest outcome, which links to the one before; -1 for none."""
    outcomes: Integers
    """(outcomes, 4): NEXT_STATE, TERMINATED, TIMES and LINK."""
    rewards: Floats
    """The mean reward of each outcome."""
    sizes: Integers
    """How many PAIRS and OUTCOMES there are."""


def new_model(planning_steps: int, bonus: float, keeps_all: bool, learner: Learner) -> Model:
    tried, outcomes = np.zeros((learner.table.size, 2), np.int64), np.zeros((0, 4), np.int64)
    times, sizes = np.zeros(learner.table.shape, np.int64), np.zeros(2, np.int64)
    return Model(
        planning_steps, bonus, keeps_all, tried, times, times - 1, times - 1, outcomes, np.zeros(0), sizes
    )


def make_room(model: Model, steps: int) -> Model:
    needed = model.sizes[OUTCOMES] + steps
    return model._replace(
        outcomes=with_room(model.outcomes, needed), rewards=with_room(model.rewards, needed)
    )


@helper
def _list_pair(model: Model, state: int, action: int) -> None:
    if model.last_tried[state, action] < 0:
        model.tried[model.sizes[PAIRS], 0], model.tried[model.sizes[PAIRS], 1] = state, action
        model.sizes[PAIRS] += 1
        model.last_tried[state, action] = 0


@helper
def remember(learner: Learner, model: Model, step: Transition) -> None:
    state, action, outcomes = step.state, step.action, model.outcomes
    # Dyna-Q+ also plans with the actions that it has never tried in a state that it has visited.
    if model.bonus > 0 and model.last_tried[state, action] < 0:
        for other in range(learner.legal.shape[1]):
            if learner.legal[state, other]:
                _list_pair(model, state, other)
    _list_pair(model, state, action)
    model.last_tried[state, action] = learner.now[STEP]
    at = model.newest[state, action]
    if at >= 0 and not model.keeps_all:
        outcomes[at, NEXT_STATE], outcomes[at, TERMINATED] = step.next_state, step.terminated
        model.rewards[at] = step.reward
        return
    model.times[state, action] += 1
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
    if at < 0:  # An untried action is taken to stay, and to pay nothing.
        return Transition(state, action, 0.0, state, False, False)
    while skip >= outcomes[at, TIMES]:
        at, skip = outcomes[at, LINK], skip - outcomes[at, TIMES]
    terminated = outcomes[at, TERMINATED] == 1
    return Transition(state, action, model.rewards[at], outcomes[at, NEXT_STATE], terminated, False)
