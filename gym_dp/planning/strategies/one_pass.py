"""With no cycle, one backup per state is exact, if each comes after those that it depends on."""

from __future__ import annotations

import numpy as np

from gym_dp.engine import Task, back_up
from gym_dp.engine.bellman import largest, sweep
from gym_dp.engine.compact import Compactor
from gym_dp.engine.steps import Method, Update
from gym_dp.planning.strategies import Attempt


def one_pass(task: Task) -> Attempt:
    problem, values, choice = task.problem, task.values, task.problem.first_choice()
    order, has_self_loops = task.reduction.topological_order()
    if not len(order):
        return False
    yield Method("one pass in topological order")
    if has_self_loops:
        solved, every = np.zeros(len(order) + 1), np.arange(len(order), dtype=np.uint32)
        sweep(Compactor(problem, order).rows(), 1.0, every, solved, solved, choice)
        values[order] = solved[:-1]
        change = largest(values)
    else:
        change = back_up(problem, order, values, values, choice)
    yield Update(values, change=change, phase="sweep", sweeps=1, states=problem.states)
    return True
