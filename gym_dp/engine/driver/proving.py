"""Proving a bound for a step's values."""

from __future__ import annotations

from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.proofs.enclosure import Enclosure
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.engine.steps import Proof, Update
from gym_dp.numerics.threads import Workers


class Prover:
    """It remembers its latest proof, and the enclosure of the true values, which is made at most once."""

    def __init__(self, criterion: Criterion, tol: float, workers: Workers) -> None:
        self._criterion, self._tol, self._workers = criterion, tol, workers
        self._latest: tuple[Update, Proof] | None = None
        self.enclosure: Enclosure | None = None

    def quick_proof(self, step: Update) -> Proof:
        """The best proof so far for this step, at the cost of at most one sweep."""
        if self._latest is None or self._latest[0] is not step:
            self._latest = step, step.proof or self._criterion.prove(step, self._workers)
        return self._latest[1]

    def proof(self, step: Update) -> Proof:
        """The quick proof; or the tight one, where no amount of sweeping would make that good enough."""
        proof = self.quick_proof(step)
        if proof.bound <= self._tol or proof.covered is not None:
            return proof
        return proof if self._criterion.sweeps_can_prove(step.values, self._tol) else self.tight_proof(step)

    def tight_proof(self, step: Update, theta: float | None = None) -> Proof:
        """The distance to the enclosure, if that is less than the quick bound."""
        proof = self.quick_proof(step)
        if self.enclosure is None and proof.choice is not None:
            goal = self._tol if theta is None else min(self._tol, theta)
            self.enclosure = self._criterion.enclose(step.values, proof.choice, goal / 4)
        if self.enclosure is not None:
            bound = largest(step.values - self.enclosure.values) * SAFETY + self.enclosure.bound
            if bound <= proof.bound:
                proof = Proof(bound, proof.residual, self.enclosure.choice)
                self._latest = step, proof
        return proof

    def fall_back(self, step: Update, theta: float | None) -> Update | None:
        """A last step with the enclosure's values, unless those are worse. None if there is no enclosure."""
        earlier = self.tight_proof(step, theta)
        if (found := self.enclosure) is None:
            return None
        change, states = largest(found.values - step.values), self._criterion.states
        last = Update(
            found.values, found.choice, change, phase="refinement", states=states, times=found.rounds
        )
        # Within `tol` the new values stay either way: `theta` needs their smaller residual.
        if self.tight_proof(last).bound > max(earlier.bound, self._tol):
            last.values, last.policy, last.change = step.values, earlier.choice, 0.0
            self._latest = last, earlier
        return last
