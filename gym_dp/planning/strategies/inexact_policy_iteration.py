"""Policy iteration whose early evaluations are rough. It gets there however slowly the model mixes."""

from __future__ import annotations

import numpy as np

from gym_dp.engine import Evaluation, Improvement, Task
from gym_dp.engine.bellman import largest
from gym_dp.engine.improvement import rounds
from gym_dp.engine.steps import Method
from gym_dp.numerics import linear
from gym_dp.planning.strategies import Attempt

ROUGHNESS = 0.15
"""An evaluation stops at this share of the last improvement's gain."""


def inexact_policy_iteration(task: Task) -> Attempt:
    yield Method("policy iteration")
    problem, values, precision = task.problem_to_improve, task.values, np.inf
    choice = task.bounds.greedy_choice(values, task.workers)
    problem.make_proper(choice)
    # Where nothing limits an episode's length, a small residual can hide a large error.
    exact = linear.is_small(len(problem.states)) or task.bounds.horizon(0.0) == np.inf
    before = values.copy()
    # The precision that is needed depends on the size of the values, so it may have been misjudged.
    while (wanted := task.wanted_residual(values) / 4) < precision / 2:
        for improved in rounds(
            problem, choice, values, precision := wanted, 0.0 if exact else ROUGHNESS, task.workers
        ):
            if improved:
                yield Improvement(values, choice)
            else:
                yield Evaluation(values, choice, largest(values - before), states=problem.states)
                before[:] = values
    return True
