"""What RTDP searches: a whole model, or one that is explored as the search goes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from gym_dp.engine.bellman import largest
from gym_dp.engine.components import reached_by
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.enclosure import distance_to_policy
from gym_dp.engine.proofs.residual import ResidualBounds
from gym_dp.engine.search.labelling import SOLVED, Search
from gym_dp.engine.solution import Solution
from gym_dp.engine.steps import Proof, Steps, Tally
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import ROUNDING, Flags, Floats, Indices


class Space(ABC):
    criterion: Criterion
    gamma: float
    first_threshold: float
    nodes_per_state = 1
    """State `k` is this many times `k`, as a node."""
    phase_of_proof: str | None = None
    """What listeners see after `prove`, if that changes any value."""

    @property
    @abstractmethod
    def rows(self) -> Rows: ...

    @property
    @abstractmethod
    def search(self) -> Search: ...

    @abstractmethod
    def start(self) -> Steps:
        """The first step, and any work that it took to find optimistic values."""

    @abstractmethod
    def settled(self) -> Flags:
        """The nodes whose values need no search."""

    @abstractmethod
    def prove(self, threshold: float) -> Proof:
        """Call once every start is labelled."""

    @abstractmethod
    def is_getting_on(self) -> bool:
        """Whether trials will get there, perhaps with some help that this gives them."""

    @abstractmethod
    def explore_what_is_wanted(self) -> None: ...

    def tally(self) -> Tally:
        return Tally(int(self.search.backups[0]), self.search.counts[:: self.nodes_per_state])

    def completed(self, solution: Solution) -> Solution:
        solution.sweep_name = "trial"
        return solution

    def latest_state(self) -> int | None:
        """The state that the present trial has just backed up."""
        path = self.search.path
        return int(path.items[path.size[0] - 2]) // self.nodes_per_state if path.size[0] > 1 else None

    def least_threshold(self) -> float:
        """Below this, rounding would keep every state from being labelled."""
        size = np.abs(self.search.values).max(initial=0.0, where=np.isfinite(self.search.values))
        return float((8 * ROUNDING + 4 * self.search.rounding_up[0]) * size + 4 * self.search.rounding_up[1])

    def unlabel(self) -> None:
        """Start again from the present values."""
        search = self.search
        search.label[:] = self.settled() * np.uint8(SOLVED)
        search.starts.size[0], search.path.size[0] = len(search.starts.items), 0

    def gap(
        self, problem: Problem, values: Floats, choice: Indices, starts: Indices, tol: float
    ) -> tuple[float, float, Indices]:
        """The values lie above the optimal ones and the policy's below, so the gap between them is a bound.

        Returns it; how far below the optimum rounding may have taken the values; and the states reached.
        """
        reached = reached_by(problem, choice, starts)
        gap = distance_to_policy(replace(problem, states=reached), values, choice, tol)
        bounds, size = ResidualBounds(problem), largest(values)
        lost = bounds.rounding(size) * min(self.tally().backups, 2 * bounds.horizon(size))
        return gap, 0.0 if self.search.rounding_up[0] else lost, reached
