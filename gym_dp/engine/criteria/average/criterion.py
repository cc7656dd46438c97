"""What the driver needs of the average reward. A step's `values` are gains, with `relative` beside them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.criteria.advantages import advantages
from gym_dp.engine.criteria.average.bias import gain_and_bias
from gym_dp.engine.criteria.average.one_gain import Averages, Groups, settle
from gym_dp.engine.criteria.average.several_gains import by_end_components, proven_for, with_best_way_there
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.greedy import actions_of
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.enclosure import Enclosure
from gym_dp.engine.proofs.residual import SAFETY, ResidualBounds
from gym_dp.engine.steps import GivenPolicy, Proof, Update
from gym_dp.engine.sweeps import back_up
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.threads import Workers


def per_unit_of_time(mdp: MDP) -> Problem:
    """The undiscounted problem, whose averages are per step unless the model is in continuous time."""
    problem = problem_of(mdp)
    if (rate := mdp.event_rate) is None:
        return problem
    error = rate * (problem.reward_error + 2 * ROUNDING * np.abs(problem.rows.reward))
    return problem.with_rewards(rate * problem.rows.reward, error)


class AverageReward(Criterion):
    """With a policy to evaluate, the problem is that policy's Markov chain."""

    def __init__(self, mdp: MDP, workers: Workers, evaluated: GivenPolicy | None = None) -> None:
        self._mdp, self._workers, self._evaluated = mdp, workers, evaluated
        self.is_evaluation = evaluated is not None
        self.problem = per_unit_of_time(mdp)
        if evaluated is not None:
            self.problem = self.problem.following(evaluated.weights)
        self.states, self._bounds = self.problem.states, ResidualBounds(self.problem)

    @property
    def mdp(self) -> MDP:
        return self._mdp

    def values_of(self, step: Update) -> Floats:
        return self.mdp.signed(step.values[: self.mdp.n_states] + 0.0)

    def policy_of(self, step: Update) -> NDArray[Any]:
        policy = self._evaluated or step.policy
        if isinstance(policy, GivenPolicy):
            assert policy.table is not None
            return policy.table.copy()
        return actions_of(self.mdp, self.problem.first_choice() if policy is None else policy)

    def proven_policy(self, step: Update, proof: Proof, closest: Floats) -> NDArray[Any]:
        return self.policy_of(Update(step.values, proof.choice))

    def sweep(self, relative: Floats, gains: Floats, choice: Indices) -> tuple[float, float]:
        """Put Th - h into `gains` and the greedy pairs into `choice`. Returns bounds on every best gain."""
        problem, n_states = self.problem, self.problem.n_states
        if not len(self.states):
            return 0.0, 0.0
        back_up(problem, self.states, relative, gains, choice, self._workers)
        gains[:n_states] -= relative[:n_states]
        live = gains if problem.can_end else gains[self.states]
        low, high = float(live.min()), float(live.max())
        rounding = 2 * self._bounds.rounding(largest(relative) + max(high, -low))
        return low - rounding, high + rounding

    def within(self, gains: Floats, low: float, high: float, choice: Indices) -> Proof:
        """The proof for any `gains`, from what `sweep` returned."""
        live = gains[self.states]
        bound = max(high - live.min(initial=high), live.max(initial=low) - low) * SAFETY
        return Proof(float(bound), high - low, choice.copy())

    def prove(self, step: Update, workers: Workers) -> Proof:
        relative = self.problem.zero_values() if step.relative is None else step.relative
        choice = self.problem.first_choice()
        proof = self.within(step.values, *self.sweep(relative, self.problem.zero_values(), choice), choice)
        return proof._replace(residual=min(proof.residual, step.change))

    def sweeps_can_prove(self, values: Floats, tol: float) -> bool:
        return False

    def enclose(self, values: Floats, choice: Indices, tol: float) -> Enclosure:
        found = self.solve(self.problem.zero_values(), choice, tol)
        return Enclosure(found.gains, found.bound, found.choice, found.rounds)

    def solve(self, relative: Floats, choice: Indices, tol: float) -> Averages:
        """Most models have one gain, which needs no search of the graph, so that is tried first."""
        problem, workers = self.problem, self._workers
        if not len(self.states):
            return Averages(problem.zero_values(), 0.0, choice, relative)
        level = settle(problem, Groups(problem), relative, choice, tol, workers, leaks=1)
        if level.bound <= tol:
            return level
        found = by_end_components(problem, level.choice, tol / 8, workers)
        if not self.is_evaluation:
            found = with_best_way_there(problem, found, tol, workers)
        return min(level, found, key=lambda one: one.bound)._replace(rounds=level.rounds + found.rounds)

    def proof_of(self, gains: Floats, choice: Indices, tol: float) -> Proof:
        """A proof that keeps a planner's own choice, if that is good enough."""
        found = proven_for(
            self.problem,
            self.solve(self.problem.zero_values(), choice, tol / 4),
            choice,
            tol / 2,
            self._workers,
        )
        return Proof(largest(gains - found.gains) * SAFETY + found.bound, 0.0, found.choice)

    def drift(self, gains: Floats) -> Floats:
        """Σ p(s′ | s, a) g(s′) - g(s) for each pair: by how much it changes the average to come."""
        return drift(self.problem, gains)


def drift(problem: Problem, gains: Floats) -> Floats:
    return advantages(problem.with_rewards(np.zeros(len(problem.rows.reward))), gains)[0]


def bias_of(mdp: MDP, policy: NDArray[Any]) -> Floats:
    """By state and in the model's own sign, for a result of `read_policy`."""
    _, bias = gain_and_bias(problem_of(mdp).following(pair_weights(mdp, policy)))
    return mdp.signed(bias[: mdp.n_states] + 0.0)


def relative_q_values(mdp: MDP, gains: Floats, bias: Floats, slack: float) -> Floats:
    """r(s, a) - g(s) + Σ p(s′ | s, a) h(s′). A pair that lowers g by over `slack` loses without end."""
    problem, end = problem_of(mdp), np.zeros(mdp.n_states)
    gains, bias, state = (
        np.append(mdp.signed(gains), end),
        np.append(mdp.signed(bias), end),
        problem.pair_state,
    )
    q_values = advantages(problem, bias)[0] + bias[state] - gains[state] / (mdp.event_rate or 1.0)
    return mdp.signed(np.where(drift(problem, gains) < -slack, -np.inf, q_values))
