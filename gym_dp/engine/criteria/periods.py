"""A horizon whose model may change from period to period. It holds one model at a time."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.criteria import problem_of
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.criteria.horizon import check_has_steps, final_payments
from gym_dp.engine.greedy import pair_values
from gym_dp.engine.proofs.residual import SAFETY, ResidualBounds
from gym_dp.engine.steps import Proof, Update
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names, quoted
from gym_dp.model.mdp import MDP
from gym_dp.model.values import Values
from gym_dp.numerics.arrays import Floats, Integers

MOST_BYTES = 4 * 2**30


class Periods(Criterion):
    """What is kept goes by the states and actions of the first period, and any later actions after those.

    A state in which nothing happens for a period is terminal in that period's model. So an episode that ends
    in a terminal state waits there, for the final payment or for a period in which the state has moves again.
    """

    fewest_sweeps = 1

    def __init__(self, model_of: Callable[[int], MDP], count: int, final: Values, *, is_random: bool) -> None:
        self._model_of, self.count, first = model_of, count, model_of(0)
        self._states, self._minimize = first.state_names, first.minimize
        self._actions = {label: at for at, label in enumerate(_labels(first.action_names))}
        self._first_actions = first.action_names
        if (needed := 8 * count * first.n_states * (1 + (first.n_actions if is_random else 1))) > MOST_BYTES:
            raise ValueError(
                f"the values and policies of {count:,} steps would take {needed / 2**30:,.0f} GB, and the "
                f"limit is {MOST_BYTES // 2**30}. Use fewer steps, or a gamma below 1 in their place"
            )
        self.states = np.arange(first.n_states, dtype=np.uint32)
        self.stage_values = np.zeros((count + 1, first.n_states))
        self._policies: list[NDArray[Any]] = []
        self.proof, self._period = Proof(0.0, 0.0), 0
        del first
        self._load(count - 1)
        self.stage_values[0, self._place] = final_payments(
            self.model, 0.0 if final is None else self._by_label(final)
        )

    def _by_label(self, final: Values) -> Values:
        """An array goes by the numbers of the first period, as the solution's arrays do."""
        by_number = isinstance(final, np.ndarray | list | tuple) and np.shape(final) == self._place.shape
        return np.asarray(final)[self._place] if by_number else final

    def _load(self, period: int) -> None:
        self.__dict__.update(model=None, problem=None)  # The last one goes before the next is built.
        self.model, self._period = self._model_of(period), period
        check_has_steps(self.model)
        if self.model.minimize != self._minimize:
            raise ModelError(f"of the periods 1 and {period + 1:,}, one has costs and the other rewards")
        self._place = _places(self._states, self.model.state_names, period)
        self.problem = problem_of(self.model)

    def turn_to(self, steps_left: int) -> None:
        """Make `model`, `problem` and the `later` values those of this period."""
        if self._period != self.count - steps_left:
            self._load(self.count - steps_left)
        later = self.stage_values[steps_left - 1, self._place]
        self.later = np.append(later, np.where(self.model.terminal, later, 0.0))

    def keep(self, values: Floats, policy: NDArray[Any], rounding: float) -> None:
        steps_left, labels = len(self._policies) + 1, _labels(self.model.action_names)
        actions = np.array([self._actions.setdefault(label, len(self._actions)) for label in labels])
        self.stage_values[steps_left, self._place] = values
        if policy.ndim == 1:
            kept = np.zeros(len(policy), np.min_scalar_type(len(self._actions)))
            kept[self._place] = actions[policy]
        else:
            kept = np.zeros((len(policy), len(self._actions)))
            kept[self._place[:, None], actions] = policy
        self._policies.append(kept)
        later, now = self.stage_values[steps_left - 1 : steps_left + 1]
        rounding += ResidualBounds(self.problem).rounding(float(np.abs(later).max() + np.abs(now).max()))
        self.proof = Proof(
            self.problem.gamma * self.proof.bound + SAFETY * rounding, float(np.abs(now - later).max())
        )

    @property
    def mdp(self) -> MDP:
        """The first period's, with every action that any period has."""
        if self._period:
            self._load(0)
        if (count := len(self._actions)) == self._first_actions.count:
            return self.model
        labels = tuple(self._actions)
        return replace(
            self.model, action_names=Names("action", count, None if labels == tuple(range(count)) else labels)
        )

    def values_of(self, step: Update) -> Floats:
        return self.model.signed(step.values + 0.0)

    def policy_of(self, step: Update) -> NDArray[Any]:
        if not self._policies:
            return np.zeros(len(step.values), np.int64)
        latest = self._policies[-1]
        return latest.astype(np.int64) if latest.ndim == 1 else latest.copy()

    def policies(self) -> NDArray[Any]:
        if self._policies[0].ndim == 1:
            return np.array(self._policies)
        return np.array(
            [np.pad(one, ((0, 0), (0, len(self._actions) - one.shape[1]))) for one in self._policies]
        )

    def pair_q_values(self) -> Floats:
        later = self.stage_values[len(self._policies) - 1]
        return self.mdp.signed(
            pair_values(self.mdp, np.append(later, np.where(self.mdp.terminal, later, 0.0)))
        )


def _labels(names: Names) -> tuple[Hashable, ...] | range:
    return names.labels or range(names.count)


def _places(first: Names, states: Names, period: int) -> Integers:
    """The first period's number for each of these states."""
    if states is first or _labels(states) == _labels(first):
        return np.arange(first.count)
    number = {label: at for at, label in enumerate(_labels(first))}
    if strays := set(_labels(states)) ^ number.keys():
        stray = min(strays, key=str)
        has, lacks = (1, period + 1) if stray in number else (period + 1, 1)
        raise ModelError(
            f"every period needs the same states, but period {has:,} has the state {quoted(stray)} and "
            f"period {lacks:,} has not"
        )
    return np.array([number[label] for label in _labels(states)])
