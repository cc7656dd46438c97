"""Many episodes on a model, in a compiled loop."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_dp.model.from_env import Source, as_mdp, step_limit
from gym_dp.model.jit import kernel
from gym_dp.model.limits import checked_count, default_step_limit
from gym_dp.model.mdp import MDP, checked_gamma, counted
from gym_dp.model.rows import Flags, Floats, Integers
from gym_dp.model.sampling import Sampler, sample_action, sample_start, sample_step, sampler_of
from gym_dp.planning.solution import Solution
from gym_dp.planning.steps import Audience
from gym_dp.simulation.agents import Agent, horizon_of
from gym_dp.simulation.draws import Draws, can_step, draw, generator, no_draws, stocked
from gym_dp.simulation.pacing import call_sizes
from gym_dp.simulation.tabulate import same_numbers, tabulate

MOST_EPISODES = 100_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """One entry per episode in each array."""

    returns: Floats
    """Discounted by `gamma`."""
    total_rewards: Floats
    lengths: Integers
    terminated: Flags
    """False where the episode was truncated."""
    final_states: Integers
    gamma: float

    @property
    def mean_return(self) -> float:
        return float(self.returns.mean())

    @property
    def standard_error(self) -> float:
        """Of `mean_return`."""
        count = len(self.returns)
        return float(self.returns.std(ddof=1)) / math.sqrt(count) if count > 1 else math.inf

    def __repr__(self) -> str:
        return (
            f"<{counted(len(self.returns), 'episode')}: mean return {self.mean_return:.6g} ± "
            f"{self.standard_error:.2g} at gamma {self.gamma:.15g}, mean length {self.lengths.mean():.4g}, "
            f"{np.count_nonzero(~self.terminated):,} truncated>"
        )


class Plan(NamedTuple):
    """A policy in one of two forms; the other array is empty."""

    actions: Integers
    """Row `k - 1` for `k` steps left, or one row for all times."""
    probabilities: Floats


def simulate(
    source: Source,
    policy: Agent = None,
    *,
    episodes: int = 1000,
    seed: int | None = None,
    gamma: float | None = None,
    max_steps: int | None = None,
    progress: bool | None = None,
) -> Episodes:
    """Play many episodes on a model. The policy is any agent that `rollout` takes.

    An episode is truncated as its environment would do it, or after `max_steps`, or at the policy's
    horizon. `gamma` is the solution's or the model's, unless it is given.

    >>> simulate({0: {0: [(1.0, 1, 5.0, True)]}, 1: {}}, [0, 0], episodes=100, seed=0)
    <100 episodes: mean return 5 ± 0 at gamma 1, mean length 1, 0 truncated>
    """
    mdp, episodes, horizon = as_mdp(source), checked_episodes(episodes), horizon_of(policy)
    if max_steps is None:
        max_steps = step_limit(source) or horizon or default_step_limit(mdp)
    limit = min(checked_count("max_steps", max_steps), horizon or 2**62)
    gamma = discount_for(policy, mdp, gamma)
    model, plan, random = sampler_of(mdp), _plan(policy, mdp, source), generator(seed)
    returns, totals = np.zeros(episodes), np.zeros(episodes)
    lengths, states = np.zeros(episodes, np.int64), np.zeros(episodes, np.int64)
    results = returns, totals, lengths, np.zeros(episodes, bool), states
    episode, discount, draws = 0, 1.0, no_draws(per_step=3)
    with Audience("simulate", progress=progress) as audience:
        for steps in call_sizes():
            draws = stocked(draws, random, steps)
            episode, discount = _play(model, plan, draws, gamma, limit, results, episode, discount, steps)
            if episode == episodes:
                break
            if audience.progress_is_due():
                audience.progress(episode / episodes, f"episode {episode:,}")
    return Episodes(*results, gamma)


def checked_episodes(given: object) -> int:
    if (episodes := checked_count("episodes", given)) > MOST_EPISODES:
        raise ValueError(f"episodes is {episodes:,}, but a run has at most {MOST_EPISODES:,}")
    return episodes


def discount_for(policy: Agent, mdp: MDP, gamma: float | None) -> float:
    """The given discount, else the one that the solution was made for, else the model's."""
    if gamma is not None:
        return checked_gamma(gamma)
    return policy.gamma if isinstance(policy, Solution) else mdp.gamma


def _plan(policy: Agent, mdp: MDP, source: Any) -> Plan:
    if isinstance(policy, Solution) and policy.policies is not None:
        if not same_numbers(policy.mdp, mdp):
            raise ValueError(f"the solution is for {policy.mdp!r}, which is not {mdp!r}")
        return Plan(np.array(policy.policies, np.int64, order="C"), np.empty((0, 0)))
    table = tabulate(policy, mdp, source)
    if table.ndim == 1:
        return Plan(table.astype(np.int64).reshape(1, -1), np.empty((0, 0)))
    return Plan(np.empty((0, 0), np.int64), np.ascontiguousarray(table))


@kernel
def _play(
    model: Sampler,
    plan: Plan,
    draws: Draws,
    gamma: float,
    limit: int,
    results: tuple[Floats, Floats, Integers, Flags, Integers],
    episode: int,
    discount: float,
    steps: int,
) -> tuple[int, float]:
    """Go on for up to this many steps, and say where to resume."""
    returns, totals, lengths, terminated, states = results
    for _ in range(steps):
        if not can_step(draws):
            break
        if lengths[episode] == 0:
            states[episode], discount = sample_start(model.starts, draw(draws)), 1.0
        state = int(states[episode])
        if len(plan.actions):
            action = int(plan.actions[max(len(plan.actions) - 1 - lengths[episode], 0), state])
        else:
            action = sample_action(plan.probabilities, state, draw(draws))
        states[episode], reward, terminated[episode] = sample_step(model, state, action, draw(draws))
        returns[episode] += discount * reward
        totals[episode] += reward
        lengths[episode] += 1
        # Subnormal numbers are slow, and a discount would stick at the least of them.
        discount = discount * gamma if discount > 1e-290 else 0.0
        if terminated[episode] or lengths[episode] >= limit:
            episode += 1
            if episode == len(returns):
                break
    return episode, discount
