"""An `ImplicitMDP`, as RTDP searches it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.bellman import fill_q_values
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.proofs.enclosure import enclose_from
from gym_dp.engine.search.explorer import Explorer
from gym_dp.engine.search.labelling import UNEXPLORED, Search
from gym_dp.engine.search.optimism import underestimate
from gym_dp.engine.search.space import Space
from gym_dp.engine.solution import Solution
from gym_dp.engine.steps import Proof, Start, Steps, Update
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.labels import quoted
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import checked_gamma
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Flags, Floats

BACKUPS_PER_STATE_BEFORE_SOLVING = 300


class Explored(Criterion):
    """The answer for the states that have been met. Its proofs come from the search."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer, self.states = explorer, np.empty(0, np.uint32)

    @property
    def mdp(self) -> MDP:
        return self._explorer.as_mdp()

    def values_of(self, step: Update) -> Floats:
        values: Floats = self._explorer.by_state(step.values) + 0.0
        return self._explorer.model.signed(values)

    def policy_of(self, step: Update) -> NDArray[Any]:
        explorer = self._explorer
        row, choice = explorer.by_state(explorer.search.row), explorer.by_state(explorer.search.choice)
        explored, policy = row != UNEXPLORED, np.zeros(len(row), np.int64)
        pairs = np.maximum(choice[explored], explorer.rows.first_pair[row[explored]])
        policy[explored] = explorer.pair_action.filled[pairs]
        return policy


class ImplicitSpace(Space):
    nodes_per_state = 2

    def __init__(self, settings: Settings, model: ImplicitMDP, heuristic: object) -> None:
        gamma = settings.options.get("gamma")
        self.gamma, self._tol = checked_gamma(model.gamma if gamma is None else gamma), settings.tol
        self.explorer = Explorer(model, heuristic, self.gamma)
        self.criterion = Explored(self.explorer)
        self.first_threshold = settings.tol * ((1 - self.gamma) or 1e-3) / 2
        self._solving_error = 0.0
        self._solved_at_backups = self._solved_at_pairs = 0
        self.unlabel()

    @property
    def rows(self) -> Rows:
        return self.explorer.rows

    @property
    def search(self) -> Search:
        return self.explorer.search

    def start(self) -> Steps:
        yield Start(self.search.values)

    def settled(self) -> Flags:
        return self.explorer.settled()

    def explore_what_is_wanted(self) -> None:
        wanted = self.search.wanted
        nodes, wanted.size[0] = wanted.items[: wanted.size[0]].tolist(), 0
        for node in nodes:
            self.explorer.explore(node)

    def is_getting_on(self) -> bool:
        """Each dead end that turns up needs a solve, so the wait doubles only while nothing new does."""
        pairs, wait = (
            self.explorer.pair_action.size,
            BACKUPS_PER_STATE_BEFORE_SOLVING * len(self.explorer.labels),
        )
        if pairs == self._solved_at_pairs:
            wait = max(wait, self._solved_at_backups)
        if self.tally().backups > self._solved_at_backups + wait:
            self._solve_explored_part()
            self._solved_at_backups, self._solved_at_pairs = self.tally().backups, pairs
            self.unlabel()
        return True

    def _solve_explored_part(self) -> None:
        """Dead ends and slow loops keep trials going for ever. The edge pays the heuristic, so the result
        is optimistic still."""
        problem, values, nodes = self.explorer.envelope()
        reduction = problem.reduce(lambda row: quoted(self.explorer.labels[nodes[row] // 2]))
        values[reduction.hopeless] = 0.0
        self.search.values[nodes[reduction.hopeless]] = -np.inf
        exact, live = enclose_from(reduction.problem, values, self._tol / 1000), reduction.problem.states
        self.search.counts[nodes[live]] += exact.rounds
        self.search.backups[0] += exact.rounds * len(live)
        if exact.bound < np.inf:
            self.search.values[nodes[live]], self._solving_error = exact.values[live], exact.bound

    def prove(self, threshold: float) -> Proof:
        explorer, search = self.explorer, self.search
        problem, values, nodes = explorer.envelope()
        roots = search.row[explorer.starts]
        roots = roots[roots != UNEXPLORED].astype(np.uint32)
        gap, rounding, reached = self.gap(problem, values, search.choice[nodes], roots, self._tol)
        for node in nodes[reached].tolist():
            if explorer.estimates[node // 2] < search.values[node] - gap - self._tol:
                state = quoted(explorer.labels[node // 2])
                raise underestimate(explorer.model, state, explorer.estimates[node // 2], search.values[node])
        covered = self.settled() | (search.values == -np.inf)
        covered[nodes[reached]] = True
        bound = max(gap, rounding + self._solving_error)
        return Proof(bound, float(np.nextafter(threshold, 0)), covered=explorer.by_state(covered))

    def completed(self, solution: Solution) -> Solution:
        q_values = np.empty(len(self.rows.reward))
        fill_q_values(self.rows, self.gamma, self.search.values, q_values)
        solution.pair_q_values = self.explorer.model.signed(self.explorer.in_order_of_pairs(q_values))
        solution.implicit = True
        if solution.error_bound == np.inf:
            solution.covered = np.zeros(len(solution.values), bool)
        return super().completed(solution)
