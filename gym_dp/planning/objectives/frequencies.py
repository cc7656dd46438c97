"""The linear program in how often each pair is taken: in all and discounted, or in the long run."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from gym_dp.engine.components import components_of, graph_of
from gym_dp.engine.criteria import problem_of, resting_pairs
from gym_dp.engine.graph import steer
from gym_dp.engine.problem import state_list
from gym_dp.model.errors import UnboundedError
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, run_sums
from gym_dp.planning.objectives.programs import UNBOUNDED, balance, solved, unit_of

Kind = Literal["total", "one chain", "several chains"]
"""The last two are for the average. One chain is quicker, but takes it that the long run can be chosen."""

NOISE = 1e-8
"""A state that is visited less than this is too near HiGHS's tolerance for its choice to mean anything."""
RISE = 1e-6
"""A share of a measure's usual size that is small, and yet well above HiGHS's tolerance."""


class Optimum(NamedTuple):
    taken: Floats
    """By pair."""
    resting: Floats
    """By pair: the probability of staying for ever from here on, where that costs nothing."""
    prices: Floats
    """By measure."""


class Frequencies:
    """What flows into a state flows out of it. Only the states that the start can lead to take part."""

    def __init__(self, mdp: MDP, measures: Floats, kind: Kind) -> None:
        from scipy.sparse import block_array, hstack, vstack

        whole = problem_of(mdp).unshared()
        reached = components_of(whole, graph_of(whole), state_list((mdp.start > 0) & ~mdp.terminal)).order
        self._problem = problem = whole.with_states(np.sort(reached))
        self._pairs, own, moves = balance(problem)
        self._kind, self._start, out = kind, mdp.start[problem.states], (own - moves).T
        self._rests = np.zeros(0, np.int64)
        if kind == "one chain":  # The shares of the time sum to 1.
            self._flows = vstack([out, np.ones((1, len(self._pairs)))])
            self._start = np.append(np.zeros(len(self._start)), 1.0)
        elif kind == "several chains":  # The second half of the columns counts the steps on the way there.
            self._flows = block_array([[out, None], [own.T, out]])
            self._start = np.append(np.zeros(len(self._start)), self._start)
        else:
            self._rests = np.flatnonzero(
                resting_pairs(problem, np.count_nonzero(measures, axis=0) == 0)[self._pairs]
            )
            self._flows = hstack([out, own[self._rests].T])
        paid = np.vstack([problem.rows.reward, measures])[:, self._pairs] * (
            (kind != "total" and mdp.event_rate) or 1.0
        )
        self._units = np.array([unit_of(row) for row in paid])
        self._paid = np.pad(
            paid / self._units[:, None], ((0, 0), (0, self._flows.shape[1] - len(self._pairs)))
        )

    def _minimise(self, costs: Floats, most: Floats) -> Any:
        limited = slice(1, 1 + len(most))
        result = solved(
            costs,
            exactly=True,
            A_ub=self._paid[limited],
            b_ub=most / self._units[limited],
            A_eq=self._flows,
            b_eq=self._start,
        )
        if result.status == UNBOUNDED:
            raise UnboundedError(
                "at gamma = 1 there is no total reward: within these limits, some loop gains for ever. "
                'Use a gamma below 1, or criterion="average"'
            )
        return result

    def best(self, most: Floats) -> Optimum | None:
        """None if no way to meet the limits was found."""
        taken, resting = np.zeros((2, len(self._problem.rows.reward)))
        if not len(self._pairs):
            return Optimum(taken, resting, np.zeros(len(most))) if (most >= 0).all() else None
        if not (result := self._minimise(-self._paid[0], most)).success:
            return None
        amounts, count = np.maximum(result.x, 0.0), len(self._pairs)
        taken[self._pairs], resting[self._pairs[self._rests]] = (
            amounts[:count],
            amounts[count:][: len(self._rests)],
        )
        if self._kind == "several chains":
            settled = (
                run_sums(self._problem.rows.first_pair, taken)[self._problem.pair_state[self._pairs]] > 0
            )
            taken[self._pairs] = np.where(settled, amounts[:count], amounts[count:])
        return Optimum(
            taken, resting, np.maximum(-result.ineqlin.marginals, 0.0) * self._units[0] / self._units[1:]
        )

    def worth_of_more(self, most: Floats, found: Optimum) -> Floats:
        """What raising each limit brings for each unit.

        A policy chooses at random once for each limit that binds. With fewer such choices the best value has
        a corner here, as at a limit of 0, and the prices may be any slope between its two sides'.
        """
        prices, binding = found.prices.copy(), np.flatnonzero(found.prices)
        choices = run_sums(self._problem.rows.first_pair, found.taken > NOISE)
        if np.maximum(choices - 1.0, 0).sum() >= len(binding):
            return prices
        for at in binding.tolist():
            raised = most.copy()
            raised[at] += RISE * max(self._units[1 + at], abs(most[at]))
            if beyond := self.best(raised):
                prices[at] = beyond.prices[at]
        return prices

    def least(self, measure: int, most: Floats) -> float:
        """The least total of one measure, within the limits on those before it."""
        result = self._minimise(self._paid[1 + measure], most)
        return float(result.fun * self._units[1 + measure]) if result.success else -np.inf

    def weights(self, found: Optimum, elsewhere: Floats, noise: float) -> Floats:
        """The policy that takes the pairs so often. With at most `noise` visits, it goes by `elsewhere`."""
        problem = self._problem
        first, state = problem.rows.first_pair, problem.pair_state
        if found.resting.any():  # Whoever rests walks on through the loop, and must not be led out of it.
            rests = np.zeros(len(elsewhere))
            rests[self._pairs[self._rests]] = 1.0
            elsewhere = np.where(run_sums(first, rests)[state] > 0, rests, elsewhere)
        amounts = found.taken + found.resting
        visited = run_sums(first, amounts) > noise
        if self._kind == "one chain":  # The long run must be reached, which the priced policy need not do.
            choice, others = problem.first_choice(), problem.states[~visited[problem.states]]
            astray = steer(problem, choice, others, elsewhere > 0, np.flatnonzero(visited))
            arriving = np.setdiff1d(problem.states, astray)
            led = np.setdiff1d(astray, steer(problem, choice, astray, problem.permitted, arriving))
            amounts[np.isin(state, led)] = 0.0
            amounts[choice[led]], visited[led] = 1.0, True
        amounts = np.where(visited[state], amounts, elsewhere)
        return np.asarray(amounts / run_sums(first, amounts)[state])
