"""A problem made safe to solve, and the way back to the model's own states and pairs."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from gym_dp.engine.components import Components
from gym_dp.engine.graph import Predecessors, predecessors
from gym_dp.engine.problem import Problem
from gym_dp.numerics.arrays import Flags, Floats, Indices

NO_STATES = np.empty(0, np.uint32)


@dataclass(eq=False)
class Reduction:
    """As it stands this merges no states. A criterion that does overrides the methods that map back."""

    problem: Problem
    """Its Bellman equation has one solution, which every method converges to."""
    original: Problem
    """The same states to solve for, but with the model's own pairs."""
    hopeless: Indices = field(default_factory=lambda: NO_STATES)
    """The states worth `-inf`, which both leave out."""
    known_predecessors: Predecessors | None = None
    known_components: Components | None = None
    """Those of `problem`, or unions of them, if the analysis found them."""

    def take_predecessors(self) -> Predecessors:
        """Those of `problem`. They are large, so any that the analysis made are handed over, not kept."""
        known, self.known_predecessors = self.known_predecessors, None
        return known or predecessors(self.problem)

    @property
    def merged_states(self) -> Indices:
        """The states that share their value with others, or whose pairs were replaced."""
        return NO_STATES

    def leaders_of(self, states: Indices) -> Indices:
        """The state that chooses for each of these."""
        return states

    def original_pair(self, pair: int) -> int:
        """The model's own pair, for a state that is not merged."""
        return pair

    def reduced_pairs(self, original: Flags) -> Flags:
        """A mask over the model's own pairs, as one over those of `problem`."""
        return original

    def original_choice(self, choice: Indices, values: Floats, slack: float | None = None) -> Indices:
        """A choice for the model's own pairs. `slack` is the error of `values`, if that is small."""
        return choice
