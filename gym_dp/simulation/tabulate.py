"""Any agent as a table over a model's states."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.agents import Agent
from gym_dp.model.agents import action_number as action_number
from gym_dp.model.agents import refuse_random_agent as refuse_random_agent
from gym_dp.model.matching import same_numbers as same_numbers
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import read_policy, uniform_probabilities
from gym_dp.model.rows import Floats


def tabulate(agent: Agent, mdp: MDP, source: Any) -> NDArray[Any]:
    """(S,) actions or (S, A) probabilities. `source`, the origin of `mdp`, decides what is observed."""
    return uniform_probabilities(mdp) if agent is None else read_policy(mdp, agent, source)


def as_probabilities(mdp: MDP, policy: NDArray[Any]) -> Floats:
    if policy.ndim == 2:
        return np.ascontiguousarray(policy)
    probabilities = mdp.empty_table(np.float64)
    probabilities[np.arange(mdp.n_states), policy] = 1.0
    return probabilities
