"""What a learner knows, and the small moves that every update rule is made of.

These functions and the rules run as Python when experience comes through `env.step`, and compiled when it
comes from a model.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from gym_dp.model.jit import helper
from gym_dp.model.rows import Flags, Floats, Integers
from gym_dp.model.sampling import sample_action
from gym_dp.simulation.draws import Draws, draw

EPISODE, STATE, ACTION = range(3)
UNDECIDED = -1
DRAWS_A_STEP = 6
"""The most: for a start, an outcome, and two actions that each explore or not and break a tie."""


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool


class Learner(NamedTuple):
    table: Floats
    """(S, A) action values in control; (S, 1) state values in prediction."""
    updates: Integers
    """How often each entry of the table was updated."""
    legal: Flags
    policy: Floats
    """(S, A) probabilities to act by. If it is empty, the learner is ε-greedy."""
    gamma: float
    alphas: Floats
    """By episode. If it is empty, an entry's n-th update has the step size m / (m + n - 1)."""
    forgetting: float
    """That m. 1 gives the plain average of the targets; more gives the later ones more weight."""
    epsilons: Floats
    exploring_starts: bool
    draws: Draws
    now: Integers
    """The current EPISODE, STATE and ACTION. The action is UNDECIDED between episodes."""
    returns: Floats
    lengths: Integers


@helper
def step_size(learner: Learner, state: int, column: int) -> float:
    """α for one more update of this entry, which it counts."""
    learner.updates[state, column] += 1
    if len(learner.alphas):
        return float(learner.alphas[learner.now[EPISODE]])
    return float(learner.forgetting / (learner.forgetting + learner.updates[state, column] - 1))


@helper
def move_towards(learner: Learner, state: int, column: int, target: float) -> None:
    learner.table[state, column] += step_size(learner, state, column) * (
        target - learner.table[state, column]
    )


@helper
def best_value(learner: Learner, state: int) -> float:
    best = -math.inf
    for action in range(learner.legal.shape[1]):
        if learner.legal[state, action]:
            best = max(best, learner.table[state, action])
    return best


@helper
def expected_value(learner: Learner, state: int) -> float:
    """The mean action value under the ε-greedy policy."""
    total, count = 0.0, 0
    for action in range(learner.legal.shape[1]):
        if learner.legal[state, action]:
            total, count = total + learner.table[state, action], count + 1
    epsilon = float(learner.epsilons[learner.now[EPISODE]])
    return (1 - epsilon) * best_value(learner, state) + epsilon * total / count


@helper
def choose_action(learner: Learner, state: int) -> int:
    if len(learner.policy):
        return sample_action(learner.policy, state, draw(learner.draws))
    return _one_of(learner, state, draw(learner.draws) < learner.epsilons[learner.now[EPISODE]])


@helper
def _one_of(learner: Learner, state: int, any_action: bool) -> int:
    """One of the legal actions, or of the best among them, each equally likely."""
    best = 0.0 if any_action else best_value(learner, state)
    chosen, count = 0, 0
    for action in range(learner.legal.shape[1]):
        if learner.legal[state, action] and (any_action or learner.table[state, action] == best):
            chosen, count = action, count + 1
    if count > 1:
        skip = int(draw(learner.draws) * count)
        for action in range(learner.legal.shape[1]):
            if learner.legal[state, action] and (any_action or learner.table[state, action] == best):
                if skip == 0:
                    return action
                skip -= 1
    return chosen


@helper
def begin_episode(learner: Learner, state: int) -> None:
    learner.now[STATE] = state
    if learner.exploring_starts:
        learner.now[ACTION] = _one_of(learner, state, True)
    else:
        learner.now[ACTION] = choose_action(learner, state)


@helper
def move_on(learner: Learner, step: Transition, next_action: int) -> None:
    """Count a step that has been learned from, and get ready for the next."""
    episode = learner.now[EPISODE]
    learner.returns[episode] += step.reward
    learner.lengths[episode] += 1
    if step.terminated or step.truncated:
        learner.now[EPISODE], learner.now[ACTION] = episode + 1, UNDECIDED
    else:
        learner.now[STATE] = step.next_state
        learner.now[ACTION] = choose_action(learner, step.next_state) if next_action < 0 else next_action
