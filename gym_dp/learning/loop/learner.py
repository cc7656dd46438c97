"""What a learner knows, and the small moves that every update rule is made of."""

from __future__ import annotations

import math
from typing import NamedTuple

from gym_dp.learning.loop.evidence import Evidence
from gym_dp.learning.loop.latest import note_update
from gym_dp.learning.loop.rms_error import Truth
from gym_dp.model.sampling import Sampler, sample_action
from gym_dp.numerics.arrays import Flags, Floats, Integers
from gym_dp.numerics.draws import Draws, draw
from gym_dp.numerics.jit import helper

EPISODE, STEP, ENDINGS, CLOCK, STEPS_LEFT, UNTIL, STATE, ACTION = range(8)
DRAWS_PER_STEP = 6
"""The most: for a start, an outcome, and two actions that each explore or not and break a tie."""


class Learner(NamedTuple):
    table: Floats
    """(S, A) action values in control; (S, 1) state values in prediction."""
    updates: Integers
    """How often each entry of the table was updated."""
    legal: Flags
    policy: Floats
    """(S, A) probabilities to act by. If it is empty, the learner is ε-greedy."""
    target: Floats
    """(S, A) probabilities of the policy to evaluate, if that is another. Otherwise it is empty."""
    gamma: float
    alphas: Floats
    """By the CLOCK. If it is empty, each update takes its default step size, or 1/n if it `averages`."""
    averages: bool
    forgetting: Floats
    """One number, which a rule may adapt; see `harmonic_step`."""
    evidence: Evidence
    """It is empty in prediction, which has no use for it."""
    epsilons: Floats
    simulator: Sampler
    """The model that stands in for the environment in a compiled loop. No update reads it."""
    limit: int
    """After how many steps the simulator truncates an episode."""
    last_step: int
    """Where a budget of steps runs out; 0 if the budget is one of episodes."""
    draws: Draws
    now: Integers
    """The run's counts of each EPISODE, STEP and of the ENDINGS by termination; the CLOCK of the schedules;
    the STEPS_LEFT in this call, and the episode UNTIL which it runs; the STATE, and SARSA's next ACTION."""
    returns: Floats
    lengths: Integers
    latest: Floats
    """The latest move and its update. It is empty unless every step is watched."""
    truth: Truth
    errors: Floats
    """The RMS error after each number of episodes, if there is a `truth` to measure it by."""


@helper
def move_towards(learner: Learner, state: int, column: int, target: float) -> None:
    update(learner, state, column, target, default_step(learner, state, column))


@helper
def update(learner: Learner, state: int, column: int, target: float, default: float) -> None:
    """Move an entry towards a target, by the caller's α or else by this one."""
    shift(learner, state, column, step_size(learner, state, column, default), target)


@helper
def shift(learner: Learner, state: int, column: int, alpha: float, target: float) -> None:
    if len(learner.latest):
        note_update(learner.latest, state, column, learner.table[state, column], alpha, target)
    learner.table[state, column] += alpha * (target - learner.table[state, column])


@helper
def step_size(learner: Learner, state: int, column: int, default: float) -> float:
    """α for one more update of this entry, which it counts."""
    learner.updates[state, column] += 1
    return nth_step_size(learner, learner.updates[state, column], default)


@helper
def nth_step_size(learner: Learner, n: int, default: float) -> float:
    if len(learner.alphas):
        return float(learner.alphas[learner.now[CLOCK]])
    return 1 / n if learner.averages else default


@helper
def default_step(learner: Learner, state: int, column: int) -> float:
    """The default α for a target that bootstraps."""
    alpha = harmonic_step(learner.forgetting[0], learner.updates[state, column])
    return float(min(alpha, learner.evidence.largest_step[0]))


@helper
def harmonic_step(forgetting: float, earlier_updates: int) -> float:
    """α = c / (c + n). With a `forgetting` c of 1 it gives the mean; more gives later targets more weight."""
    return float(forgetting / (forgetting + earlier_updates))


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
    epsilon = float(learner.epsilons[learner.now[CLOCK]])
    return (1 - epsilon) * best_value(learner, state) + epsilon * total / count


@helper
def choose_action(learner: Learner, state: int) -> int:
    if len(learner.policy):
        return sample_action(learner.policy, state, draw(learner.draws))
    explores = draw(learner.draws) < learner.epsilons[learner.now[CLOCK]]
    return _one_of(learner, learner.table, state, explores)


@helper
def random_action(learner: Learner, state: int) -> int:
    return _one_of(learner, learner.table, state, True)


@helper
def greedy_action(learner: Learner, table: Floats, state: int) -> int:
    return _one_of(learner, table, state, False)


@helper
def _one_of(learner: Learner, table: Floats, state: int, any_action: bool) -> int:
    """One of the legal actions, or of the best among them, each equally likely."""
    best, chosen, count = -math.inf, 0, 0
    for action in range(learner.legal.shape[1]):
        if learner.legal[state, action]:
            value = 0.0 if any_action else table[state, action]
            if value > best:
                best, chosen, count = value, action, 1
            elif value == best:
                count += 1
    if count > 1:
        skip = int(draw(learner.draws) * count)
        for action in range(learner.legal.shape[1]):
            if learner.legal[state, action] and (any_action or table[state, action] == best):
                if skip == 0:
                    return action
                skip -= 1
    return chosen
