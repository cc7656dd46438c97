"""The linear equations of one policy: x = b + γ P x for values, and the transpose for visits."""

from __future__ import annotations

from typing import cast

import numpy as np

from gym_dp.model.jit import kernel
from gym_dp.model.rows import Floats, Indices, Rows, make_rows, offsets, owners
from gym_dp.planning.compact import Compactor
from gym_dp.planning.graph import outcome_spans, successors_first
from gym_dp.planning.linear import LARGEST_DENSE_AT_ONCE, LinearSystem, relax
from gym_dp.planning.problem import Problem


class PolicySystem:
    """For a choice that is discounted or sure to end. Its vectors list the states in `order`."""

    def __init__(self, problem: Problem, choice: Indices) -> None:
        self._made_for = problem.rows.successor, problem.states, problem.gamma, choice.copy()
        self.order, self._acyclic = problem.states, False
        if len(problem.states) > LARGEST_DENSE_AT_ONCE:
            self.order, self._acyclic = _downstream_first(problem, choice)
        compactor = Compactor(problem, self.order, choice)
        self._rows, self._scale = compactor.rows(), compactor.scale
        self._system = LinearSystem(self._rows, self._acyclic)

    @staticmethod
    def of(problem: Problem, choice: Indices) -> PolicySystem:
        """The last system again if it fits, since a proof solves the same one for several rewards."""
        for system in problem.last_system:
            successor, states, gamma, chosen = system._made_for
            same = successor is problem.rows.successor and states is problem.states and gamma == problem.gamma
            if same and np.array_equal(chosen, choice):
                return cast(PolicySystem, system)
        problem.last_system.clear()
        problem.last_system.append(system := PolicySystem(problem, choice))
        return system

    def solve(self, b: Floats, precision: float) -> Floats:
        return self._system.solve(b * self._scale, precision)

    def visits(self, start: Floats) -> Floats:
        """x = start + γ Pᵀ x. Probability flows the other way, so the order is reversed."""
        rows, size = self._rows, len(self.order)
        inside = np.flatnonzero(rows.successor < size)
        target = size - 1 - rows.successor[inside].astype(np.int64)
        inside = inside[np.argsort(target, kind="stable")]
        first, source = offsets(np.bincount(target, minlength=size)), size - 1 - owners(rows.first_outcome)
        reverse = make_rows(rows.first_pair, first, source[inside], rows.probability[inside], rows.reward)
        system, b = LinearSystem(reverse, self._acyclic, transposed=True), start[::-1].copy()
        arrivals, image = np.zeros(size + 1), np.zeros(size + 1)
        for _ in range(2):
            relax(reverse, b, arrivals, image, 0, size)
            arrivals[:-1] += system.solve((image - arrivals)[:-1], 1e-15 * float(b.max()))
        return np.asarray(np.maximum(arrivals[:-1][::-1], 0.0) * self._scale)


@kernel
def _likeliest_outcomes(rows: Rows, states: Indices, choice: Indices, likeliest: Indices) -> None:
    for state in states:
        best = -1.0
        for outcome in range(rows.first_outcome[choice[state]], rows.first_outcome[choice[state] + 1]):
            chance = rows.probability[outcome] if rows.successor[outcome] != state else 0.0
            if chance > best:
                best, likeliest[state] = chance, outcome


def _downstream_first(problem: Problem, choice: Indices) -> tuple[Indices, bool]:
    """An order in which values flow well, and whether one pass in it is exact."""
    states, (begin, end) = problem.states, outcome_spans(problem, choice)
    if len(order := successors_first(problem, begin, end, states, stop_at_cycle=True).states):
        return order, True
    _likeliest_outcomes(problem.rows, states, choice, begin)
    return successors_first(problem, begin, begin + 1, states, stop_at_cycle=False).states, False
