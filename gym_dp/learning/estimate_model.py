"""A model from experience: explore, plan on what has been seen, and explore again."""

from __future__ import annotations

from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp import planning
from gym_dp.adapters.observer import Observer
from gym_dp.adapters.outline import outline
from gym_dp.adapters.table_limits import check_table_size
from gym_dp.adapters.truncation import allowing, limit_with
from gym_dp.engine.driver.listeners import Listeners
from gym_dp.learning.tally import Tally
from gym_dp.model.estimated import EstimatedMDP
from gym_dp.model.limits import checked_count, default_step_limit
from gym_dp.model.mdp import MDP
from gym_dp.model.seeds import generator
from gym_dp.numerics.arrays import Flags

# An optimistic model has no values at gamma = 1, so exploring looks only this far ahead.
LARGEST_EXPLORING_GAMMA = 0.99


def estimate_model(
    env: Any,
    *,
    steps: int = 100_000,
    rounds: int = 50,
    epsilon: float = 0.1,
    gamma: float | None = None,
    max_steps: int | None = None,
    seed: int | None = None,
    progress: bool | None = None,
    **log_options: Any,
) -> EstimatedMDP:
    """Estimate an environment's model from exactly `steps` calls of `step`, or from a log of moves.

    Each round acts ε-greedily on a plan in which untried pairs look best; the first acts at random. In the
    result those pairs are illegal, so that no plan rests on them, and a state in which nothing was tried
    pays the worst reward seen (at most 0) for ever. `counts` and `untried` show what is known. Truncation,
    after `max_steps` or else at the environment's limit, is not termination. Wrap an environment with real
    observations in `Discretize`.

    A log is a DataFrame or a file with the columns state, action, reward, next_state and perhaps terminated,
    or a list of such tuples. Every row counts. It takes `gamma=`, `start=` and the options of a table in
    `dp.load`, such as `columns=`.

    >>> model = estimate_model(gym.make("CliffWalking-v1"), steps=5000, rounds=10, seed=0)
    >>> round(planning.solve(model).start_value)
    -13
    """
    if isinstance(env, MDP):
        raise TypeError("estimate_model needs an environment or a log, not a model; pass dp.TabularEnv(mdp)")
    if not isinstance(env, gym.Env):
        if (steps, rounds, epsilon, max_steps) != (100_000, 50, 0.1, None):
            raise TypeError(
                "steps, rounds, epsilon and max_steps are for exploring an environment, not for a log"
            )
        model: EstimatedMDP = MDP.from_log(env, gamma=gamma, **log_options)
        return model
    if log_options:
        raise TypeError(f'estimate_model takes no option "{next(iter(log_options))}" with an environment')
    if not isinstance(epsilon, Real) or not 0 <= epsilon <= 1:
        raise ValueError(f"epsilon is {epsilon!r}, but must be a number from 0 to 1")
    steps, rounds = checked_count("steps", steps), checked_count("rounds", rounds)
    rounds, spaces, random = min(rounds, steps), outline(env).replace(gamma=gamma), generator(seed)
    check_table_size(spaces)
    gamma, limit = spaces.gamma, limit_with(env, max_steps) or default_step_limit(spaces)
    env_seed = None if seed is None else int(random.integers(2**31))
    observer = Observer(env, spaces, limit, env_seed)
    tally, best = Tally(spaces, gamma), np.ones_like(observer.legal)

    state: int | None = None
    with Listeners("estimate_model", progress=progress) as listeners, allowing(env, limit):
        for step in range(steps):
            if step * rounds // steps > max(step - 1, 0) * rounds // steps:
                seen = observer.legal, observer.terminal, observer.start
                hopeful = tally.optimistic(*seen, min(gamma, LARGEST_EXPLORING_GAMMA))
                best = planning.solve(hopeful, progress=False).greedy_actions
            state = observer.reset() if state is None else state
            legal = observer.legal[state]
            wanted = (
                legal & (tally.counts[state] == 0),
                legal & best[state] if random.random() >= epsilon else legal,
            )
            action = _one_of(random, *wanted, legal)
            reward, next_state, terminated, truncated = observer.step(action)
            tally.add(state, action, reward, next_state, terminated)
            state = None if terminated or truncated else next_state
            if listeners.progress_is_due():
                listeners.progress(step / steps, f"step {step:,}")
    return tally.cautious(observer.legal, observer.terminal | spaces.terminal, observer.start)


def _one_of(random: np.random.Generator, *choices: Flags) -> int:
    """A random action from the first of these sets that has any."""
    actions = next(actions for choice in choices if len(actions := choice.nonzero()[0]))
    return int(actions[int(random.random() * len(actions))])
