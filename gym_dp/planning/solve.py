"""`solve`: choosing the fastest method from the model's structure and from the progress made."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.model.from_env import Source
from gym_dp.planning.backward_induction import backward_induction
from gym_dp.planning.graph import make_progress
from gym_dp.planning.options import Options
from gym_dp.planning.policy_iteration import iterate_exactly
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack


def solve(source: Source, *, horizon: int | None = None, **options: Unpack[Options]) -> Solution:
    """The optimal values and policy, by the fastest method that proves its answer."""
    if horizon is not None:
        return backward_induction(source, horizon, options)
    with Run(source, "policy iteration", options) as run:
        choice = run.bounds.prove(run.values, run.workers).choice
        if run.gamma == 1:
            make_progress(run.problem, choice)
        iterate_exactly(run, choice, 0.01)
        return run.solution()
