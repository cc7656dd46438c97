"""An easier problem that is worth at least as much, for when a proof founders on a plateau."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.criteria.total.collapse import collapse
from gym_dp.engine.criteria.total.reduction import reduce
from gym_dp.engine.problem import Problem
from gym_dp.model.errors import UnboundedError
from gym_dp.numerics.arrays import Floats, owners, run_sums

SMALLEST_PLATEAU = 10
RELATIVE_GAP = 1e-11


def with_plateaus_merged(problem: Problem, values: Floats) -> Problem | None:
    """Let the agent move for free among states whose values are all but equal.

    More freedom never lowers a value, so the result bounds the problem from above. It also turns a region
    that can hold a policy almost for ever into a true loop, which the analysis collapses.
    """
    rows, ranked = problem.rows, problem.states[np.argsort(values[problem.states], kind="stable")]
    plateau = np.cumsum(np.diff(values[ranked], prepend=-np.inf) > RELATIVE_GAP * np.abs(values).max())
    large = np.bincount(plateau)[plateau] >= SMALLEST_PLATEAU
    if not large.any():
        return None
    label = np.zeros(2 * problem.n_states, np.int64)
    label[ranked[large]] = plateau[large]
    own = label[problem.pair_state]
    leaves = run_sums(rows.first_outcome, label[rows.successor] != own[owners(rows.first_outcome)]) > 0
    free = (own > 0) & ~leaves & (rows.reward == 0)
    merged, loops = collapse(problem, free, np.sort(ranked[large]), label)
    # Every policy that counts leaves the plateau in the end, so resting on it for 0 is not on offer.
    rests = (loops.origin < 0) & (merged.ending_probability > 0)
    merged = merged.with_rewards(np.where(rests, -np.inf, merged.rows.reward), merged.reward_error)
    try:
        return reduce(merged, str).problem
    except UnboundedError:
        return None
