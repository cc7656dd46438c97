"""Checking arrays that came from a file, since the kernels index with them unchecked."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.solution import Solution
from gym_dp.model.layout import GridLayout, TableLayout, TaxiLayout, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.rows import MAX_STATES
from gym_dp.model.start import SUM_TOLERANCE
from gym_dp.numerics.arrays import Indices, owners, run_sums


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} do not fit the rest, so it is damaged")


def _are_offsets(first: Indices, runs: int, items: int) -> bool:
    if first.shape != (runs + 1,):
        return False
    return bool(first[0] == 0 and first[-1] == items and (first[1:] >= first[:-1]).all())


def _within(numbers: NDArray[Any], least: int, end: int) -> bool:
    return numbers.dtype.kind in "iu" and (numbers.size == 0 or least <= numbers.min() <= numbers.max() < end)


def check_model_arrays(mdp: Outline) -> None:
    """Raise `ValueError` unless the store is one that a builder could have made."""
    n_states, n_pairs = mdp.n_states, mdp.pair_action.size
    _require(all(type(size) is int and 0 < size <= MAX_STATES for size in (n_states, mdp.n_actions)), "sizes")
    _require(mdp.terminal.shape == mdp.start.shape == (n_states,), "states")
    _require(_are_offsets(mdp.first_pair, n_states, n_pairs), "states")
    _require(mdp.pair_action.ndim == 1, "actions")
    state = owners(mdp.first_pair)
    ascending = (mdp.pair_action[1:] > mdp.pair_action[:-1]) | (state[1:] > state[:-1])
    _require(_within(mdp.pair_action, 0, mdp.n_actions) and ascending.all(), "actions")
    _require(mdp.start.min() >= 0 and abs(mdp.start.sum() - 1) <= SUM_TOLERANCE, "start probabilities")
    if isinstance(mdp, MDP):
        _check_transitions(mdp)

    layout = mdp.layout
    if isinstance(layout, GridLayout):
        _require(layout.cells.ndim == 2 and layout.cells.size <= n_states, "map's cells")
    elif isinstance(layout, TableLayout):
        _require(layout.states.ndim == 3 and _within(layout.states, -1, n_states), "table's cells")
    elif isinstance(layout, TaxiLayout):
        count = layout.walls.size * len(layout.stands) * (len(layout.stands) + 1)
        _require(layout.walls.ndim == 2 and 0 < count <= n_states, "map's cells")
    elif isinstance(layout, TrackLayout):
        _require(layout.cells.ndim == 2 and layout.cars.shape == (n_states, 4), "cars")


def _check_transitions(mdp: MDP) -> None:
    rows, n_pairs, n_outcomes = mdp.rows, mdp.pair_action.size, mdp.rows.successor.size
    n_rows = n_pairs if rows.row is None else rows.first_outcome.size - 1
    _require(rows.reward.shape == (n_pairs,), "actions")
    _require(rows.row is None or (rows.row.shape == (n_pairs,) and _within(rows.row, 0, n_rows)), "rows")
    _require(rows.successor.shape == rows.probability.shape == (n_outcomes,), "transitions")
    _require(_are_offsets(rows.first_outcome, n_rows, n_outcomes), "transitions")
    _require(_within(rows.successor, 0, 2 * mdp.n_states), "next states")
    _require(_are_distributions(rows.first_outcome, rows.probability), "probabilities")
    _require(mdp.outcome_reward.shape in ((0,), (n_outcomes * (rows.row is None),)), "rewards")
    _require(np.isfinite(rows.reward).all() and np.isfinite(mdp.outcome_reward).all(), "rewards")
    _require(mdp.event_rate is None or 0 < mdp.event_rate < np.inf, "rates")
    _require(0 <= mdp.reward_error < np.inf, "rewards")
    _require(
        all(one.shape == (n_pairs,) and np.isfinite(one).all() for one in mdp.measures.values()), "measures"
    )
    other = mdp.other_rewards
    _require(other is None or (other.shape == (n_pairs,) and np.isfinite(other).all()), "rewards")
    _require(mdp.terminal[np.diff(rows.first_pair) == 0].all(), "terminal states")
    if (paid := mdp.payments) is None:
        return
    n_patterns, n_cases = paid.first_case.size - 1, paid.slot.size
    _require(
        [part.dtype.char for part in paid]
        == [np.dtype(kind).char for kind in ["f8", "u4", "u4", "u4", "f8", "f8"]],
        "rewards",
    )
    _require(paid.action_reward.shape == (n_pairs,) and paid.pattern.shape == (n_rows,), "rewards")
    _require(paid.slot.shape == paid.probability.shape == paid.reward.shape == (n_cases,), "rewards")
    _require(
        _are_offsets(paid.first_case, n_patterns, n_cases) and _within(paid.pattern, 0, n_patterns), "rewards"
    )
    _require(_are_distributions(paid.first_case, paid.probability), "probabilities")
    last_slot = np.maximum.reduceat(paid.slot, paid.first_case[:-1])
    _require((last_slot[paid.pattern] < np.diff(rows.first_outcome)).all(), "rewards")
    _require(np.isfinite(paid.action_reward).all() and np.isfinite(paid.reward).all(), "rewards")


def _are_distributions(first: Indices, probability: NDArray[Any]) -> bool:
    gaps = np.abs(run_sums(first, probability) - 1)
    return bool(probability.min(initial=1) > 0 and gaps.max(initial=0) <= SUM_TOLERANCE)


def check_solution_arrays(solution: Solution) -> None:
    """Raise `ValueError` unless the solution fits its model."""
    mdp, policy, policies = solution.mdp, solution.policy, solution.policies
    check_model_arrays(mdp)
    by_state, by_action = (mdp.n_states,), (mdp.n_states, mdp.n_actions)
    stages = solution.stage_values
    _require(stages is None or stages.shape == ((solution.horizon or 0) + 1, mdp.n_states), "values")
    _require(
        solution.values.shape == solution.covered.shape == solution.backup_counts.shape == by_state, "values"
    )
    _require(
        policy.shape == by_action or (policy.shape == by_state and _within(policy, 0, mdp.n_actions)),
        "actions",
    )
    _require(
        policies is None
        or (policies.shape[1:] == policy.shape and (policy.ndim == 2 or _within(policies, 0, mdp.n_actions))),
        "actions",
    )
