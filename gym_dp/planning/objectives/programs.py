"""What the linear programs of the objectives share."""

from __future__ import annotations

from typing import Any

import numpy as np

from gym_dp.engine.options import check_one_of
from gym_dp.engine.problem import Problem
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.threads import interruptibly

SMALLEST_ENTRY = 1e-9
UNBOUNDED, NUMERICAL_TROUBLE = 3, 4
MOST_STATES, MOST_TRANSITIONS = 2_000, 200_000
"""Beyond either, HiGHS can take many seconds."""
BY_PIVOTS = "linear program, by block pivots (policy iteration)"


def uses_highs(problem: Problem, method: str) -> bool:
    """Otherwise block pivots: a basis of the dual is a policy, and all its better columns enter at once."""
    check_one_of("method", method, ("auto", "highs", "pivots"))
    suits = len(problem.states) <= MOST_STATES and problem.n_transitions <= MOST_TRANSITIONS
    return method == "highs" or (method == "auto" and suits)


def balance(problem: Problem) -> tuple[Integers, Any, Any]:
    """The permitted pairs, and two matrices of those by live states: whose each is, and γ p(s′ | s, a)."""
    from scipy.sparse import csr_array, eye_array

    rows, pairs = problem.rows.unshared(), np.flatnonzero(problem.permitted)
    parts = (
        problem.gamma * rows.probability,
        rows.successor.astype(np.int64),
        rows.first_outcome.astype(np.int64),
    )
    moves = csr_array(parts, shape=(len(rows.reward), 2 * problem.n_states))[pairs][:, problem.states]
    own = eye_array(problem.n_states, format="csr")[problem.pair_state[pairs]][:, problem.states]
    # HiGHS would drop the tiniest entries, and a row that leaks has another long run. So they stay put.
    tiny = moves.copy()
    tiny.data[tiny.data > SMALLEST_ENTRY] = 0.0
    return pairs, own, moves - tiny + own * tiny.sum(axis=1)[:, None]


def unit_of(numbers: Floats) -> float:
    """HiGHS has absolute tolerances, so it is given numbers of about 1."""
    return float(np.median(np.abs(numbers[numbers != 0]))) if numbers.any() else 1.0


def solved(costs: Floats, *, exactly: bool = False, **program: Any) -> Any:
    """The interior point method goes first: on long chains the simplex method can crash the process."""
    from scipy.optimize import linprog

    tolerances: Any = dict.fromkeys(["primal_feasibility_tolerance", "dual_feasibility_tolerance"], 1e-10)
    options = tolerances if exactly else {}
    result = interruptibly(lambda: linprog(costs, method="highs-ipm", options=options, **program))
    if result.status != NUMERICAL_TROUBLE:
        return result
    return interruptibly(lambda: linprog(costs, **program))
