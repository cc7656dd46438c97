"""The model that everything else consumes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.layout import Layout
from gym_dp.model.legality import make_legal, nearest_pair
from gym_dp.model.numbering import Numbering
from gym_dp.model.rows import Rows, make_rows
from gym_dp.model.start import Start, start_distribution
from gym_dp.model.table_view import TableView
from gym_dp.numerics.arrays import Flags, Floats, Indices, Integers, frozen, owners

if TYPE_CHECKING:
    import gymnasium as gym
    import pandas as pd

Outcome: TypeAlias = tuple[float, Any, float, bool]
"""(probability, next_state, reward, terminated)"""

MOST_TABLE_ENTRIES = 250_000_000


@dataclass(frozen=True, eq=False, repr=False)
class MDP:
    """A finite Markov decision process: immutable, sparse and validated.

    Build one with `from_env`, `from_P`, `from_arrays`, `from_function`, `from_frame` or `dp.load`. The
    constructor takes the finished store and trusts it.

    >>> mdp = MDP.from_P({0: {0: [(0.5, 0, -1.0, False), (0.5, 1, -1.0, True)]}, 1: {}})
    >>> mdp
    <MDP: 2 states, 1 action, 2 transitions, gamma 1>
    >>> mdp.P[0][0]
    [(0.5, 0, -1.0, False), (0.5, 1, -1.0, True)]
    """

    rows: Rows
    pair_action: Indices
    """The action of each pair, ascending within a state."""
    outcome_reward: Floats
    """The reward of each outcome. Empty if every outcome pays its pair's expected reward."""
    terminal: Flags
    """States worth 0. Every move into one terminates. They have no pairs, or pairs that stay and end."""
    start: Floats
    """The probability of starting in each state."""
    state_names: Names
    action_names: Names
    gamma: float = 1.0
    layout: Layout | None = None
    reward_error: float = 0.0
    """What cancellation may have cost the expected rewards; see `expected_rewards`."""
    observation_numbering: Numbering | None = None
    """How an environment's observations map to states, unless they are the states' numbers or labels."""
    action_numbering: Numbering | None = None
    stand_in: bool = False
    """Whether this only names the states and actions of an environment whose transitions are unknown."""
    start_samples: int = 0
    """From how many calls of `reset` the start was estimated; 0 if it is exact."""
    other_rewards: Floats | None = None
    """For a problem whose rules depend on having a discount: the pairs' rewards if that were otherwise."""

    def __post_init__(self) -> None:
        settled = {
            "rows": make_rows(*self.rows),
            "pair_action": frozen(self.pair_action, np.uint32),
            "outcome_reward": frozen(self.outcome_reward, np.float64),
            "terminal": frozen(self.terminal, np.bool_),
            "start": frozen(self.start, np.float64),
            "gamma": checked_gamma(self.gamma),
        }
        self.__dict__.update(settled)

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, because pickle would bring the arrays back writable.
        return MDP, tuple(getattr(self, name) for name in self.__dataclass_fields__)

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
    def P(self) -> TableView:
        """`P[state][action]` lists (probability, next_state, reward, terminated), as in Gymnasium."""
        return TableView(self.known())

    def known(self) -> MDP:
        """This model, unless it is a stand-in, which has no transitions to read or plan with."""
        if self.stand_in:
            raise ModelError(
                "this was learned on an environment that has no model, so its transitions are unknown; "
                "dp.estimate_model(env) estimates them"
            )
        return self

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
        table[np.diff(self.rows.first_pair) == 0] = actionless
        table[owners(self.rows.first_pair), self.pair_action] = by_pair
        return table

    def legal_actions(self, state: int) -> list[int]:
        """The numbers of the actions that a state allows."""
        begin, end = self.rows.first_pair[state : state + 2].tolist()
        return self.pair_action[begin:end].tolist() or list(range(self.n_actions))

    def nearest_legal(self, states: Integers, actions: Integers) -> Integers:
        """What each of these actions acts as, in the state that goes with it."""
        if len(self.pair_action) == self.n_states * self.n_actions:
            return actions
        nearest = actions.astype(np.int64)
        make_legal(self.rows.first_pair, self.pair_action, states.astype(np.int64, copy=False), nearest)
        return nearest

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        """What an action leads to. An illegal one acts as the nearest legal number, the lower of two."""
        if self.known().terminal[state]:
            return [(1.0, int(state), 0.0, True)]
        pair = nearest_pair(self.rows.first_pair, self.pair_action, state, action)
        span = slice(*self.rows.first_outcome[pair : pair + 2].tolist())
        successors = self.rows.successor[span].tolist()
        rewards = self.outcome_reward[span].tolist() or [float(self.rows.reward[pair])] * len(successors)
        merged: dict[tuple[int, float], float] = {}
        for successor, reward, chance in zip(
            successors, rewards, self.rows.probability[span].tolist(), strict=True
        ):
            merged[successor, reward] = merged.get((successor, reward), 0.0) + chance
        n_states = self.n_states
        return [(chance, to % n_states, reward, to >= n_states) for (to, reward), chance in merged.items()]

    def replace(self, *, gamma: float | None = None, start: Start | None = None) -> MDP:
        """The same transitions with another discount or start.

        >>> MDP.from_arrays([[[1.0]]], [[2.0]]).replace(gamma=0.5).gamma
        0.5
        """
        changes: dict[str, Any] = {}
        if gamma is not None and checked_gamma(gamma) != self.gamma:
            changes["gamma"] = gamma
            if self.other_rewards is not None and 1 in (gamma, self.gamma):
                changes["rows"] = self.rows._replace(reward=self.other_rewards)
                changes["other_rewards"] = self.rows.reward
        if start is not None:
            changes["start"] = start_distribution(start, self.state_names, self.terminal)
            changes["start_samples"] = 0
        return replace(self, **changes) if changes else self

    @staticmethod
    def from_env(env: gym.Env[Any, Any]) -> MDP:
        """The model of an environment that has one, wrapped or not.

        >>> import gymnasium as gym
        >>> MDP.from_env(gym.make("FrozenLake-v1")).n_states
        16
        """
        from gym_dp.adapters.from_env import from_env

        return from_env(env)

    @staticmethod
    def from_P(
        P: Any, *, gamma: float | None = None, start: Start | None = None, normalize: bool = False
    ) -> MDP:
        """From a table in which `P[state][action]` lists (probability, next_state, reward, terminated).

        Each level is a list or a dict. Keys other than 0, 1, 2, ... become labels. An action that a state
        leaves out is illegal there.

        >>> MDP.from_P({"up": {"fall": [(1.0, "down", -1.0, True)]}}).state_labels
        ('up', 'down')
        """
        from gym_dp.model.build.from_table import from_table

        return from_table(P, gamma=gamma, start=start, normalize=normalize)

    @staticmethod
    def from_arrays(
        T: Any,
        R: ArrayLike,
        *,
        gamma: float = 1.0,
        terminal: Iterable[Any] = (),
        start: Start | None = None,
        axes: str | None = None,
        normalize: bool = False,
        state_labels: Sequence[Hashable] | None = None,
        action_labels: Sequence[Hashable] | None = None,
    ) -> MDP:
        """From transition probabilities `T` and rewards `R`.

        `T` is dense (S, A, S), or SciPy-sparse (S·A, S) with row `s*A + a`. With `axes="ASS"` it is
        (A, S, S), or a list of one sparse matrix per action; `"SSA"` is the third order. With as many
        actions as states, `axes` must say which. `R` is (S, A), with `-inf` for an illegal action, or has
        the shape of a dense `T`, or is (S,): paid in each state, and once in a terminal one. `terminal`
        lists the states that end an episode.

        >>> MDP.from_arrays([[[0.5, 0.5]], [[0.0, 1.0]]], [[-1.0], [0.0]]).terminal.tolist()
        [False, True]
        """
        from gym_dp.model.build.from_arrays import from_arrays

        labels = state_labels, action_labels
        return from_arrays(T, R, axes, terminal, labels, gamma=gamma, start=start, normalize=normalize)

    @staticmethod
    def from_function(
        start: Hashable | Mapping[Any, float],
        actions: Callable[[Any], Iterable[Hashable]],
        transitions: Callable[[Any, Any], Iterable[Outcome]],
        *,
        gamma: float = 1.0,
        max_states: int = 1_000_000,
        normalize: bool = False,
    ) -> MDP:
        """Enumerate the states reachable from `start`, refusing to go past `max_states`.

        `actions(state)` lists the legal actions, and `transitions(state, action)` yields
        (probability, next_state, reward, terminated). States and actions are any hashable labels.

        >>> MDP.from_function(3, lambda n: ["down"], lambda n, _: [(1.0, n - 1, -1.0, n == 1)]).P[2]
        {0: [(1.0, 1, -1.0, False)]}
        """
        from gym_dp.model.build.from_function import from_function

        return from_function(start, actions, transitions, gamma, max_states, normalize)

    @staticmethod
    def from_frame(
        frame: pd.DataFrame,
        *,
        gamma: float | None = None,
        start: Start | None = None,
        normalize: bool = False,
        columns: Mapping[str, object] | None = None,
    ) -> MDP:
        """From a DataFrame with columns state, action, next_state, probability, reward and, if needed,
        terminated. `columns` gives other headings for those, as in `{"state": "from"}`."""
        from gym_dp.formats import from_frame

        return from_frame(frame, gamma=gamma, start=start, normalize=normalize, columns=columns)

    def to_arrays(self, form: str = "quantecon", *, sparse: bool = True) -> Any:
        """The model as the arrays that `"quantecon"`, `"pymdptoolbox"` or `"from_arrays"` take."""
        from gym_dp.formats import to_arrays

        return to_arrays(self, form, sparse=sparse)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `dp.load` reads."""
        from gym_dp.formats import save

        save(self, path)

    def __repr__(self) -> str:
        sizes = (self.n_states, "state"), (self.n_actions, "action"), (len(self.rows.successor), "transition")
        if self.stand_in:
            return f"<MDP: {counted(*sizes[0])}, {counted(*sizes[1])}, transitions unknown>"
        return f"<MDP: {', '.join(counted(*size) for size in sizes)}, gamma {self.gamma:.15g}>"

    def _repr_html_(self) -> str:
        from gym_dp.view import to_html

        return to_html(self)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def checked_gamma(gamma: object) -> float:
    if not isinstance(gamma, Real) or not 0 <= float(gamma) <= 1:
        raise ModelError(f"gamma is {gamma!r}, but a discount must be a number from 0 to 1")
    return float(gamma)
