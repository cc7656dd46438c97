"""A whole model, as RTDP searches it."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import largest, relative_rounding
from gym_dp.engine.components import reached_by
from gym_dp.engine.driver.settings import Task
from gym_dp.engine.problem import state_list
from gym_dp.engine.search.labelling import SOLVED, Search, new_search
from gym_dp.engine.search.optimism import start_optimistically
from gym_dp.engine.search.space import Space
from gym_dp.engine.steps import Method, Proof, Start, Steps, Update
from gym_dp.model.rows import Rows
from gym_dp.model.values import Values
from gym_dp.numerics.arrays import Flags, Indices, items_of

FIRST_THRESHOLD = 1e-3
"""As a share of the largest reward. Most residuals end far below it, so the proof is tried early."""
PATIENCE = 10_000
"""After about this many backups for each visited state, trials are given up."""
MOST_SWEEPS, SPARE_TRANSITIONS = 20, 600_000_000
"""And once they have cost this many sweeps of the whole model, and a few seconds besides."""


class ExplicitSpace(Space):
    def __init__(self, task: Task, heuristic: Values) -> None:
        problem, values = task.problem, task.values
        self._task, self.criterion, self.gamma = task, task.criterion, problem.gamma
        self._optimism = start_optimistically(task, heuristic)
        self._starts = _starts(task)
        self._search = new_search(values, np.arange(len(values)), self.settled(), self._starts)
        if task.bounds.horizon(0.0) == np.inf:  # Then nothing limits how far rounding could lower the values.
            relative = 4 * relative_rounding(problem.longest_row)
            self._search.rounding_up[:] = relative, task.bounds.rounding(0.0), largest(values)
        self.first_threshold = max(task.tol, FIRST_THRESHOLD * problem.largest_reward)
        self.phase_of_proof = "refinement" if len(task.reduction.merged_states) else None

    @property
    def rows(self) -> Rows:
        return self._task.problem.rows

    @property
    def search(self) -> Search:
        return self._search

    def start(self) -> Steps:
        task = self._task
        yield Start(task.values)
        if rounds := self._optimism.rounds:
            yield Method("policy iteration to check the starting values")
            yield Update(task.values, states=task.problem.states, times=rounds)
            yield Method(task.method)

    def settled(self) -> Flags:
        return np.append(~self._task.problem.is_live, np.ones(self._task.problem.n_states, bool))

    def explore_what_is_wanted(self) -> None:
        """Everything is known already."""

    def is_getting_on(self) -> bool:
        backups, counts = self.tally()
        problem, visited = self._task.problem, int(np.count_nonzero(counts))
        swept = backups / max(len(problem.states), 1)
        is_cheap = swept <= MOST_SWEEPS + SPARE_TRANSITIONS / max(problem.n_transitions, 1)
        return self._task.max_sweeps is not None or (is_cheap and backups <= PATIENCE * (500 + visited))

    def prove(self, threshold: float) -> Proof:
        task, search = self._task, self.search
        problem, values, reduction = task.problem, task.values, task.reduction
        choice = task.bounds.greedy_choice(values, task.workers)
        solved = problem.states[search.label[problem.states] == SOLVED]
        choice[solved] = search.choice[solved]
        gap, rounding, _ = self.gap(problem, values, choice, self._starts, task.tol)

        merged, covered = reduction.merged_states, ~problem.is_live
        values[merged] = values[reduction.leaders_of(merged)]
        covered[reached_by(reduction.original, reduction.original_choice(choice, values), self._starts)] = (
            True
        )
        bound = max(gap, self._optimism.shortfall + rounding) * (2 if len(merged) else 1)
        return Proof(bound, float(np.nextafter(threshold, 0)), choice, covered)


def _starts(task: Task) -> Indices:
    """The states that begin an episode, and those that the policy gets to by way of a hopeless start."""
    starts, hopeless = task.mdp.start > 0, task.reduction.hopeless
    if starts[hopeless].any():
        lost = task.criterion.unreduced.with_states(hopeless)
        passed = lost.rows.first_pair[reached_by(lost, lost.first_choice(), state_list(starts))]
        successors = lost.rows.successor[items_of(lost.rows.first_outcome, lost.rows.rows_of(passed))[1]]
        starts[successors[successors < len(starts)]] = True
    return state_list(starts & task.problem.is_live)
