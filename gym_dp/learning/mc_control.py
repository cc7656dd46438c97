"""Monte Carlo control (Sutton and Barto, sections 5.3, 5.4 and 5.7)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, Transition, goes_on, is_first_step, observe, take
from gym_dp.learning.loop.learner import (
    EPISODE,
    STEP,
    Learner,
    choose_action,
    expected_value,
    harmonic_step,
    random_action,
    update,
)
from gym_dp.learning.loop.off_policy import learn_from_ratio
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, control
from gym_dp.learning.loop.trust import can_start_anywhere
from gym_dp.learning.loop.visits import Visits, monte_carlo_rule, remember, widen_bounds, within_bounds
from gym_dp.model.agents import Agent
from gym_dp.numerics.jit import helper, kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOST_FORGETTING = 30.0


@kernel
def _mc_control(learner: Learner, env: Env, visits: Visits) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        explores = visits.exploring_starts and is_first_step(learner)
        action = random_action(learner, state) if explores else choose_action(learner, state)
        step = take(learner, env, action)
        remember(learner, visits, state, action, step.reward)
        if step.terminated or step.truncated:
            if len(learner.policy):
                _weigh_returns(learner, visits, step)
            else:
                _average_returns(learner, visits, step)


@helper
def _average_returns(learner: Learner, visits: Visits, last: Transition) -> None:
    forgetting, has_returns = _forgetting(learner), last.terminated or learner.gamma < 1
    widen_bounds(visits)
    earned, next_state = 0.0 if last.terminated else expected_value(learner, last.next_state), last.next_state
    for at in range(visits.length[0] - 1, -1, -1):
        state, action, reward = visits.states[at], visits.actions[at], visits.rewards[at]
        # G ← R + γ G, and Q(S, A) ← the mean of G
        earned = reward + learner.gamma * earned
        if visits.counts[at]:
            target = earned if has_returns else _one_step_target(learner, visits, reward, next_state)
            update(learner, state, action, target, harmonic_step(forgetting, learner.updates[state, action]))
        next_state = state


@helper
def _weigh_returns(learner: Learner, visits: Visits, last: Transition) -> None:
    earned, ratio = 0.0, 1.0
    if not last.terminated:
        earned = learner.table[last.next_state, max(_target_action(learner, last.next_state), 0)]
    for at in range(visits.length[0] - 1, -1, -1):
        state, action = visits.states[at], visits.actions[at]
        # G ← R + γ G, and Q(S, A) ← Q(S, A) + W / C(S, A) [G - Q(S, A)]
        earned = visits.rewards[at] + learner.gamma * earned
        if visits.counts[at]:
            default = harmonic_step(_forgetting(learner), learner.updates[state, action])
            learn_from_ratio(learner, visits, state, action, earned, ratio, default)
        # W ← W / b(A | S) if A is the greedy action, and otherwise 0
        ratio = ratio / learner.policy[state, action] if action == _target_action(learner, state) else 0.0
        if ratio == 0 and visits.weighted:
            return


@helper
def _target_action(learner: Learner, state: int) -> int:
    """The first of the best actions that have had a return.

    Where rewards are negative an initial value would stay the best for ever, and cut off every return.
    """
    best = -1
    for action in range(learner.legal.shape[1]):
        is_known = learner.legal[state, action] and learner.updates[state, action] > 0
        if is_known and (best < 0 or learner.table[state, action] > learner.table[state, best]):
            best = action
    return best


@helper
def _forgetting(learner: Learner) -> float:
    """The more decisions a return spans, the sooner a better policy outdates it."""
    return float(min(learner.now[STEP] / (learner.now[EPISODE] + 1), MOST_FORGETTING))


@helper
def _one_step_target(learner: Learner, visits: Visits, reward: float, next_state: int) -> float:
    """Without a discount, the sum over a truncated episode tells only when it was cut, not what was good."""
    return within_bounds(visits, reward + expected_value(learner, next_state))


@with_training_help
def mc_control(
    source: Source,
    *,
    epsilon: Schedule | None = None,
    exploring_starts: bool = False,
    first_visit: bool | None = None,
    behavior: Agent = None,
    weighted: bool | None = None,
    **options: Unpack[Training],
) -> Solution:
    """Learn action values from whole episodes of an ε-soft policy, or from exploring starts.

    With `exploring_starts`, an episode begins with a random action in a random state, and ε is 0 by
    default. An environment that cannot be told where to start keeps its own starts, and the usual ε.

    With a `behavior`, which must try every action, it learns the greedy policy from that one's episodes.
    `first_visit` and `weighted` are as in `mc_prediction`.

    >>> import gymnasium as gym
    >>> int(mc_control(gym.make("DPGrid-v0"), episodes=500, seed=0).policy[1])  # Left, into the corner.
    3
    """
    rule = monte_carlo_rule(_mc_control, first_visit, behavior, weighted, exploring_starts)
    if behavior is not None and epsilon is not None:
        raise TypeError("epsilon and behavior are two ways to explore; give only one")
    if epsilon is None:
        epsilon = 0.0 if exploring_starts and can_start_anywhere(source) else EPSILON
    return control(mc_control, rule, source, epsilon, options, bool(exploring_starts), behavior)
