"""The states and actions of a problem, without its transitions."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.layout import GridLayout, Layout
from gym_dp.model.legality import make_legal
from gym_dp.model.numbering import Numbering
from gym_dp.model.start import Start, start_distribution
from gym_dp.model.table_view import TableView
from gym_dp.numerics.arrays import Flags, Floats, Indices, Integers, frozen, owners

if TYPE_CHECKING:
    from gym_dp.model.mdp import MDP

Same = TypeVar("Same", bound="Outline")
Numbers = TypeVar("Numbers", float, Floats)

MOST_TABLE_ENTRIES = 250_000_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outline:
    """What a policy or a picture needs. It is all that a learner knows of an environment without a model."""

    first_pair: Indices
    """State `s` owns the pairs `first_pair[s]` up to `first_pair[s + 1]`: itself with each legal action."""
    pair_action: Indices
    """The action of each pair, ascending within a state."""
    terminal: Flags
    """States worth 0. Every move into one terminates. They have no pairs, or pairs that stay and end."""
    start: Floats
    """The probability of starting in each state."""
    state_names: Names
    action_names: Names
    gamma: float = 1.0
    layout: Layout | None = None
    observation_numbering: Numbering | None = None
    """How an environment's observations map to states, unless they are the states' numbers or labels."""
    action_numbering: Numbering | None = None
    start_samples: int = 0
    """From how many calls of `reset` the start was estimated; 0 if it is exact."""
    minimize: bool = False
    """Whether the user's numbers are costs. The store, `P` and `step` hold rewards all the same."""

    def __post_init__(self) -> None:
        self.__dict__.update(
            first_pair=frozen(self.first_pair, np.uint32),
            pair_action=frozen(self.pair_action, np.uint32),
            terminal=frozen(self.terminal, np.bool_),
            start=frozen(self.start, np.float64),
            gamma=checked_gamma(self.gamma),
        )
        if isinstance(self.layout, GridLayout) and self.state_labels is None:
            self.__dict__["state_names"] = self.state_names.on_grid(self.layout.cells.shape[1])

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, because pickle would bring the arrays back writable.
        return _rebuilt, (type(self), self.arguments())

    def arguments(self) -> dict[str, Any]:
        """What the constructor was given."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.init}

    def edited(self: Same, **changes: Any) -> Same:
        """A copy with other fields, which are trusted to be frozen already. It forgets what was cached."""
        copy, own = object.__new__(type(self)), self.__dict__
        copy.__dict__.update({name: own[name] for name in self.__dataclass_fields__}, **changes)
        return copy

    def signed(self, numbers: Numbers) -> Numbers:
        """Rewards as the user's numbers, or those as rewards: the one place where a value's sign turns."""
        return 0.0 - numbers if self.minimize else numbers

    def as_rewards(self: Same) -> Same:
        """The same problem, with values that are rewards."""
        return replace(self, minimize=False) if self.minimize else self

    def known(self) -> MDP:
        """The model with its transitions, which an outline alone lacks."""
        raise ModelError(
            "this was learned on an environment that has no model, so its transitions are unknown; "
            "dp.estimate_model(env) estimates them"
        )

    @property
    def P(self) -> TableView:
        return self.known().P

    def to_arrays(self, form: str = "quantecon", *, sparse: bool = True) -> Any:
        return self.known().to_arrays(form, sparse=sparse)

    def save(self, path: str | PathLike[str]) -> None:
        self.known().save(path)

    @property
    def n_states(self) -> int:
        return self.state_names.count

    @property
    def n_actions(self) -> int:
        return self.action_names.count

    @property
    def state_labels(self) -> tuple[Hashable, ...] | None:
        return self.state_names.labels

    @property
    def action_labels(self) -> tuple[Hashable, ...] | None:
        return self.action_names.labels

    @cached_property
    def legal(self) -> Flags:
        """(S, A): which actions each state allows. A state with no action of its own allows all."""
        return frozen(self.by_state_and_action(np.ones(len(self.pair_action), bool), False, True), np.bool_)

    @property
    def fits_a_table(self) -> bool:
        return self.n_states * self.n_actions <= MOST_TABLE_ENTRIES

    def empty_table(self, dtype: DTypeLike) -> NDArray[Any]:
        """(S, A) zeros. Only what a caller asks for in that shape is built so, since most may be illegal."""
        if not self.fits_a_table:
            raise ValueError(
                f"a table of {self.n_states:,} states by {self.n_actions:,} actions is over the limit of "
                f"{MOST_TABLE_ENTRIES:,} entries. Go state by state, with mdp.legal_actions(state), "
                "mdp.outcomes(state, action) and solution.action_of(state)"
            )
        return np.zeros((self.n_states, self.n_actions), dtype)

    def by_state_and_action(self, by_pair: NDArray[Any], illegal: float, actionless: float) -> NDArray[Any]:
        """Spread one number per pair over an (S, A) table."""
        table = self.empty_table(by_pair.dtype)
        table[:] = illegal
        table[np.diff(self.first_pair) == 0] = actionless
        table[owners(self.first_pair), self.pair_action] = by_pair
        return table

    def legal_actions(self, state: int) -> list[int]:
        """The numbers of the actions that a state allows."""
        begin, end = self.first_pair[state : state + 2].tolist()
        return self.pair_action[begin:end].tolist() or list(range(self.n_actions))

    def nearest_legal(self, states: Integers, actions: Integers) -> Integers:
        """What each of these actions acts as, in the state that goes with it."""
        if len(self.pair_action) == self.n_states * self.n_actions:
            return actions
        nearest = actions.astype(np.int64)
        make_legal(self.first_pair, self.pair_action, states.astype(np.int64, copy=False), nearest)
        return nearest

    def replace(self: Same, *, gamma: float | None = None, start: Start | None = None) -> Same:
        """The same with another discount or start."""
        changes: dict[str, Any] = {}
        if gamma is not None and checked_gamma(gamma) != self.gamma:
            changes["gamma"] = float(gamma)
        if start is not None:
            changes["start"] = frozen(start_distribution(start, self.state_names, self.terminal), np.float64)
            changes["start_samples"] = 0
        return self.edited(**changes) if changes else self

    def __repr__(self) -> str:
        return (
            f"<{counted(self.n_states, 'state')}, {counted(self.n_actions, 'action')}, transitions unknown>"
        )


def _rebuilt(kind: type[Same], arguments: dict[str, Any]) -> Same:
    return kind(**arguments)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def checked_gamma(gamma: object) -> float:
    if not isinstance(gamma, (float, Real)) or not 0 <= float(gamma) <= 1:
        raise ModelError(f"gamma is {gamma!r}, but a discount must be a number from 0 to 1")
    return float(gamma)
