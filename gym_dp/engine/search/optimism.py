"""Starting values that are proven not to underestimate, which is what lets RTDP ignore states."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.bellman import largest, sweep
from gym_dp.engine.driver.settings import Task
from gym_dp.engine.greedy import padded_values
from gym_dp.engine.proofs.enclosure import enclose_from
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP
from gym_dp.model.values import Values


class Optimism(NamedTuple):
    shortfall: float
    """By how much the values may still fall short of the optimal ones."""
    rounds: int = 0
    """Of policy iteration, if it took a full solve to know that."""


def start_optimistically(task: Task, heuristic: Values) -> Optimism:
    """Set the task's values: to the heuristic, to the initial values, or to a constant."""
    problem, values, bounds = task.problem, task.values, task.bounds
    if heuristic is None and task.starts_from_zero:
        return _start_from_a_constant(task)
    if heuristic is not None:
        if not task.starts_from_zero:
            raise ValueError("heuristic and initial_values are both where RTDP starts; give only one")
        values[:] = padded_values(task.mdp, heuristic, "the heuristic")
        values[task.reduction.hopeless] = 0.0
    if values.min() == -np.inf:
        raise underestimate(task.mdp, task.mdp.state_names.show(int(values.argmin())), -np.inf, None)
    merged = task.reduction.merged_states
    np.maximum.at(values, leaders := task.reduction.leaders_of(merged), values[merged])
    values[merged] = values[leaders]
    # Values that no backup raises are an upper bound. Others can be one too, but only solving tells.
    scratch = np.empty(problem.n_states), problem.first_choice()
    _, rise = sweep(problem.rows, problem.gamma, problem.states, values, *scratch)
    if rise <= bounds.rounding(size := largest(values)):
        shortfall = bounds.from_residual(max(rise, 0.0), size)
        return Optimism(shortfall if shortfall < task.tol / 8 else bounds.rounding(size))
    exact = enclose_from(problem, values, task.tol / 16)
    deficit = exact.values - values
    if deficit.max() > exact.bound + task.tol / 8:
        state = int(deficit.argmax())
        raise underestimate(task.mdp, task.mdp.state_names.show(state), values[state], exact.values[state])
    return Optimism(float(deficit.max()) + exact.bound, exact.rounds)


def _start_from_a_constant(task: Task) -> Optimism:
    problem, values = task.problem, task.values
    if problem.value_limit < np.inf:
        values[problem.states] = problem.value_limit
        return Optimism(0.0)
    exact = enclose_from(
        problem, values, task.tol / 16
    )  # Where gains can follow each other, only solving finds one.
    margin = min(exact.bound, largest(exact.values) + task.tol)
    values[problem.states] = float(exact.values.max()) * SAFETY + margin
    return Optimism(exact.bound - margin, exact.rounds)


def underestimate(model: MDP | ImplicitMDP, state: str, estimate: float, value: float | None) -> ValueError:
    """The numbers are rewards. None stands for a value that is known only to be finite."""
    amount = "a finite value" if value is None else f"{model.signed(value):.9g}"
    finding = f"the heuristic gives {model.signed(estimate):.9g} for state {state}, but a policy"
    if model.minimize:
        return ValueError(f"{finding} costs {amount} from there. It must never be above the least cost")
    return ValueError(
        f"{finding} earns {amount} from there. "
        "It must never be below the optimal value; for costs, return minus a distance that is never too long"
    )
