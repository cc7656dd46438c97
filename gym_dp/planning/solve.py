"""`solve`: choosing a method from the model's structure, and from the progress made per unit of work.

Each strategy either finishes the run or gives up early, leaving its values for the next. None of them is
trusted: the run proves the result in the same way whichever got there.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from gym_dp.model.from_env import Source
from gym_dp.planning.backward_induction import backward_induction
from gym_dp.planning.bellman import largest_change, sweep
from gym_dp.planning.compact import Compactor
from gym_dp.planning.goal_order import goals_of, levels_from
from gym_dp.planning.graph import make_progress, predecessors, topological_order
from gym_dp.planning.linear import LARGEST_DENSE_AT_ONCE
from gym_dp.planning.modified_policy_iteration import modified_policy_iteration
from gym_dp.planning.moving_window import sweep_from_goals
from gym_dp.planning.options import Options, with_options_help
from gym_dp.planning.policy_iteration import iterate_exactly
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack

HASTE = 0.15


@with_options_help
def solve(source: Source, *, horizon: int | None = None, **options: Unpack[Options]) -> Solution:
    """The optimal values and policy, by the fastest method that proves its answer.

    With `horizon`, the best over that many steps, by backward induction. `solution.method` says what ran.

    >>> import gymnasium as gym
    >>> round(solve(gym.make("FrozenLake-v1")).start_value, 5)
    0.82353
    >>> round(solve(gym.make("FrozenLake-v1"), horizon=100).start_value, 5)
    0.74419
    """
    if horizon is not None:
        return backward_induction(source, horizon, options)
    with Run(source, "solve", options) as run:
        for strategy in strategies_for(run):
            if run.unfinished():
                strategy(run)
        return run.solution()


def strategies_for(run: Run) -> list[Callable[[Run], None]]:
    if len(run.problem.states) <= LARGEST_DENSE_AT_ONCE:
        return [by_policy_iteration]
    if run.max_sweeps is not None:  # The others do not work in whole sweeps.
        return [by_mixing, by_policy_iteration]
    return [in_one_pass, from_goals, by_mixing, by_policy_iteration]


def in_one_pass(run: Run) -> None:
    """With no cycle, one backup per state is exact, if each comes after those that it depends on."""
    problem = run.problem
    order, has_self_loops = run.reduction.order or topological_order(problem)
    if not len(order):
        return
    _announce(run, "one pass in topological order")
    if has_self_loops:
        values, every = np.zeros(len(order) + 1), np.arange(len(order), dtype=np.uint32)
        changes = sweep(Compactor(problem, order).rows(), 1.0, every, values, values, run.choice)
        run.values[order] = values[:-1]
    else:
        changes = sweep(problem.rows, problem.gamma, order, run.values, run.values, run.choice)
    run.count()
    run.sweeps += 1
    run.step("sweep", largest_change(changes))
    run.finish()


def from_goals(run: Run) -> None:
    """Pays where goals are few and far: much further than the log(n) steps that cross a random graph."""
    problem = run.problem
    goals = goals_of(problem)
    if not len(goals):
        return
    known = run.reduction.known_predecessors
    levels = levels_from(problem, known.pop() if known else predecessors(problem), goals)
    if levels.depth >= shallowest(len(problem.states)):
        _announce(run, "ordered sweeps from the goal")
        sweep_from_goals(run, levels)


def shallowest(n_states: int) -> float:
    return math.log2(n_states)


def by_mixing(run: Run) -> None:
    _announce(run, "modified policy iteration")
    modified_policy_iteration(run)


def by_policy_iteration(run: Run) -> None:
    """Always gets there, however slowly the model mixes."""
    _announce(run, "policy iteration")
    choice = run.bounds.prove(run.values, run.workers).choice
    if run.gamma == 1:
        make_progress(run.problem, choice)
    # Where nothing limits an episode's length, a small residual can hide a large error.
    hasty = len(run.problem.states) > LARGEST_DENSE_AT_ONCE and run.bounds.horizon(0.0) < np.inf
    iterate_exactly(run, choice, HASTE if hasty else 0.0)


def _announce(run: Run, name: str) -> None:
    run.method = name if run.method == "solve" else f"{run.method}, then {name}"
