"""Following a policy's probabilities forwards from the start, for a number of steps."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights
from gym_dp.model.rows import Rows, outcomes_of
from gym_dp.numerics.arrays import Floats
from gym_dp.numerics.jit import kernel

NEGLIGIBLE = 1e-30
"""Once this little probability is still in play, the remaining steps are skipped."""


class Within(NamedTuple):
    expected_return: float
    final_states: Floats
    visits: Floats
    still_in: Floats
    """The probability of being in each state, with the episode going on, when the time is up."""


@kernel
def _push(rows: Rows, weights: Floats, mass: Floats, moved: Floats, visits: Floats) -> tuple[float, float]:
    """Move probability on by one step. Returns the expected reward, and how much probability took part."""
    reward = active = 0.0
    for state in range(len(visits)):
        here, mass[state] = mass[state], 0.0
        if here < 1e-300:
            continue
        visits[state] += here
        active += here
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            share = here * weights[pair]
            if share > 0:
                reward += share * rows.reward[pair]
                start, stop = outcomes_of(rows, pair)
                for outcome in range(start, stop):
                    moved[rows.successor[outcome]] += share * rows.probability[outcome]
    return reward, active


def within(mdp: MDP, policies: list[Any], horizon: int, most_work: float = np.inf) -> Within | None:
    """Follow the policies in turn, the last one repeatedly. None if that takes more than `most_work`."""
    n_states, gamma, total = mdp.n_states, mdp.gamma, 0.0
    mass, moved = (
        np.concatenate([mdp.start * ~mdp.terminal, mdp.start * mdp.terminal]),
        np.zeros(2 * n_states),
    )
    visits, weights = np.zeros(n_states), np.empty(0)
    work_per_step = n_states + len(mdp.rows.successor) + 2000
    for step in range(horizon):
        if step * work_per_step > most_work:
            return None
        if step < len(policies):
            weights = pair_weights(mdp, policies[step])
        reward, active = _push(mdp.rows, weights, mass, moved, visits)
        total += gamma**step * reward
        mass, moved = moved, mass
        if active < NEGLIGIBLE:
            break
    return Within(float(total), mass[n_states:] + moved[n_states:], visits, mass[:n_states])
