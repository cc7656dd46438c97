"""`MDP`'s ways to write a model down in Python. The work is done in `build/`, which loads on first use."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gym_dp.model.implicit import Actions
    from gym_dp.model.mdp import MDP, Outcome
    from gym_dp.model.start import Start


def from_P(
    P: Any,
    *,
    gamma: float | None = None,
    start: Start | None = None,
    normalize: bool = False,
    minimize: bool = False,
) -> MDP:
    """From a table in which `P[state][action]` lists (probability, next_state, reward, terminated).

    Each level is a list or a dict. Keys other than 0, 1, 2, ... become labels. An action that a state
    leaves out is illegal there. With `minimize`, here as in every builder, the numbers are costs.

    >>> import gym_dp as dp
    >>> dp.MDP.from_P({"up": {"fall": [(1.0, "down", -1.0, True)]}}).state_labels
    ('up', 'down')
    """
    from gym_dp.model.build.costs import as_costs_if
    from gym_dp.model.build.from_table import from_table

    return as_costs_if(minimize, from_table(P, gamma=gamma, start=start, normalize=normalize))


def from_arrays(
    T: Any,
    R: Any,
    *,
    gamma: float = 1.0,
    terminal: Iterable[Any] = (),
    start: Start | None = None,
    axes: str | None = None,
    pairs: tuple[ArrayLike, ArrayLike] | None = None,
    normalize: bool = False,
    state_labels: Sequence[Hashable] | None = None,
    action_labels: Sequence[Hashable] | None = None,
    minimize: bool = False,
    measures: Mapping[str, Any] | None = None,
) -> MDP:
    """From transition probabilities `T` and rewards `R`.

    `T` is dense (S, A, S), or SciPy-sparse (S·A, S) with row `s*A + a`. With `axes="ASS"` it is
    (A, S, S), or a list of one sparse matrix per action; `"SSA"` is the third order. With as many
    actions as states, `axes` must say which. `R` is (S, A), with `-inf` for an illegal action, or has
    any form of `T`, or is (S,): paid in each state, and once in a terminal one. With QuantEcon's
    `pairs=(s_indices, a_indices)`, `T` has a row and `R` a number for each legal pair. `terminal` lists
    the states that end an episode. With `minimize`, `R` holds costs, and `inf` for an illegal action.
    `measures` is `{name: array}`, each (S, A), (S,), or like `R` with `pairs=`.

    >>> import gym_dp as dp
    >>> dp.MDP.from_arrays([[[0.5, 0.5]], [[0.0, 1.0]]], [[-1.0], [0.0]]).terminal.tolist()
    [False, True]
    """
    from gym_dp.model.build.from_arrays import from_arrays

    labels = state_labels, action_labels
    return from_arrays(
        T,
        R,
        axes,
        pairs,
        terminal,
        labels,
        minimize,
        measures,
        gamma=gamma,
        start=start,
        normalize=normalize,
    )


def from_function(
    start: Hashable | Mapping[Any, float],
    actions: Actions,
    transitions: Callable[[Any, Any], Iterable[Outcome]],
    *,
    gamma: float = 1.0,
    max_states: int = 1_000_000,
    normalize: bool = False,
    minimize: bool = False,
) -> MDP:
    """Enumerate the states reachable from `start`, refusing to go past `max_states`.

    `actions` is a list, or a function that lists a state's legal actions. `transitions(state, action)`
    yields (probability, next_state, reward, terminated). States and actions are any hashable labels.

    >>> import gym_dp as dp
    >>> dp.MDP.from_function(3, ["down"], lambda n, _: [(1.0, n - 1, -1.0, n == 1)]).P[2]
    {0: [(1.0, 1, -1.0, False)]}
    """
    from gym_dp.model.build.costs import as_costs_if
    from gym_dp.model.build.from_function import from_function

    return as_costs_if(minimize, from_function(start, actions, transitions, gamma, max_states, normalize))


def from_rates(
    start: Hashable | Mapping[Any, float],
    actions: Actions,
    rates: Callable[[Any, Any], Iterable[tuple[float, Any, float]]],
    reward_rate: Callable[[Any, Any], float] | None = None,
    discount_rate: float | None = None,
    *,
    max_states: int = 1_000_000,
    minimize: bool = False,
) -> MDP:
    """As `from_function`, in continuous time. Averages are per unit of time.

    `rates(state, action)` yields (rate, next_state, reward) for each event, and `reward_rate(state,
    action)` is paid per unit of time. What is paid at time t counts exp(-discount_rate × t).

    >>> import gym_dp as dp
    >>> dp.MDP.from_rates("on", ["wait"], lambda *_: [(3.0, "on", 1.0)], discount_rate=1).gamma
    0.75
    """
    from gym_dp.model.build.costs import as_costs_if
    from gym_dp.model.build.from_rates import from_rates

    mdp = from_rates(start, actions, rates, reward_rate, discount_rate or 0.0, max_states)
    return as_costs_if(minimize, mdp)


def from_rules(
    states: Mapping[str, Iterable[Any]],
    actions: Mapping[str, Iterable[Any]] | Iterable[Any],
    decide: Callable[[Any, Any], Any],
    chance: Callable[[Any], Iterable[Any]],
    *,
    gamma: float = 1.0,
    start: Start | None = None,
    normalize: bool = False,
    minimize: bool = False,
    max_transitions: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> MDP:
    """From rules on arrays. The states are every combination of the named axes.

    `decide(state, action)` returns the afterstates and the rewards, `-inf` where an action is illegal.
    `chance(afterstate)` yields `(probability, next_state, reward, terminated)`. With `minimize` both give
    costs, and an illegal action costs `inf`.

    >>> import gym_dp as dp
    >>> import numpy as np
    >>> def decide(state, steps):
    ...     return np.minimum(state.place + steps, 9), -1.0
    >>> def chance(place):
    ...     yield 0.5, place, 0.0, place == 9
    ...     yield 0.5, place // 2, 0.0, False
    >>> dp.MDP.from_rules({"place": range(10)}, [1, 2], decide, chance).P[3][1]
    [(0.5, 5, -1.0, False), (0.5, 2, -1.0, False)]
    """
    from gym_dp.model.build.rules import from_rules

    return from_rules(
        states,
        actions,
        decide,
        chance,
        gamma=gamma,
        start=start,
        normalize=normalize,
        minimize=minimize,
        max_transitions=max_transitions,
        threads=threads,
        progress=progress,
    )
