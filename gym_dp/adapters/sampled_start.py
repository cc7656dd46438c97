"""The start of an environment that states none."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import replace

import numpy as np

from gym_dp.adapters.simulator import Simulator, global_generators_seeded
from gym_dp.adapters.wrappers import Env
from gym_dp.model.mdp import MDP

FEWEST_RESETS = 2_000
MOST_RESETS = 20_000
RESETS_PER_START_STATE = 100


def with_sampled_start(mdp: MDP, env: Env, owner: Env) -> MDP:
    """The model, starting where a copy's `reset` was seen to. The result is the same at every call."""
    seeds = np.random.default_rng(0)
    try:
        with global_generators_seeded(seeds):
            simulator = Simulator(env, owner, mdp, seeds)
            certain = _certain_start(simulator)
            counts = certain or _count_starts(simulator)
    except Exception as error:  # Values and policies need only P, so this must not prevent planning.
        warnings.warn(
            f"the start of {type(owner).__name__} is unknown, because reset cannot be sampled "
            f"({type(error).__name__}: {error}). Values and policies do not depend on it, but start_value, "
            "regret and simulations take every state that is not terminal as an equally likely start. "
            "To state the start, give it an attribute initial_state_distrib = {state: probability}",
            stacklevel=2,
        )
        return mdp
    start = np.zeros(mdp.n_states)
    start[list(counts)] = list(counts.values())
    return replace(mdp, start=start / counts.total(), start_samples=0 if certain else counts.total())


def _certain_start(simulator: Simulator) -> Counter[int]:
    """The one state that `reset` always gives without drawing a random number, if there is one."""
    state = simulator.state(simulator.reset())
    before = simulator.random_state()
    same = all(simulator.state(simulator.reset(seeded=False)) == state for _ in range(FEWEST_RESETS))
    return Counter([state] if same and simulator.random_state() == before else [])


def _count_starts(simulator: Simulator) -> Counter[int]:
    counts: Counter[int] = Counter()
    for done in range(1, MOST_RESETS + 1):
        counts[simulator.state(simulator.reset())] += 1
        if done >= max(FEWEST_RESETS, RESETS_PER_START_STATE * len(counts)):
            break
    return counts
