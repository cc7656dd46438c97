"""The soft Bellman equation, V(s) = t log Σₐ exp(q(s, a) / t): reward plus t times the policy's entropy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.criteria import problem_of
from gym_dp.engine.criteria.advantages import advantages, best_of
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.improvement import evaluate_choice
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.engine.steps import GivenPolicy, Proof, Update
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import ROUNDING, Floats, run_sums
from gym_dp.numerics.threads import ONE_THREAD, Workers


def soft_backup(
    problem: Problem, values: Floats, temperature: float, workers: Workers = ONE_THREAD
) -> tuple[Floats, Floats, float]:
    """What a soft backup adds to each value, each pair's softmax weight, and a bound on rounding."""
    gaps, errors = advantages(problem, values, workers)
    best, first = best_of(problem, gaps), problem.rows.first_pair
    with np.errstate(over="ignore", under="ignore"):  # No exponent is positive, so these only give weight 0.
        weights = np.exp((gaps - best[problem.pair_state]) / temperature)
        total = np.maximum(run_sums(first, weights), 1.0)
        change = np.where(problem.is_live, best + temperature * np.log(total), 0.0)
        # The error of a pair that is far from the best changes nothing.
        counts = (
            gaps + errors
            >= best[problem.pair_state] - 50 * temperature - best_of(problem, errors)[problem.pair_state]
        )
    most_actions = float(np.diff(first).max())
    rounding = errors.max(initial=0.0, where=counts) + (2 * most_actions + 8) * ROUNDING * (
        temperature * (1 + np.log(most_actions + 1)) + np.abs(change).max()
    )
    return change, weights / total[problem.pair_state], float(rounding)


def as_table(mdp: MDP, weights: Floats) -> Floats:
    return mdp.by_state_and_action(weights, 0.0, 1 / mdp.n_actions)


def entropy_bonus(weights: Floats, temperature: float) -> Floats:
    """-t log π(a | s) for each pair that is ever taken."""
    return np.asarray(-temperature * np.log(weights, out=np.zeros(len(weights)), where=weights > 0))


def check_counts_entropy(mdp: MDP) -> None:
    if mdp.event_rate:
        raise ValueError(
            "this model is in continuous time, where a temperature means nothing, since entropy is earned "
            "by the step; leave out temperature"
        )


class SoftDiscounted(Criterion):
    """The soft backup contracts by γ as the hard one does, and so does its softmax policy's own."""

    def __init__(self, mdp: MDP, temperature: float) -> None:
        check_counts_entropy(mdp)
        if mdp.gamma == 1:
            raise ValueError(
                "with a temperature, lingering earns entropy, so gamma = 1 may have no values. "
                "Use a gamma below 1, or a horizon"
            )
        self._mdp, self.temperature, self.problem = mdp, temperature, problem_of(mdp)
        self.states, self.most_steps = self.problem.states, self.problem.most_steps

    @property
    def mdp(self) -> MDP:
        return self._mdp

    def values_of(self, step: Update) -> Floats:
        return self.mdp.signed(step.values[: self.mdp.n_states] + 0.0)

    def policy_of(self, step: Update) -> NDArray[Any]:
        if isinstance(step.policy, GivenPolicy):
            return as_table(self.mdp, step.policy.weights)
        return as_table(self.mdp, soft_backup(self.problem, step.values, self.temperature)[1])

    def prove(self, step: Update, workers: Workers) -> Proof:
        change, _, rounding = soft_backup(self.problem, step.values, self.temperature, workers)
        residual = float(np.abs(change).max())
        return Proof((residual + rounding) * self.most_steps * SAFETY, residual)

    def evaluate(self, weights: Floats, values: Floats, precision: float) -> None:
        """Turn `values` into the policy's reward and entropy."""
        paying = self.problem.with_rewards(
            self.problem.rows.reward + entropy_bonus(weights, self.temperature)
        )
        chain = paying.following(weights)
        if len(chain.states):
            evaluate_choice(chain, chain.first_choice(), values, precision)
