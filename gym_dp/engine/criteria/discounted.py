"""The discounted return. Every policy has finite values, so there is nothing to guard against."""

from __future__ import annotations

from collections.abc import Callable

from gym_dp.engine.problem import Problem
from gym_dp.engine.reduction import Reduction


class DiscountedProblem(Problem):
    @property
    def most_steps(self) -> float:
        return 1 / (1 - self.gamma)

    def reduce(self, name: Callable[[int], str]) -> Reduction:
        return Reduction(self, self)

    @staticmethod
    def refuse_in_search(reward: float, estimate: float) -> str | None:
        return (
            "the heuristic is -inf, but discounted values are finite" if estimate == -float("inf") else None
        )
