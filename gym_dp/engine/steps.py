"""What a planner yields. The arrays are the planner's own, and may change once it is resumed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from gym_dp.numerics.arrays import Flags, Floats, Indices, Integers


class GivenPolicy(NamedTuple):
    """A policy of the user's, which may be random and may never end."""

    weights: Floats
    """The probability of each of the model's pairs."""
    table: NDArray[Any] | None = None
    """As `read_policy` gave it; None for the uniform policy."""


Policy: TypeAlias = Indices | GivenPolicy
"""A choice in the reduced problem, or a policy that was given."""


class Proof(NamedTuple):
    """Both the optimal values and those of `choice` lie within `bound` of the values in question."""

    bound: float
    residual: float
    choice: Indices | None = None
    covered: Flags | None = None
    """The states that it speaks for, if not all."""


class Tally(NamedTuple):
    """The backups so far of a planner whose kernels count them."""

    backups: int
    by_state: Integers
    """It may have room for more states than there are."""


@dataclass(eq=False, slots=True)
class Update:
    """The values at one moment, and the work done since the last. The kinds below are the usual ones."""

    values: Floats
    policy: Policy | None = None
    """None stands for the greedy one."""
    change: float = 0.0
    _: KW_ONLY
    phase: str | None = None
    """What listeners see it as. They do not see one without a phase."""
    sweeps: int = 0
    improvements: int = 0
    states: Indices | None = None
    """These were backed up, `times` times each."""
    times: int = 1
    state: int | None = None
    """The one that was just backed up, where `states` does not say."""
    tally: Tally | None = None
    proof: Proof | None = None
    """If the planner has one at hand."""
    is_candidate: bool = False
    """Whether the planner takes these values for the answer, so that they are worth checking."""
    fraction: float | None = None
    """How much of the run is done, if the planner knows."""
    relative: Floats | None = None
    """For the average reward, whose `values` are the averages: the relative values."""


@dataclass(eq=False, slots=True)
class Start(Update):
    change: float = float("inf")
    _: KW_ONLY
    phase: str | None = "start"


@dataclass(eq=False, slots=True, kw_only=True)
class Backups(Update):
    """Part of a sweep. Only a listener who asks for every backup sees it."""

    phase: str | None = "backup"


@dataclass(eq=False, slots=True, kw_only=True)
class Sweep(Update):
    """The end of a sweep, whose change the stopping rule judges."""

    phase: str | None = "sweep"
    sweeps: int = 1
    is_complete: bool = True
    """Whether `change` comes from an optimal backup of every state, and so bounds the Bellman error."""


@dataclass(eq=False, slots=True, kw_only=True)
class EvaluationSweep(Sweep):
    """A sweep within policy iteration, where `theta` ends the evaluation but not the run."""

    phase: str | None = "evaluation"
    is_complete: bool = False


@dataclass(eq=False, slots=True, kw_only=True)
class Evaluation(Update):
    """A policy's linear system has been solved."""

    phase: str | None = "evaluation"
    sweeps: int = 1


@dataclass(eq=False, slots=True, kw_only=True)
class Improvement(Update):
    phase: str | None = "improvement"
    improvements: int = 1


@dataclass(eq=False, slots=True, kw_only=True)
class Candidate(Update):
    is_candidate: bool = True


class Method(NamedTuple):
    """From here on another method is at work."""

    name: str


class HandOver(Method):
    """The planner has given up, and what follows finishes the run for it."""


Steps: TypeAlias = Iterator[Update | Method]
