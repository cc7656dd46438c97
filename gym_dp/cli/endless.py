"""Problems that cost for ever, which have no best policy without a discount."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from gym_dp.engine.solution import Solution
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP
from gym_dp.planning import solve

_WHY = (
    "since an episode may go on costing for ever. Give a discount, as in --gamma 0.95, solve for a "
    "number of steps, as in --horizon 100, or find the cost per step with --criterion average"
)


def check_values(solution: Solution) -> None:
    """Refuse a result that has nothing to say about any state, and explain a hopeless start."""
    mdp = solution.mdp
    values, lost = (
        mdp.signed(solution.values)[~mdp.terminal],
        "costs inf" if mdp.minimize else "is worth -inf",
    )
    if len(values) and (values == -np.inf).all():
        raise ModelError(f"every state {lost}, {_WHY}")
    if mdp.signed(solution.start_value) == -np.inf:
        warnings.warn(f"the start {lost}, {_WHY}", stacklevel=2)


def check_discount(source: Any, gamma: float | None) -> None:
    """A learner cannot tell that its values would grow for ever, so a planner looks first."""
    mdp = getattr(source, "mdp", source)
    if not isinstance(mdp, MDP) or (mdp := mdp.replace(gamma=gamma)).gamma < 1:
        return
    if mdp.rows.successor.max(initial=0) < mdp.n_states:
        check_values(solve(mdp))
