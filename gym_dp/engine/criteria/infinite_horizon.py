"""The discounted or the total reward, with no limit on the steps."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.greedy import actions_of, greedy_choice, padded_values
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.enclosure import Enclosure, enclose
from gym_dp.engine.proofs.residual import ResidualBounds
from gym_dp.engine.reduction import Reduction
from gym_dp.engine.steps import GivenPolicy, Proof, Update
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import uniform_probabilities
from gym_dp.model.values import Values
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.threads import Workers


class InfiniteHorizon(Criterion):
    """With a policy to evaluate, the problem is that policy's Markov chain."""

    def __init__(self, mdp: MDP, tol: float, evaluated: GivenPolicy | None = None) -> None:
        self._mdp, self._tol, self.evaluated = mdp, tol, evaluated
        self.is_evaluation = evaluated is not None
        self.unreduced = problem_of(mdp)
        name = mdp.state_names.show
        self.reduction = self.unreduced.reduce(name) if evaluated is None else self.chain_of(evaluated)
        self.problem = self.reduction.problem
        self.states, self.most_steps = self.problem.states, self.problem.most_steps
        self.bounds = ResidualBounds(self.problem)

    @property
    def mdp(self) -> MDP:
        return self._mdp

    def chain_of(self, policy: GivenPolicy) -> Reduction:
        return self.unreduced.reduce_chain(policy.weights, self.mdp.state_names.show)

    def start_from(self, given: Values) -> Floats:
        if given is None:
            return self.problem.zero_values()
        values = padded_values(self.mdp, given, "initial_values")
        values[self.reduction.hopeless] = values[values == -np.inf] = 0.0
        return values

    def textbook_problem(self, starts_from_zero: bool) -> Problem:
        """The model's own rows where sweeping them is sure to reach the truth, else the reduced ones."""
        lowest, highest = self.reduction.original.reward_range
        return self.reduction.original if starts_from_zero and (lowest >= 0 or highest <= 0) else self.problem

    def prove(self, step: Update, workers: Workers) -> Proof:
        if not isinstance(step.policy, GivenPolicy):
            return self.bounds.prove(step.values, workers, step.policy)
        if step.values.min() == -np.inf:  # The given policy is lost where a better one is not.
            return super().prove(step, workers)
        return self.bounds.prove(step.values, workers)

    def sweeps_can_prove(self, values: Floats, tol: float) -> bool:
        size = largest(values)
        return self.bounds.from_residual(4 * ROUNDING * size, size) < tol / 2

    def enclose(self, values: Floats, choice: Indices, tol: float) -> Enclosure:
        return enclose(self.problem, values.copy(), choice, tol)

    def values_of(self, step: Update) -> Floats:
        shown = step.values[: self.mdp.n_states] + 0.0  # Adding zero turns -0.0 into 0.0.
        shown[self.reduction.hopeless] = -np.inf
        return self.mdp.signed(shown)

    def policy_of(self, step: Update) -> NDArray[Any]:
        policy = self.evaluated or step.policy
        if isinstance(policy, GivenPolicy):
            if policy.table is not None:
                return policy.table.copy()
            if self.mdp.fits_a_table:
                return uniform_probabilities(self.mdp)
        elif policy is not None:
            return actions_of(self.mdp, self.reduction.original_choice(policy, step.values))
        return actions_of(self.mdp, greedy_choice(self.reduction.original, step.values, self._tol))

    def proven_policy(self, step: Update, proof: Proof, closest: Floats) -> NDArray[Any]:
        if self.is_evaluation or proof.choice is None:
            return self.policy_of(step)
        slack = None
        if proof.covered is None and len(self.reduction.merged_states):
            slack = min(proof.bound, self._tol) + self.bounds.rounding(largest(step.values))
        return actions_of(self.mdp, self.reduction.original_choice(proof.choice, closest, slack))
