"""A criterion that measures somebody else's answer against the exact one, and never improves it."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gym_dp import planning
from gym_dp.analysis.own.answers import Answer
from gym_dp.analysis.regret import difference
from gym_dp.engine import Solution, greedy_policy, q_values
from gym_dp.engine.chain import totals, without
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.problem import state_list
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.engine.steps import Proof, Update
from gym_dp.model.errors import PrecisionWarning
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.policies import pair_weights
from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.numerics.threads import Workers

EXACT = 1e-9
"""The error that the exact answer is allowed."""


@dataclass(eq=False, slots=True, kw_only=True)
class Claim(Update):
    """A step of the user's function. Its `values` have one entry for each state."""

    answer: Answer


class Measured(Criterion):
    """It has no fallback. With a policy to evaluate, the truth is that policy's values.

    It works in rewards, as a function that reads `P` does, and `values_of` gives the model's own numbers.
    """

    def __init__(self, mdp: Outline, evaluated: NDArray[Any] | None = None) -> None:
        self._mdp, self.has_model, self.evaluated = mdp, isinstance(mdp, MDP), evaluated
        self.states, self.is_evaluation = state_list(~mdp.terminal), evaluated is not None

    @property
    def mdp(self) -> MDP:
        return cast(MDP, self._mdp)  # The driver needs no more than an outline has.

    @cached_property
    def in_rewards(self) -> MDP:
        return self.mdp.as_rewards()

    @cached_property
    def truth(self) -> Solution:
        return self.exact(self.evaluated)

    def exact(self, policy: NDArray[Any] | None) -> Solution:
        """The values of a policy, or of the best, far more precisely than any answer is judged."""
        options: dict[str, Any] = {"threads": 1, "progress": False, "tol": EXACT}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PrecisionWarning)  # Its bound is still true, and is added on.
            if policy is None:
                return planning.solve(self.in_rewards, **options)
            return planning.evaluate_policy(self.in_rewards, policy, **options)

    @cached_property
    def never_left(self) -> Flags:
        """The states that only end an episode, but have moves in `P` as CliffWalking's goal has."""
        successors, size = self.mdp.rows.successor, self.mdp.n_states
        ends = np.bincount(successors[successors >= size] - size, minlength=size) > 0
        goes_on = np.bincount(successors[successors < size], minlength=size) > 0
        return np.asarray(ends & ~goes_on & (self.mdp.start == 0))

    @cached_property
    def longest_episode(self) -> float:
        """The most discounted steps that the exact policy expects. A residual adds up over them."""
        chain = problem_of(self.mdp).following(pair_weights(self.mdp, self.truth.policy))
        chain = without(chain, chain.recurrent_states())
        return float(totals(chain.with_rewards(np.ones(len(chain.rows.reward))))[0].max(initial=1.0))

    def values_in(self, answer: Answer) -> Floats:
        """Those that were given, or that follow from the Q-values, or else those that the policy earns."""
        if answer.values is not None:
            return answer.values
        if answer.q_values is not None:
            return self.over_actions(answer.q_values)
        return self.exact(answer.policy).values if self.has_model else np.zeros(self.mdp.n_states)

    def over_actions(self, table: Floats) -> Floats:
        """The best of each state's Q-values, or their mean under the policy that is being evaluated."""
        if self.evaluated is None:
            return np.asarray(table.max(axis=1))
        if self.evaluated.ndim == 1:
            return np.asarray(table[np.arange(len(table)), self.evaluated])
        return np.asarray((self.evaluated * np.where(self.evaluated > 0, table, 0.0)).sum(axis=1))

    def errors(self, values: Floats) -> Floats:
        """For marking, so 0 also counts as right for a state that is never left."""
        return np.where(self.never_left & (values == 0), 0.0, np.abs(difference(values, self.truth.values)))

    def residual(self, values: Floats) -> float:
        backed_up = self.over_actions(q_values(self.in_rewards, values))
        return float(np.abs(difference(backed_up, values)).max())

    def looks_like_policy(self, numbers: Floats) -> bool:
        """Whether floats that are all the numbers of actions are meant so, as in `np.zeros(n)`."""
        if not self.has_model or self.is_evaluation or not numbers.any():
            return False
        truth = self.truth
        gains = truth.values[truth.values > EXACT]
        if not len(gains) or not gains.min() - EXACT <= numbers.max() <= np.ceil(gains.max()):
            return True
        is_optimal = truth.greedy_actions[self.states, numbers[self.states].astype(int)].all()
        return bool(is_optimal and self.errors(numbers).max() > 1e-3)

    def values_of(self, step: Update) -> Floats:
        return self.mdp.signed(step.values.copy())

    def policy_of(self, step: Update) -> NDArray[Any]:
        assert isinstance(step, Claim)
        if (given := step.answer.policy if self.evaluated is None else self.evaluated) is not None:
            return given.copy()
        if step.answer.q_values is not None:
            return np.asarray(step.answer.q_values.argmax(axis=1))
        return (
            greedy_policy(self.in_rewards, step.values)
            if self.has_model
            else np.zeros(len(step.values), np.int64)
        )

    def prove(self, step: Update, workers: Workers) -> Proof:
        if not self.has_model:
            return super().prove(step, workers)
        return Proof(_distance(step.values, self.truth), np.inf)

    def policy_error(self, values: Floats, policy: NDArray[Any]) -> float:
        """How far what a policy earns may be from the values that come with it."""
        return _distance(values, self.exact(policy))


def _distance(values: Floats, exact: Solution) -> float:
    return float(np.abs(difference(values, exact.values)).max() * SAFETY + exact.error_bound)
