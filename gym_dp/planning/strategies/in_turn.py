"""Choosing a method from the model's structure, and from the progress made per unit of work.

Each strategy either comes to its end or gives up early, leaving its values for the next. None of them is
trusted: a result counts only with a proof from `engine/proofs`, which checks it on the problem's own rows.
"""

from __future__ import annotations

from itertools import chain

from gym_dp.engine import Solution, Start, Steps, Task, drive
from gym_dp.engine.problem import Problem
from gym_dp.engine.steps import HandOver, Method
from gym_dp.model.rows import MAX_UNSHARED
from gym_dp.numerics import linear
from gym_dp.planning.strategies import Strategy
from gym_dp.planning.strategies.by_components import along_bands, by_components_if_promising
from gym_dp.planning.strategies.inexact_policy_iteration import inexact_policy_iteration
from gym_dp.planning.strategies.modified_policy_iteration import modified_policy_iteration
from gym_dp.planning.strategies.moving_window import sweep_from_goals
from gym_dp.planning.strategies.small_models import is_small, needs_no_driver, small_rounds, solve_at_once

MOST_OUTCOMES_PER_STATE = 500


def is_worth_unsharing(problem: Problem) -> bool:
    """Whether the states have few enough outcomes to form a band, if their rows are shared."""
    most = min(MOST_OUTCOMES_PER_STATE * len(problem.states), MAX_UNSHARED // 10)
    return problem.rows.row is None or problem.n_transitions <= most


def strategies_for(task: Task) -> list[Strategy]:
    if linear.is_small(len(task.problem.states)):
        return [inexact_policy_iteration]
    # The others do not work in whole sweeps, and gain nothing from shared rows.
    if task.max_sweeps is not None or not is_worth_unsharing(task.problem):
        return [modified_policy_iteration, inexact_policy_iteration]
    if task.problem.rows.row is not None:
        return [modified_policy_iteration, along_bands, inexact_policy_iteration]
    return [
        by_components_if_promising,
        sweep_from_goals,
        modified_policy_iteration,
        along_bands,
        inexact_policy_iteration,
    ]


def strategies_for_policy(task: Task) -> list[Strategy]:
    """Those worth trying before a policy's linear system. A random policy heads for no goal."""
    assert task.criterion.evaluated is not None
    if linear.is_small(len(task.problem.states)):
        return []
    is_random = bool((task.criterion.evaluated.weights % 1).any())
    if not task.problem.can_end:
        return [by_components_if_promising, modified_policy_iteration]
    return [by_components_if_promising] if is_random else [by_components_if_promising, sweep_from_goals]


def try_in_turn(task: Task, strategies: list[Strategy]) -> Steps:
    for strategy in strategies:
        if (yield from strategy(task)):
            return


def try_unnamed(task: Task, strategies: list[Strategy]) -> Steps:
    """The same for a planner that keeps its own name in `solution.method`."""
    return (step for step in try_in_turn(task, strategies) if not isinstance(step, Method))


def take_over(task: Task) -> Steps:
    """Finish the run of a planner that has given up."""
    yield HandOver("solve")
    yield from try_in_turn(task, strategies_for(task))


def solve_in_turn(task: Task) -> Solution:
    first: list[Strategy] = [small_rounds] if is_small(task) else []
    if first and needs_no_driver(task) and (solution := solve_at_once(task)) is not None:
        return solution
    return drive(
        task, task.criterion, chain([Start(task.values)], try_in_turn(task, first + strategies_for(task)))
    )
