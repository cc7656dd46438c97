"""Choosing a method from the model's structure, and from the progress made per unit of work.

Each strategy either comes to its end or gives up early, leaving its values for the next. None of them is
trusted: a result counts only with a proof from `engine/proofs`, which checks it on the problem's own rows.
"""

from __future__ import annotations

import time
from itertools import chain

from gym_dp.adapters.from_env import Source, as_mdp, step_limit
from gym_dp.engine import Options, Solution, Start, Steps, Task, drive
from gym_dp.engine.options import DEFAULT_TOL, checked_options
from gym_dp.engine.problem import Problem
from gym_dp.engine.steps import HandOver, Method
from gym_dp.model.rows import MAX_UNSHARED
from gym_dp.numerics import linear
from gym_dp.planning.strategies import Strategy
from gym_dp.planning.strategies.by_components import along_bands, by_components_if_promising
from gym_dp.planning.strategies.inexact_policy_iteration import inexact_policy_iteration
from gym_dp.planning.strategies.modified_policy_iteration import modified_policy_iteration
from gym_dp.planning.strategies.moving_window import sweep_from_goals
from gym_dp.planning.strategies.small_models import is_small, small_rounds, solve_at_once

MOST_OUTCOMES_PER_STATE = 500
PLAIN_OPTIONS = {"gamma", "tol", "threads", "seed"}
"""With no others, a small model needs no driver."""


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


def solve_in_turn(source: Source, options: Options) -> Solution:
    started, mdp = time.perf_counter(), None
    if options.keys() <= PLAIN_OPTIONS:
        options = checked_options(options, "solve")
        mdp = as_mdp(source).replace(gamma=options.get("gamma"))
        if (solution := solve_at_once(mdp, float(options.get("tol", DEFAULT_TOL)))) is not None:
            solution.step_limit, solution.seconds = step_limit(source), time.perf_counter() - started
            return solution
    task = Task("solve", source, options, mdp=mdp)
    task.started, strategies = started, strategies_for(task)
    if task.max_sweeps is None and is_small(task.problem, task.bounds):
        strategies = [small_rounds, *strategies]
    return drive(task, task.criterion, chain([Start(task.values)], try_in_turn(task, strategies)))
