"""Starting values that are proven not to underestimate, which is what lets RTDP ignore states."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from gym_dp.model.rows import Floats
from gym_dp.model.values import Values
from gym_dp.planning.bellman import sweep
from gym_dp.planning.bounds import SAFETY
from gym_dp.planning.enclosure import Enclosure, enclose_from
from gym_dp.planning.greedy import padded_values
from gym_dp.planning.improvement import largest
from gym_dp.planning.run import Run

Heuristic: TypeAlias = Values


def start_optimistically(run: Run, heuristic: Heuristic | None) -> float:
    """Set the run's values. Returns by how much they may still fall short of the optimal ones."""
    problem, values = run.problem, run.values
    if heuristic is None and run.starts_from_zero:
        values[problem.states], shortfall = _level(run)
        return shortfall
    if heuristic is not None:
        values[:] = padded_values(run.mdp, heuristic, "the heuristic")
        values[run.hopeless] = 0.0
    if values.min() == -np.inf:
        raise underestimate(run.mdp.state_names.show(int(values.argmin())), -np.inf, "a finite value")
    if (loops := run.reduction.loops) is not None:
        np.maximum.at(values, loops.leader[loops.members], values[loops.members])
        values[loops.members] = values[loops.leader[loops.members]]
    # Values that no backup raises are an upper bound. Others can be one too, but only solving tells.
    _, rise = sweep(
        problem.rows, problem.gamma, problem.states, values, np.empty(problem.n_states), run.choice
    )
    size = largest(values)
    if rise <= run.bounds.rounding(size):
        doubt = run.bounds.from_residual(max(rise, 0.0), size)
        return doubt if doubt < run.tol / 8 else run.bounds.rounding(size)
    exact = _exact(run)
    deficit: Floats = exact.values - values
    if deficit.max() > exact.bound + run.tol / 8:
        state = int(deficit.argmax())
        raise underestimate(run.mdp.state_names.show(state), values[state], f"{exact.values[state]:.9g}")
    return float(deficit.max()) + exact.bound


def underestimate(state: str, estimate: float, value: str) -> ValueError:
    return ValueError(
        f"the heuristic gives {estimate:.9g} for state {state}, but a policy earns {value} from there. "
        "It must never be below the optimal value; for costs, return minus a distance that is never too long"
    )


def _level(run: Run) -> tuple[float, float]:
    """A constant, and the most by which a value exceeds it: 0, unless rounding defeats the proof."""
    if run.problem.value_limit < np.inf:
        return run.problem.value_limit, 0.0
    exact = _exact(run)  # Where gains can follow each other, only solving finds one.
    margin = min(exact.bound, largest(exact.values) + run.tol)
    return float(exact.values.max()) * SAFETY + margin, exact.bound - margin


def _exact(run: Run) -> Enclosure:
    return enclose_from(run.problem, run.values, run.tol / 16)
