"""The values of one run, the policy that goes with them, and what is proven about both."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.policies import pair_weights, read_policy
from gym_dp.model.rows import Floats, Indices, Integers
from gym_dp.planning.bounds import SAFETY, Proof, ResidualBounds
from gym_dp.planning.enclosure import Enclosure, enclose
from gym_dp.planning.greedy import actions_of, greedy_choice, padded_values
from gym_dp.planning.improvement import largest
from gym_dp.planning.options import Options, tolerance
from gym_dp.planning.problem import Problem, problem_of
from gym_dp.planning.undiscounted import Reduction, reduce, reduce_chain
from gym_dp.planning.workers import Workers


class Estimate:
    """With a `policy`, the problem is that policy's Markov chain, so that the same code evaluates it."""

    def __init__(self, source: Source, options: Options, policy: Any) -> None:
        self.mdp = as_mdp(source).replace(gamma=options.get("gamma"))
        self.source, self.gamma, self.tol = source, self.mdp.gamma, tolerance(options)
        self.workers = Workers(options.get("threads"))
        self.evaluated = None if policy is None else read_policy(self.mdp, policy, source)
        self.policy: NDArray[Any] | None = self.evaluated
        """The policy to show and return until the run follows a choice; by default the greedy one."""
        self.reduction = self.analyse(
            None if self.evaluated is None else pair_weights(self.mdp, self.evaluated)
        )
        self.problem = self.reduction.problem
        self.hopeless = self.reduction.hopeless
        """The states to show as `-inf`."""
        self._followed: Indices | None = None
        self.bounds = ResidualBounds(self.problem)
        self.proof: Proof | None = None
        """About the present values, if they have been checked."""
        self._enclosure: Enclosure | None = None

        initial = options.get("initial_values")
        self.starts_from_zero = initial is None
        self.values = self.problem.zero_values()
        if initial is not None:
            self.values = padded_values(self.mdp, initial, "initial_values")
            self.values[self.reduction.hopeless] = 0.0
            self.values[self.values == -np.inf] = 0.0

    def analyse(self, weights: Floats | None) -> Reduction:
        """The reduced problem of the model, or of a policy in it."""
        problem = problem_of(self.mdp)
        if weights is None:
            return reduce(problem, self.mdp.state_names.show)
        return reduce_chain(problem, weights, self.mdp.state_names.show)

    @cached_property
    def textbook_problem(self) -> Problem:
        """The model's own rows where sweeping them is sure to reach the truth, else the reduced ones."""
        lowest, highest = self.reduction.original.reward_range
        one_sign = lowest >= 0 or highest <= 0
        return self.reduction.original if one_sign and self.starts_from_zero else self.problem

    def follow(self, choice: Indices) -> None:
        """From now on this choice, which the planner may go on changing, is the policy to show and prove."""
        self._followed, self.proof = choice, None

    def _prove(self) -> Proof:
        return self.bounds.prove(self.values, self.workers, self._followed)

    def _tighten(self) -> Enclosure:
        """Replace the proof by the distance to an enclosure of the true values, which is made only once."""
        assert self.proof is not None
        if self._enclosure is None:
            self._enclosure = enclose(self.problem, self.values.copy(), self.proof.choice, self.tol / 4)
        bound = largest(self.values - self._enclosure.values) * SAFETY + self._enclosure.bound
        if bound <= self.proof.bound:
            self.proof = Proof(bound, self.proof.residual, self._enclosure.choice)
        return self._enclosure

    def _refine(self) -> tuple[float, Proof]:
        """Take the enclosure's values, unless rounding made them worse. Returns the change and the proof."""
        self.proof = self.proof or self._prove()
        enclosure = self._tighten()
        before, earlier = self.values.copy(), self.proof
        self.values[:] = enclosure.values
        self.follow(enclosure.choice)
        self.proof = self._prove()
        self._tighten()
        # Within `tol` the new values stay either way: `theta` needs their smaller residual.
        if self.proof.bound > max(earlier.bound, self.tol):
            self.values[:] = before
            self.follow(earlier.choice)
            self.proof = earlier
        return largest(self.values - before), self.proof

    def _shown_bound(self, proof: Proof) -> float:
        return float(proof.bound) if len(self.hopeless) == len(self.reduction.hopeless) else np.inf

    def visible_values(self) -> Floats:
        shown = self.values[: self.mdp.n_states] + 0.0  # Adding zero turns -0.0 into 0.0.
        shown[self.hopeless] = -np.inf
        return shown

    def _present_policy(self) -> NDArray[Any]:
        if self._followed is not None and self.evaluated is None:
            return self.actions(self._followed)
        if self.policy is not None:
            return self.policy.copy()
        return actions_of(self.mdp, greedy_choice(self.reduction.original, self.values, self.tol))

    def actions(self, choice: Indices, slack: float | None = None) -> Integers:
        """A choice in the reduced problem, as the model's own actions."""
        values: Floats = self.values if self._enclosure is None else self._enclosure.values
        return actions_of(self.mdp, self.reduction.original_choice(choice, values, slack))
