"""Dyna-Q (Sutton and Barto, section 8.2), with a model that also suits random transitions."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gym_dp.learning.learner import UNDECIDED, Learner, Transition
from gym_dp.learning.q_learning import q_update
from gym_dp.learning.rule import Rule, with_room
from gym_dp.learning.schedules import Schedule
from gym_dp.learning.training import EPSILON, Training, control
from gym_dp.model.from_env import Source
from gym_dp.model.jit import helper
from gym_dp.model.limits import checked_count
from gym_dp.model.rows import Floats, Integers
from gym_dp.planning.solution import Solution
from gym_dp.simulation.draws import draw

if TYPE_CHECKING:
    from typing_extensions import Unpack

NEXT_STATE, TERMINATED, TIMES, LINK = range(4)
PAIRS, OUTCOMES = range(2)
MOST_PLANNING_STEPS = 100_000
"""Ctrl-C waits for one step's planning."""


class Experience(NamedTuple):
    """The learned model: every outcome that a pair has had, and how often."""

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


@helper
def _dyna_q(learner: Learner, model: Experience, step: Transition) -> int:
    q_update(learner, step.state, step.action, step.reward, step.next_state, step.terminated)
    _remember(model, step)
    for _ in range(model.planning_steps):
        pair = int(draw(learner.draws) * model.sizes[PAIRS])
        state, action = model.tried[pair, 0], model.tried[pair, 1]
        at = _recall(model, state, action, draw(learner.draws))
        terminated = model.outcomes[at, TERMINATED] == 1
        q_update(learner, state, action, model.rewards[at], model.outcomes[at, NEXT_STATE], terminated)
    return UNDECIDED


@helper
def _remember(model: Experience, step: Transition) -> None:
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
def _recall(model: Experience, state: int, action: int, share: float) -> int:
    """One of the pair's outcomes, as likely as it has been frequent."""
    at, skip = int(model.newest[state, action]), int(share * model.times[state, action])
    while skip >= model.outcomes[at, TIMES]:
        at, skip = model.outcomes[at, LINK], skip - model.outcomes[at, TIMES]
    return at


def dyna_q(
    source: Source, *, planning_steps: int = 10, epsilon: Schedule = EPSILON, **options: Unpack[Training]
) -> Solution:
    """Q-learning, with `planning_steps` more updates after each step, on pairs that it has tried before.

    >>> import gymnasium as gym
    >>> round(dyna_q(gym.make("CliffWalking-v1"), episodes=200, seed=0).start_value)
    -13
    """
    planning_steps = checked_count("planning_steps", planning_steps, least=0)
    if planning_steps > MOST_PLANNING_STEPS:
        raise ValueError(f"planning_steps is {planning_steps:,}, but the most is {MOST_PLANNING_STEPS:,}")

    def new_model(learner: Learner) -> Experience:
        tried, outcomes = np.zeros((learner.table.size, 2), np.int64), np.zeros((0, 4), np.int64)
        times, sizes = np.zeros(learner.table.shape, np.int64), np.zeros(2, np.int64)
        return Experience(planning_steps, tried, times, times - 1, outcomes, np.zeros(0), sizes)

    def make_room(model: Experience, steps: int) -> Experience:
        needed = model.sizes[OUTCOMES] + steps
        return model._replace(
            outcomes=with_room(model.outcomes, needed), rewards=with_room(model.rewards, needed)
        )

    # Planning adds updates but no news, so the step size must shrink that much more slowly.
    rule = Rule(
        _dyna_q, new_model, make_room, Rule.forgetting * (1 + planning_steps), draws=2 * planning_steps
    )
    return control(dyna_q, rule, source, epsilon, options)
