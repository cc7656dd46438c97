"""Monte Carlo prediction (Sutton and Barto, sections 5.1, 5.5 and 5.6)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, Transition, goes_on, observe, take
from gym_dp.learning.loop.learner import Learner, choose_action, update
from gym_dp.learning.loop.off_policy import learn_from_ratio
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.training import predict
from gym_dp.learning.loop.visits import Visits, monte_carlo_rule, remember
from gym_dp.model.agents import Agent
from gym_dp.numerics.jit import helper, kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack


@kernel
def _mc_prediction(learner: Learner, env: Env, visits: Visits) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        step = take(learner, env, choose_action(learner, state))
        remember(learner, visits, state, step.action, step.reward)
        if step.terminated or step.truncated:
            _average_returns(learner, visits, step)


@helper
def _average_returns(learner: Learner, visits: Visits, last: Transition) -> None:
    earned, estimated = _rest_of_return(learner, visits, last), 0.0 if last.terminated else 1.0
    ratio, is_off_policy = 1.0, len(learner.target) > 0
    for at in range(visits.length[0] - 1, -1, -1):
        state, action = visits.states[at], visits.actions[at]
        # G ← R + γ G
        earned, estimated = visits.rewards[at] + learner.gamma * earned, learner.gamma * estimated
        if is_off_policy:
            # W ← W π(A | S) / b(A | S)
            ratio *= learner.target[state, action] / learner.policy[state, action]
            if ratio == 0 and visits.weighted:
                return
        if visits.counts[at]:
            # V(S) ← the mean of G. The share of G that is only an estimate does not count as a sample.
            visits.samples[state] += 1 - estimated
            default = 1 / max(visits.samples[state], 1.0)
            if is_off_policy:
                learn_from_ratio(learner, visits, state, 0, earned, ratio, default)
            else:
                update(learner, state, 0, earned, default)


@helper
def _rest_of_return(learner: Learner, visits: Visits, last: Transition) -> float:
    # Without a discount, an estimate that rests on no finished episode would grow without bound.
    if last.terminated or (learner.gamma == 1 and visits.samples[last.next_state] == 0):
        return 0.0
    return float(learner.table[last.next_state, 0])


@with_training_help
def mc_prediction(
    source: Source,
    policy: Agent = None,
    *,
    first_visit: bool | None = None,
    behavior: Agent = None,
    weighted: bool | None = None,
    **options: Unpack[Training],
) -> Solution:
    """Average the returns that follow each state under a policy, by default the uniform one.

    `first_visit=False` counts every visit. A truncated episode is completed by the current estimate.

    With a `behavior`, that policy plays the episodes, and every visit counts unless `first_visit=True`.
    Importance sampling is weighted, or with `weighted=False` ordinary.

    >>> import gymnasium as gym
    >>> mc_prediction(gym.make("DPGrid-v0"), [3, 3, 3, 3] + [0] * 12, episodes=50, seed=0).value_of(3)
    -3.0
    """
    rule = monte_carlo_rule(_mc_prediction, first_visit, behavior, weighted)
    return predict(mc_prediction, rule, source, policy, options, behavior)
