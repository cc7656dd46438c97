"""The guards that the operators need where a policy may never end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gym_dp.engine.bellman import fill_q_values, ties
from gym_dp.engine.criteria.total.end_components import end_components
from gym_dp.engine.criteria.total.plateaus import with_plateaus_merged
from gym_dp.engine.criteria.total.reduction import reduce, unbounded
from gym_dp.engine.graph import make_progress, never_ending, steer
from gym_dp.engine.problem import Problem
from gym_dp.engine.reduction import Reduction
from gym_dp.numerics.arrays import Flags, Floats, Indices
from gym_dp.numerics.linear import is_small


@dataclass(eq=False)
class TotalRewardProblem(Problem):
    def reduce(self, name: Callable[[int], str]) -> Reduction:
        return reduce(self.unshared(), name)

    def reduce_chain(self, weights: Floats, name: Callable[[int], str]) -> Reduction:
        reduction = super().reduce_chain(weights, name)
        if len(reduction.merged_states):
            paying = self.pair_state[(weights > 0) & (self.rows.reward != 0)]
            if len(even := np.intersect1d(paying, reduction.merged_states)):
                raise unbounded(name(int(even[0])), "breaks even on rewards that are not zero")
        return reduction

    def improper_states(self, choice: Indices) -> Indices:
        return never_ending(self, self.taken(choice))

    def make_proper(self, choice: Indices) -> None:
        make_progress(self, choice)

    def with_step_charge(self, charge: float) -> Problem:
        if is_small(len(self.states)):
            return self
        return self.with_rewards(self.rows.reward - charge, self.reward_error)

    def break_ties(self, choice: Indices, values: Floats, best: Floats, tol: float) -> None:
        by_pair = np.empty(len(self.rows.reward))
        fill_q_values(self.rows, 1.0, values, by_pair)
        tied = self.permitted & ties(by_pair, best[self.pair_state], tol)
        stuck = make_progress(self, choice, tied)
        # What cannot end should at least get to where staying for ever is worth what the values claim.
        if len(resting := stuck[np.abs(best[stuck]) <= tol]):
            steer(self, choice, stuck, tied, resting)

    def recurrent_states(self) -> Flags:
        recurrent = super().recurrent_states()
        if len(never_ending(self)):
            inside, _ = end_components(self.unshared(), self.permitted)
            recurrent[self.pair_state[inside]] = True
        return recurrent

    def relaxed(self, values: Floats) -> Problem | None:
        return with_plateaus_merged(self, values)

    @staticmethod
    def refuse_in_search(reward: float, estimate: float) -> str | None:
        if reward < 0:
            return None
        return (
            f"the expected reward is {reward:g}, but at gamma = 1 an ImplicitMDP's rewards must be "
            "negative, and its costs positive. Use a gamma below 1, or MDP.from_function"
        )
