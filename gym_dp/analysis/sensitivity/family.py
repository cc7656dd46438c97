"""A model for each value of a parameter, and what is optimal in each."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_dp import planning
from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.analysis.choices import (
    best_of,
    by_state,
    first_pair_of,
    has_choice,
    q_values_by_time,
    steps_back,
    ways_out,
)
from gym_dp.model.errors import ModelError, PrecisionWarning
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Floats, Integers, owners
from gym_dp.planning.objectives.periods import is_by_period

RELATIVE_TOL = 1e-10


class Sample(NamedTuple):
    """The solution at one value. Arrays by pair have a row for each number of steps left, or just one."""

    at: float
    values: Floats
    guide: Floats
    """What a neighbour's solve starts from: the values, or for the average reward the bias."""
    start_value: float
    shortfall: Floats
    """By pair: how much worse it is than the best."""
    tie: float
    """The shortfall that the values' error could account for."""
    free: Flags
    """The states in which the action does not matter: terminal or hopeless."""
    undiscounted: MDP | None
    """The model, if tied actions might go round for ever in it."""

    @property
    def optimal(self) -> Flags:
        return self.shortfall <= self.tie


@dataclass(frozen=True)
class Family:
    make: Callable[[float], Source]
    name: str
    options: dict[str, Any]
    """For `solve`."""
    first: MDP
    """The model at the lowest value. The others must have its states and actions."""

    def model(self, at: float) -> MDP:
        mdp, first = one_model(self.make(at)), self.first
        same = np.array_equal(mdp.first_pair, first.first_pair) and np.array_equal(
            mdp.pair_action, first.pair_action
        )
        if not same or (mdp.state_labels, mdp.action_labels) != (first.state_labels, first.action_labels):
            raise ModelError(
                f"at {self.name} = {at:g} the model has other states or legal actions than at first, or "
                "has them in another order, so the policies cannot be compared. Vary only rewards, "
                "probabilities or gamma"
            )
        return mdp.replace(gamma=self.options.get("gamma"))

    def solve(self, at: float, near: Sample | None) -> Sample:
        mdp, options = self.model(at), dict(self.options)
        if near is not None and options.get("horizon") is None:
            options["initial_values"] = np.nan_to_num(near.guide, posinf=0.0, neginf=0.0)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", PrecisionWarning)  # Ties go by the bound that is reached.
                solution = planning.solve(mdp, tol=_tol(mdp), progress=False, **options)
        except ModelError as error:
            raise type(error)(f"at {self.name} = {at:g}: {error}") from None
        if not np.isfinite(solution.error_bound):
            raise ModelError(f"at {self.name} = {at:g} the values have no proven bound; narrow the range")
        q_values, free = np.array(list(q_values_by_time(solution))), ~has_choice(solution)
        best = best_of(mdp, q_values)
        matters = (q_values != best) & ~free[owners(mdp.first_pair)]
        shortfall = np.subtract(best, q_values, out=np.zeros(best.shape), where=matters)
        size = float(np.abs(best[np.isfinite(best)]).max(initial=0))
        tie = (
            2 * max(solution.error_bound, _tol(mdp))
            + (1e-14 if solution.criterion == "total" else RELATIVE_TOL) * size
        )
        bias = solution.relative_values
        loops = mdp if mdp.gamma == 1 and solution.horizon is None and bias is None else None
        guide = solution.values if bias is None else bias
        return Sample(at, solution.values, guide, solution.start_value, shortfall, tie, free, loops)

    def has_policy(self, held: Flags, sample: Sample) -> bool:
        """Whether some policy that takes only held pairs is optimal in this sample."""
        allowed = held & sample.optimal
        return bool(by_state(np.logical_or, self.first, allowed, True).all()) and not (
            _stuck(allowed[0], sample).any()
        )

    def policy(self, held: Flags, sample: Sample, before: Integers | None) -> Integers:
        """The pair for each state, among those held. It is the one taken `before` wherever that will do."""
        pairs = first_pair_of(self.first, held)
        if before is not None and held.size:
            pairs = np.where(np.take_along_axis(held, before, axis=1) & (before >= 0), before, pairs)
        taken = np.isin(np.arange(held.shape[1]), pairs[0])
        if (stuck := _stuck(taken, sample)).any():
            assert sample.undiscounted is not None
            pairs[0, stuck] = ways_out(sample.undiscounted, held[0], _resting(sample))[stuck]
        return pairs

    def values_of(self, policy: Integers, mdp: MDP) -> Floats:
        """As rewards."""
        if self.options.get("horizon") is not None:
            for values, _ in steps_back(mdp, policy, None):  # noqa: B007
                pass
            return values
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PrecisionWarning)
            run = planning.evaluate_policy(mdp, policy[0], tol=_tol(mdp), progress=False, **self.options)
        return mdp.signed(run.values)


def one_model(source: Source) -> MDP:
    if is_by_period(source):
        raise TypeError("sensitivity cannot vary a list of periods; give it one model, and horizon=")
    return as_mdp(source)


def _tol(mdp: MDP) -> float:
    return RELATIVE_TOL * (float(np.abs(mdp.rows.reward).max(initial=0)) or 1.0)


def _resting(sample: Sample) -> Flags:
    return sample.free | (np.abs(sample.values) <= sample.tie)


def _stuck(allowed: Flags, sample: Sample) -> Flags:
    if sample.undiscounted is None:
        return np.zeros(len(sample.values), bool)
    return ~(resting := _resting(sample)) & (ways_out(sample.undiscounted, allowed, resting) < 0)
