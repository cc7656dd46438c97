"""The model that everything else consumes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from gym_dp.model import builders
from gym_dp.model.errors import ModelError
from gym_dp.model.legality import nearest_pair
from gym_dp.model.outline import Outline, counted
from gym_dp.model.payments import Payments, listed_outcomes, with_a_reward_each
from gym_dp.model.rows import Rows, check_unshared_size, make_rows
from gym_dp.model.start import Start
from gym_dp.model.table_view import TableView
from gym_dp.numerics.arrays import Floats, Indices, frozen

if TYPE_CHECKING:
    import gymnasium as gym
    import pandas as pd

Outcome: TypeAlias = tuple[float, Any, float, bool]
"""(probability, next_state, reward, terminated)"""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MDP(Outline):
    """A finite Markov decision process: immutable, sparse and validated.

    Build one with `from_env`, `from_P`, `from_arrays`, `from_function`, `from_rates`, `from_rules`,
    `from_frame` or `dp.load`. The constructor takes the finished store and trusts it.

    >>> mdp = MDP.from_P({0: {0: [(0.5, 0, -1.0, False), (0.5, 1, -1.0, True)]}, 1: {}})
    >>> mdp
    <MDP: 2 states, 1 action, 2 transitions, gamma 1>
    >>> mdp.P[0][0]
    [(0.5, 0, -1.0, False), (0.5, 1, -1.0, True)]
    """

    rows: Rows
    first_pair: Indices = field(init=False)
    outcome_reward: Floats
    """The reward of each outcome. Empty if each pays its pair's expected reward, or rows are shared."""
    payments: Payments | None = None
    """Where rows are shared and their outcomes pay different rewards."""
    reward_error: float = 0.0
    """What cancellation may have cost the expected rewards; see `expected_rewards`."""
    other_rewards: Floats | None = None
    """For a problem whose rules depend on having a discount: the pairs' rewards if that were otherwise."""
    measures: dict[str, Floats] = field(default_factory=dict)
    """Other numbers by name, one for each pair, in the order of `pair_action`."""
    event_rate: float | None = None
    """In continuous time: how many steps a unit of time has on average."""

    def __post_init__(self) -> None:
        rows, payments = make_rows(*self.rows), self.payments
        self.__dict__.update(
            rows=rows,
            first_pair=rows.first_pair,
            outcome_reward=frozen(self.outcome_reward, np.float64),
            payments=payments and Payments(*(frozen(part, part.dtype) for part in payments)),
            measures={name: frozen(numbers, np.float64) for name, numbers in self.measures.items()},
        )
        super().__post_init__()

    def known(self) -> MDP:
        return self

    @cached_property
    def P(self) -> TableView:
        """`P[state][action]` lists (probability, next_state, reward, terminated), as in Gymnasium."""
        return TableView(self)

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        """What an action leads to. An illegal one acts as the nearest legal number, the lower of two."""
        if self.terminal[state]:
            return [(1.0, int(state), 0.0, True)]
        pair = nearest_pair(self.first_pair, self.pair_action, state, action)
        merged: dict[tuple[int, float], float] = {}
        listed = listed_outcomes(self.rows, self.outcome_reward, self.payments, pair)
        for chance, successor, reward in zip(*listed, strict=True):
            merged[successor, reward] = merged.get((successor, reward), 0.0) + chance
        n_states = self.n_states
        return [(chance, to % n_states, reward, to >= n_states) for (to, reward), chance in merged.items()]

    def unshared(self) -> MDP:
        """The same model with a row of outcomes for each pair, and a reward for each outcome."""
        if self.payments is None:
            return self if self.rows.row is None else replace(self, rows=self.rows.unshared())
        cases = np.diff(self.payments.first_case).astype(np.int64)[self.payments.pattern]
        check_unshared_size(int(self.rows.by_pair(cases).sum()))
        rows, outcome_reward = with_a_reward_each(self.rows, self.payments)
        return replace(self, rows=rows, outcome_reward=outcome_reward, payments=None)

    def replace(
        self,
        *,
        gamma: float | None = None,
        start: Start | None = None,
        rewards: Any = None,
        transitions: Mapping[Any, Iterable[Outcome]] | None = None,
        measures: Mapping[str, Any] | None = None,
    ) -> MDP:
        """The model with some changes. It keeps its labels, its legal actions and its picture.

        `rewards` is an (S, A), (S,) or (S, A, S) array or a function of a state and an action; or, for only
        some pairs, `{(state, action): reward}`. `transitions` is `{(state, action): outcomes}`, by label,
        with outcomes as in `P`. It may name new states, and `[]` makes an action illegal. In a model
        of costs, the numbers in both are costs. `measures` is `{name: numbers}`, in any form of `rewards`;
        `None` takes one away.

        >>> mdp = MDP.from_P({"up": {"fall": [(1.0, "down", -1.0, True)]}})
        >>> mdp.replace(rewards={("up", "fall"): -5}).P[0]
        {0: [(1.0, 1, -5.0, True)]}
        >>> mdp.replace(transitions={("sky", "fall"): [(1.0, "up", -2.0, False)]}).state_labels
        ('up', 'down', 'sky')
        """
        if self.event_rate and (rewards is not None or transitions is not None):
            raise ModelError(
                "this model is in continuous time; for other rewards or rates, call from_rates again"
            )
        if self.minimize and (rewards is not None or transitions is not None):
            from gym_dp.model.build.costs import turned

            edited = turned(turned(self).replace(gamma=gamma, rewards=rewards, transitions=transitions))
            return edited.replace(start=start, measures=measures)
        mdp = self if gamma is None else self._with_gamma(gamma)
        if transitions is not None:
            from gym_dp.model.build.with_transitions import with_transitions

            mdp = with_transitions(mdp, transitions)
        if rewards is not None:
            from gym_dp.model.build.with_rewards import with_rewards

            mdp = with_rewards(mdp, rewards)
        if measures is not None:
            from gym_dp.model.build.with_measures import with_measures

            mdp = with_measures(mdp, measures)
        return mdp if start is None else Outline.replace(mdp, start=start)

    def rebuilt(self, **changes: Any) -> MDP:
        """A plain `MDP` with other fields. An estimated model's counts would not describe it."""
        kept = {one.name: getattr(self, one.name) for one in fields(MDP) if one.init}
        return MDP(**kept | changes)

    def paying(self, reward: Floats) -> MDP:
        """The same states, terminal or not, with this expected reward for each pair."""
        rows, nothing = self.rows._replace(reward=reward), np.empty(0)
        return replace(self, rows=rows, outcome_reward=nothing, payments=None, other_rewards=None)

    def reaching(self, targets: Any, avoid: Any = (), *, minimize: bool = False) -> MDP:
        """The model whose values are the chance of reaching `targets` without entering `avoid`.

        Each is a state, a list of states, a flag for each state, or a function of a state's label. A target
        is worth 1. With `minimize`, the best policy is the one that is least likely to get there.

        >>> mdp = MDP.from_P({"ice": {"walk": [(0.8, "shore", 0.0, True), (0.2, "water", 0.0, True)]}})
        >>> mdp.reaching("shore").P[0][0]
        [(0.8, 1, 1.0, True), (0.2, 2, 0.0, True)]
        """
        from gym_dp.model.build.costs import as_costs_if
        from gym_dp.model.build.reaching import reaching

        return as_costs_if(minimize, reaching(self, targets, avoid))

    def _with_gamma(self, gamma: float | None) -> MDP:
        changed = super().replace(gamma=gamma)
        if self.event_rate and changed is not self:
            from gym_dp.model.build.from_rates import undiscounted

            return undiscounted(self, changed.gamma)
        if self.other_rewards is None or (changed.gamma == 1) == (self.gamma == 1):
            return changed
        rows = self.rows._replace(reward=self.other_rewards)
        return replace(changed, rows=rows, other_rewards=self.rows.reward)

    from_P = staticmethod(builders.from_P)
    from_arrays = staticmethod(builders.from_arrays)
    from_function = staticmethod(builders.from_function)
    from_rates = staticmethod(builders.from_rates)
    from_rules = staticmethod(builders.from_rules)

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
    def from_frame(
        frame: pd.DataFrame,
        *,
        gamma: float | None = None,
        start: Start | None = None,
        normalize: bool = False,
        columns: Mapping[str, object] | None = None,
        minimize: bool | None = None,
        measures: Sequence[str] | Mapping[str, str] = (),
    ) -> MDP:
        """From a DataFrame with columns state, action, next_state, probability, reward and, if needed,
        terminated. `columns` gives other headings for those, as in `{"state": "from"}`. A `cost` in
        place of the reward is minimised. `measures` lists further columns to keep, or maps a name for
        each to its heading."""
        from gym_dp.formats import from_frame

        return from_frame(
            frame,
            gamma=gamma,
            start=start,
            normalize=normalize,
            columns=columns,
            minimize=minimize,
            measures=measures,
        )

    @staticmethod
    def from_log(log: Any, *, gamma: float | None = None, start: Start | None = None, **options: Any) -> Any:
        """The `EstimatedMDP` that `dp.estimate_model` gives for a DataFrame or a file of logged moves."""
        from gym_dp.formats import from_log

        return from_log(log, gamma=gamma, start=start, **options)

    def to_arrays(self, form: str = "quantecon", *, sparse: bool = True) -> Any:
        """The model as the arrays that `"quantecon"`, `"pymdptoolbox"` or `"from_arrays"` take."""
        from gym_dp.formats import to_arrays

        return to_arrays(self, form, sparse=sparse)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `dp.load` reads."""
        from gym_dp.formats import save

        save(self, path)

    def __repr__(self) -> str:
        sizes = (self.n_states, "state"), (self.n_actions, "action"), (self.rows.n_transitions, "transition")
        costs = ", costs" * self.minimize
        discount = f"gamma {self.gamma:.15g}"
        if self.event_rate:
            discount = f"discount rate {self.event_rate * (1 / self.gamma - 1):.6g}"
        return f"<MDP: {', '.join(counted(*size) for size in sizes)}, {discount}{costs}>"

    def _repr_html_(self) -> str:
        from gym_dp.view import to_html

        return to_html(self)
