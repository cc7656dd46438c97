"""What the driver needs to know of an objective."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from numpy.typing import NDArray

from gym_dp.engine.proofs.enclosure import Enclosure
from gym_dp.engine.steps import Proof, Update
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.threads import Workers


class Criterion(ABC):
    """It proves bounds, has perhaps a method to fall back on, and maps a planner's arrays to the model's."""

    states: Indices
    """Those that a whole sweep backs up."""
    most_steps: float = float("inf")
    """Over how many steps a Bellman error can add up, if that is known."""
    is_evaluation = False
    fewest_sweeps = 0
    """Before which there is no solution to stop with."""

    @property
    @abstractmethod
    def mdp(self) -> MDP: ...

    @abstractmethod
    def values_of(self, step: Update) -> Floats:
        """A copy, with an entry for each of the model's states: costs, if the model has those."""

    @abstractmethod
    def policy_of(self, step: Update) -> NDArray[Any]:
        """The policy that the planner is following."""

    def proven_policy(self, step: Update, proof: Proof, closest: Floats) -> NDArray[Any]:
        """The policy that a proof vouches for. `closest` are the best values known."""
        return self.policy_of(step)

    def prove(self, step: Update, workers: Workers) -> Proof:
        """A proof that costs at most a sweep."""
        return Proof(float("inf"), float("inf"))

    def sweeps_can_prove(self, values: Floats, tol: float) -> bool:
        """Whether `prove` would reach `tol` once the values had settled."""
        return True

    def enclose(self, values: Floats, choice: Indices, tol: float) -> Enclosure | None:
        """The fallback: the best values and bound that float64 allows. None if there is no such method."""
        return None
