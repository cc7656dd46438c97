"""Groups of states that are never left and have one gain each, solved as a discount vanishes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.criteria.advantages import advantages, best_of
from gym_dp.engine.criteria.discounted import DiscountedProblem
from gym_dp.engine.improvement import evaluate_choice, fingerprint, improve
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, Integers, frozen
from gym_dp.numerics.threads import Workers

LEAKS = (2.0**-24, 2.0**-31, 2.0**-38, 2.0**-45)
"""1 - γ. A round shrinks the spread by about this times the steps that the chain takes to mix."""
ROUGHNESS = 0.02


class Averages(NamedTuple):
    gains: Floats
    """In the planners' form, as are `relative`."""
    bound: float
    """Both the best gains and those of `choice` lie within this of `gains`."""
    choice: Indices
    relative: Floats
    rounds: int = 0


class Groups:
    """A partition of a problem's states. With no labels they are one group, with the end of the episode."""

    def __init__(self, problem: Problem, label: np.ndarray | None = None) -> None:
        self.has_end = label is None and problem.can_end
        labels = np.zeros(len(problem.states), np.int8) if label is None else label[problem.states]
        order = np.argsort(labels, kind="stable")
        self.states = problem.states[order]
        self._first: Integers = np.flatnonzero(np.diff(labels[order].astype(np.int64), prepend=-1))
        self._sizes = np.diff(self._first, append=len(order))

    def span(self, lower: Floats, upper: Floats) -> tuple[Floats, float]:
        """From bounds for each of `states`: the middle of each one's group, and the largest half width."""
        low, high = np.minimum.reduceat(lower, self._first), np.maximum.reduceat(upper, self._first)
        if self.has_end:
            return np.zeros(len(lower)), float(max(high.max(), -low.min()))
        rounding = 2 * ROUNDING * np.maximum(np.abs(low), np.abs(high))
        return np.repeat((low + high) / 2, self._sizes), float(((high - low) / 2 + rounding).max())

    def levelled(self, by_state: Floats) -> Floats:
        """For each of `states`, less a constant for its group, which would only cost digits."""
        own = by_state[self.states]
        return np.asarray(own if self.has_end else own - np.repeat(own[self._first], self._sizes))


def settle(
    problem: Problem,
    groups: Groups,
    relative: Floats,
    choice: Indices,
    tol: float,
    workers: Workers,
    *,
    leaks: int = len(LEAKS),
) -> Averages:
    """Correct `relative` until Th - h is level within each group, or gets no more so with so many leaks.

    The correction is the optimal value of a nearly undiscounted problem that pays the advantages. That
    needs no special care for policies that are periodic, or that split a group into several chains.
    """
    relative, choice, states = relative.copy(), choice.copy(), groups.states
    best, waiting, done = None, list(LEAKS[:leaks]), 0
    left, correction = problem, relative
    while True:
        # Each correction is applied to what the last has left, since adding them up would round it away.
        gaps, errors = advantages(left, correction, workers)
        left = problem.with_rewards(gaps, errors)
        gains, taken = problem.zero_values(), choice[states]
        gains[states], bound = groups.span(
            gaps[taken] - errors[taken], best_of(problem, gaps + errors)[states]
        )
        if done > 0 and best is not None and not bound < best.bound / 8:
            waiting.pop(0)
        if best is None or bound * SAFETY < best.bound:
            best = Averages(gains, bound * SAFETY, choice.copy(), relative.copy())
        if best.bound <= max(tol, 4 * errors[taken].max()) or not waiting or not bound < np.inf:
            return best._replace(rounds=done)
        paid = frozen(gaps - gains[problem.pair_state], np.float64)
        nearly = DiscountedProblem(problem.rows._replace(reward=paid), 1 - waiting[0], problem.states, errors)
        correction = problem.zero_values()
        precision = max(tol / 4, min(bound, problem.largest_reward) * waiting[0])
        done += _optimise(nearly, choice, correction, ROUGHNESS * bound, precision, workers)
        correction[states] = groups.levelled(correction)
        relative += correction


def _optimise(
    problem: Problem, choice: Indices, values: Floats, rough: float, precision: float, workers: Workers
) -> int:
    """Policy iteration whose evaluations get ever finer. Returns its rounds.

    One step can gain 1 / (1 - γ) times a reward here, so the gain alone cannot say how rough they may be.
    """
    tried: set[int] = set()
    done = 0
    while True:
        done += 1
        evaluate_choice(problem, choice, values, max(rough, precision / 2))
        gain = improve(problem, choice, values, precision, workers)
        if rough <= precision / 2:
            if gain == 0 or fingerprint(choice) in tried:
                return done
            tried.add(fingerprint(choice))
        rough = min(rough / 2, ROUGHNESS * gain)
