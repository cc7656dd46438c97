"""The two halves of policy iteration as a planner calls them: on a task, and for a policy of either kind.

The guards for policies that never end are in here, so that the planners' loops need none.
"""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import fill_q_values, largest, ties
from gym_dp.engine.driver.settings import Task
from gym_dp.engine.greedy import actions_of
from gym_dp.engine.improvement import evaluate_choice, improve, improve_properly
from gym_dp.engine.improvement import fingerprint as fingerprint
from gym_dp.engine.problem import Problem
from gym_dp.engine.steps import GivenPolicy, Policy
from gym_dp.engine.sweeps import back_up
from gym_dp.numerics.arrays import Floats, Indices


def evaluate(task: Task, policy: Policy, values: Floats) -> float:
    """Turn `values` into those of the policy, as precisely as the task needs. Returns the largest change."""
    before = values.copy()
    problem, choice = chain_of(task, policy, values)
    lost = np.flatnonzero(values == -np.inf)
    values[lost], precision = 0.0, np.inf
    # The precision that is needed depends on the size of the values, which the first solution tells.
    while (wanted := task.wanted_residual(values) / 8) < precision / 2:
        evaluate_choice(problem, choice, values, precision := wanted)
    change = largest(values - before)
    values[lost] = -np.inf
    return change


def chain_of(task: Task, policy: Policy, values: Floats, *, must_end: bool = True) -> tuple[Problem, Indices]:
    """The equations of a policy. If it `must_end`, the states where it is lost are left out as `-inf`."""
    if not isinstance(policy, GivenPolicy):
        return task.problem_to_improve if must_end and task.theta is None else task.problem, policy
    if must_end:
        reduction = task.criterion.chain_of(policy)
        values[reduction.hopeless[task.problem.is_live[reduction.hopeless]]] = -np.inf
        chain = reduction.problem
    else:
        chain = task.criterion.unreduced.following(policy.weights)
        chain = chain.with_states(chain.states[task.problem.is_live[chain.states]])
    return chain, chain.first_choice()


def greedy(task: Task, values: Floats, *, keep: Policy, must_end: bool = True) -> Indices:
    """π(s) ← argmaxₐ Σ p(s′, r | s, a) [r + γ V(s′)], keeping the present action wherever it ties."""
    if isinstance(keep, GivenPolicy):
        return _first_improvement(task, values, keep, must_end)
    choice, margin = keep.copy(), task.wanted_residual(values) / 4
    if not must_end:
        improve(task.problem, choice, values, margin, task.workers)
    elif task.theta is None:
        improve_properly(task.problem_to_improve, choice, values, margin, task.workers)
    elif improve(task.problem, choice, values, margin, task.workers) > 0:
        task.problem.make_proper(choice)  # Sweeping to `theta` would not stop if the policy did not.
    return choice


def _first_improvement(task: Task, values: Floats, given: GivenPolicy, must_end: bool) -> Indices:
    problem, choice, best = task.problem, task.problem.first_choice(), np.zeros(task.problem.n_states)
    with np.errstate(invalid="ignore"):
        back_up(problem, problem.states, values, best, choice)
    if len(own := np.flatnonzero(task.reduction.reduced_pairs(given.weights == 1) & problem.permitted)):
        q_values = np.empty(len(problem.rows.reward))
        fill_q_values(problem.rows, problem.gamma, values, q_values)
        own = own[ties(q_values[own], best[problem.pair_state[own]], 0.0)]
        choice[problem.pair_state[own]] = own
    # Where every action looked hopeless, the first one may be forbidden. And ties may never end.
    lost = np.flatnonzero(best == -np.inf).astype(np.uint32)
    values[values == -np.inf] = 0.0
    if len(forbidden := lost[~problem.permitted[choice[lost]]] if len(lost) else lost):
        back_up(problem, forbidden, problem.zero_values(), best, choice)
    if must_end:
        problem.make_proper(choice)
    return choice


def is_same(task: Task, choice: Indices, policy: Policy) -> bool:
    if not isinstance(policy, GivenPolicy):
        return np.array_equal(choice, policy)
    if policy.table is None or policy.table.ndim == 2:
        return False
    actions = actions_of(task.mdp, task.reduction.original_choice(choice, task.values))
    return np.array_equal(actions[task.problem.states], policy.table[task.problem.states])
