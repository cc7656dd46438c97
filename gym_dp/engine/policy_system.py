"""The linear equations of one policy: x = b + γ P x for values, and the transpose for visits."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gym_dp.engine.compact import Compactor, matrix_of
from gym_dp.engine.components import Graph, components_of, graph_of_choice, search
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows, outcomes_of
from gym_dp.numerics.arrays import Floats, Indices, frozen, offsets, owners, run_sums
from gym_dp.numerics.elimination import Elimination, eliminate
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.linear import LinearSystem, Matrix, is_small, relax, sparse

MOST_STEPS = 1e11
"""Refining an ordinary solution recovers its digits only while episodes are well below 1e14 steps."""
LONG_STAY = 1e8
CUT_SHORT = 1e-60


class PolicySystem:
    """For a choice that is discounted or sure to end. Its vectors list the states in `order`."""

    def __init__(self, problem: Problem, choice: Indices) -> None:
        self._made_for = problem.rows.successor, problem.states, problem.gamma, choice.copy()
        self.order, self._acyclic = problem.states, False
        if not is_small(len(problem.states)):
            self.order, self._acyclic = _downstream_first(problem, choice)
        compactor = Compactor(problem, self.order, choice, keeps_scale=True)
        self._rows, self._scale = compactor.rows(), compactor.scale
        self._system = LinearSystem(matrix_of(self._rows), self._acyclic)
        self._gamma, self._roundings = problem.gamma, problem.roundings
        self.is_ill_conditioned = False
        """Whether `solve` has met episodes so long that its answers have hardly a true digit."""

    @staticmethod
    def of(problem: Problem, choice: Indices) -> PolicySystem:
        """The last system again if it fits, since a proof solves the same one for several rewards."""
        for system in problem.last_system:
            successor, states, gamma, chosen = system._made_for
            same = successor is problem.rows.successor and states is problem.states and gamma == problem.gamma
            if same and np.array_equal(chosen, choice):
                return system
        had_clusters = any(system._system.has_clusters for system in problem.last_system)
        problem.last_system.clear()
        problem.last_system.append(system := PolicySystem(problem, choice))
        system._system.has_clusters = had_clusters
        return system

    def solve(self, b: Floats, precision: float) -> Floats:
        scaled = b * self._scale
        x = self._system.solve(scaled, precision)
        if not self._acyclic and not np.abs(x).max() / MOST_STEPS <= np.abs(scaled).max():
            self.is_ill_conditioned = True
        return x

    @cached_property
    def _elimination(self) -> Elimination | None:
        return self._eliminate(0.0)

    @cached_property
    def _ending(self) -> Floats:
        rows = self._rows
        ends = run_sums(rows.first_outcome, rows.probability * (rows.successor == len(self.order)))
        return ends + (1 - self._gamma) * self._scale

    def _eliminate(self, added_ending: float) -> Elimination | None:
        roundings = 2.0 * len(self._rows.successor) + (self._roundings + 8.0) * len(self.order)
        return eliminate(sparse(matrix_of(self._rows)), self._ending + added_ending, roundings)

    def solve_accurately(self, b: Floats) -> tuple[Floats, Floats] | None:
        """x and a bound on each entry's error, however long the episodes; None if the system is too large."""
        if (elimination := self._elimination) is None:
            return None
        with np.errstate(all="ignore"):
            gains, losses = (elimination.solve(np.maximum(sign * b, 0.0) * self._scale) for sign in (1, -1))
            share = elimination.relative_error
            return gains - losses, share * (gains + losses) if share < np.inf else np.full(len(b), np.inf)

    def solve_cut_short(self, b: Floats) -> Floats:
        """A finite x: that of a chain which also ends by a tiny chance in each step."""
        elimination = self._eliminate(CUT_SHORT)
        with np.errstate(all="ignore"):
            x = self.solve(b, 0.0) if elimination is None else elimination.solve(b * self._scale)
        return np.nan_to_num(x).clip(-1e300, 1e300)

    def visits(self, start: Floats) -> tuple[Floats, float]:
        """x = start + γ Pᵀ x, and about what share of it is error."""
        share = np.inf
        if not self.is_ill_conditioned:
            arrivals = self._arrivals(start)
            # All that starts must end, and that is just what long episodes make an ordinary solver miss.
            share = abs(float(arrivals @ self._ending) / (float(start.sum()) or 1.0) - bool(start.any()))
            # Or a region is entered so rarely that nothing is missed, yet holds the chain for as long.
            if not self._acyclic and (1 - self._gamma) * LONG_STAY < 1:
                steps = float(np.abs(self._system.solve(np.ones(len(start)), 0.1)).max())
                share += 0.0 if steps < LONG_STAY else 1e-15 * steps
        if not share <= 1e-9 and (elimination := self._elimination) is not None:
            arrivals, share = elimination.solve(start, transposed=True), elimination.relative_error
        elif self.is_ill_conditioned:
            arrivals = np.full(len(start), np.nan)
        with np.errstate(over="ignore"):
            return arrivals * self._scale, share

    def _arrivals(self, start: Floats) -> Floats:
        """Probability flows the other way, so the order is reversed."""
        rows, size = self._rows, len(self.order)
        inside = np.flatnonzero(rows.successor < size)
        target = size - 1 - rows.successor[inside].astype(np.int64)
        inside = inside[np.argsort(target, kind="stable")]
        first, source = offsets(np.bincount(target, minlength=size)), size - 1 - owners(rows.first_outcome)
        reverse = Matrix(
            frozen(first, np.uint32),
            frozen(source[inside], np.uint32),
            frozen(rows.probability[inside], np.float64),
            size,
        )
        system, b = LinearSystem(reverse, self._acyclic, transposed=True), start[::-1].copy()
        arrivals, image = np.zeros(size + 1), np.zeros(size + 1)
        for _ in range(2):
            relax(reverse, b, arrivals, image)
            arrivals[:-1] += system.solve((image - arrivals)[:-1], 1e-15 * float(b.max()))
        return np.asarray(np.maximum(arrivals[:-1][::-1], 0.0))


@kernel
def _likeliest_outcomes(rows: Rows, states: Indices, choice: Indices, likeliest: Indices) -> None:
    for state in states:
        best = -1.0
        start, stop = outcomes_of(rows, choice[state])
        for outcome in range(start, stop):
            chance = rows.probability[outcome] if rows.successor[outcome] != state else 0.0
            if chance > best:
                best, likeliest[state] = chance, outcome


def _downstream_first(problem: Problem, choice: Indices) -> tuple[Indices, bool]:
    """An order in which values flow well, and whether one pass in it is exact."""
    states, graph = problem.states, graph_of_choice(problem, choice)
    if (acyclic := search(problem, graph, states, most_cuts=0)) is not None:
        return acyclic.order, True
    _likeliest_outcomes(problem.rows, states, choice, graph.begin)
    return components_of(problem, Graph(graph.successor, graph.begin, graph.begin + 1), states).order, False
