"""Many episodes on a model, in a compiled loop."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.adapters.truncation import limit_with, stated_limit
from gym_dp.engine.driver.listeners import Listeners
from gym_dp.engine.solution import Solution
from gym_dp.model.agents import Agent
from gym_dp.model.labels import for_output
from gym_dp.model.limits import checked_count, default_step_limit
from gym_dp.model.matching import is_solution
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import checked_gamma, counted
from gym_dp.model.policies import pair_weights, read_policy, read_schedule, uniform_weights
from gym_dp.model.sampling import Sampler, sample_start, sample_step, sampler_of
from gym_dp.model.seeds import generator
from gym_dp.numerics.arrays import Flags, Floats, Integers
from gym_dp.numerics.draws import Draws, can_step, draw, no_draws, stocked
from gym_dp.numerics.jit import helper, kernel
from gym_dp.numerics.pacing import call_sizes
from gym_dp.simulation.agents import horizon_of, payments_of
from gym_dp.simulation.endings import fates, steps_that_count

MOST_EPISODES = 100_000_000
# With no stated limit, an episode gets its share of the first, but at least the second.
STEPS_TO_SHARE, STEPS_FOR_EACH = 10**9, 10**6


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
        cut = self.lengths[~self.terminated]
        return for_output(
            f"<{counted(len(self.returns), 'episode')}: mean return {self.mean_return:.6g} ± "
            f"{self.standard_error:.2g} at gamma {self.gamma:.15g}, mean length {self.lengths.mean():.4g}, "
            f"{len(cut):,} truncated{f' by step {cut.max():,}' if len(cut) else ''}>"
        )


class Plan(NamedTuple):
    """A policy in one of two forms; the other array is empty."""

    actions: Integers
    """Row `k - 1` for `k` steps left, or one row for all times."""
    weights: Floats
    """The probability of each pair, in rows in the same way."""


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

    An episode is truncated after `max_steps`, or at a limit that the environment was given, or at the
    policy's horizon. With none of these it goes on until its return is known, so that `mean_return`
    estimates the policy's value. `gamma` is the solution's or the model's, unless it is given. The
    returns are what `step` pays, so for a model of costs they are minus the costs. A plan's final payments
    are added when its time is up.

    >>> simulate({0: {0: [(1.0, 1, 5.0, True)]}, 1: {}}, [0, 0], episodes=100, seed=0)
    <100 episodes: mean return 5 ± 0 at gamma 1, mean length 1, 0 truncated>
    """
    if is_solution(policy) and getattr(policy, "by_period", False):
        raise ValueError(
            "simulate plays on one model, but this plan has a model for each period; its expected return is "
            "its start_value. dp.rollout plays it on an environment of your own that changes with time"
        )
    mdp, episodes, horizon = as_mdp(source), checked_episodes(episodes), horizon_of(policy)
    mdp = mdp.replace(gamma=discount_for(policy, mdp, gamma))
    stated = stated_limit(source) if max_steps is None else limit_with(source, max_steps)
    limit = min(filter(None, (stated, horizon)), default=None)
    with Listeners("simulate", progress=progress) as listeners:
        batch = _Batch(mdp, _plan(policy, mdp, source), episodes, generator(seed), listeners)
        batch.play(limit or default_step_limit(mdp), np.zeros(mdp.n_states, bool))
        if limit is None:
            _complete(batch, mdp)
    if horizon and (payments := payments_of(policy, mdp)) is not None:
        _pay(batch.results, mdp, payments, horizon)
    return Episodes(*batch.results[:-1], mdp.gamma)


class Results(NamedTuple):
    returns: Floats
    totals: Floats
    lengths: Integers
    terminated: Flags
    states: Integers
    discounts: Floats
    """Of each episode's next reward."""


class _Batch:
    """Episodes that can be played up to a limit, and then further."""

    def __init__(
        self, mdp: MDP, plan: Plan, episodes: int, random: np.random.Generator, listeners: Listeners
    ):
        self.plan, self._mdp, self._random, self._listeners = plan, mdp, random, listeners
        kinds = float, float, np.int64, bool, np.int64
        self.results = Results._make([*(np.zeros(episodes, kind) for kind in kinds), np.ones(episodes)])
        self._draws = no_draws(per_step=3)

    def play(self, limit: int, stops: Flags) -> None:
        """Play each episode until it terminates, has `limit` steps, or is in a state that `stops` it."""
        episode, episodes, model = 0, len(self.results.returns), sampler_of(self._mdp)
        for steps in call_sizes():
            self._draws = stocked(self._draws, self._random, steps)
            episode = _play(
                model, self.plan, self._draws, self._mdp.gamma, limit, stops, self.results, episode, steps
            )
            if episode == episodes:
                return
            if self._listeners.progress_is_due():
                self._listeners.progress(episode / episodes, f"episode {episode:,}")


def _complete(batch: _Batch, mdp: MDP) -> None:
    """Go on with the episodes that the default limit has cut, for as long as their returns still change."""
    results, plan, needed = batch.results, batch.plan, steps_that_count(mdp.gamma)
    if not (~results.terminated & (results.lengths < needed)).any():
        return
    idle, endless = fates(mdp, pair_weights(mdp, plan.actions[0]) if len(plan.actions) else plan.weights[0])
    most = max(STEPS_TO_SHARE // len(results.returns), STEPS_FOR_EACH)
    batch.play(int(min(needed, most)), idle | (endless & (mdp.gamma == 1)))
    cut = ~results.terminated & (results.lengths < needed) & ~idle[results.states]
    if cut.any():
        never = mdp.gamma == 1 and endless[results.states[cut]].any()
        cause = "never ends there, and its rewards have no sum at gamma 1" if never else "takes too long"
        warnings.warn(
            f"{cut.sum():,} of {counted(len(cut), 'episode')} had to be cut, by step "
            f"{results.lengths[cut].max():,}, so mean_return is not the policy's value: the policy {cause}. "
            "Pass max_steps= or a smaller gamma=, or use dp.evaluate_policy",
            stacklevel=3,
        )


def _pay(results: Results, mdp: MDP, payments: Floats, horizon: int) -> None:
    """An episode that has ended in a terminal state waits there for its payment."""
    is_paid = np.where(results.terminated, mdp.terminal[results.states], results.lengths == horizon)
    paid = payments[results.states] * is_paid
    results.returns[:] += mdp.gamma**horizon * paid
    results.totals[:] += paid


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
        schedule = read_schedule(mdp, policy)
    elif policy is None:
        return Plan(np.empty((0, 0), np.int64), uniform_weights(mdp)[None])
    else:
        schedule = read_policy(mdp, policy, source)[None]
    if schedule.ndim == 2:
        return Plan(np.array(schedule, np.int64, order="C"), np.empty((0, 0)))
    return Plan(np.empty((0, 0), np.int64), np.array([pair_weights(mdp, table) for table in schedule]))


@helper
def _sample_action(model: Sampler, weights: Floats, state: int, share: float) -> int:
    chosen, total = 0, 0.0
    for pair in range(model.rows.first_pair[state], model.rows.first_pair[state + 1]):
        if weights[pair] > 0:
            chosen, total = int(model.pair_action[pair]), total + weights[pair]
            if share < total:
                break
    return chosen


@kernel
def _play(
    model: Sampler,
    plan: Plan,
    draws: Draws,
    gamma: float,
    limit: int,
    stops: Flags,
    results: Results,
    episode: int,
    steps: int,
) -> int:
    """Go on for up to this many steps, and say with which episode to resume."""
    returns, totals, lengths, terminated, states, discounts = results
    while episode < len(returns) and steps > 0 and can_step(draws):
        if lengths[episode] == 0:
            states[episode] = sample_start(model.starts, draw(draws))
        state, steps = int(states[episode]), steps - 1
        if terminated[episode] or lengths[episode] >= limit or stops[state]:
            episode += 1
            continue
        if len(plan.actions):
            action = int(plan.actions[max(len(plan.actions) - 1 - lengths[episode], 0), state])
        else:
            weights = plan.weights[max(len(plan.weights) - 1 - lengths[episode], 0)]
            action = _sample_action(model, weights, state, draw(draws))
        states[episode], reward, terminated[episode] = sample_step(model, state, action, draw(draws))
        returns[episode] += discounts[episode] * reward
        totals[episode] += reward
        lengths[episode] += 1
        # Subnormal numbers are slow, and a discount would stick at the least of them.
        discounts[episode] = discounts[episode] * gamma if discounts[episode] > 1e-290 else 0.0
    return episode
