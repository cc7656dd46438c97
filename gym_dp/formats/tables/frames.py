"""DataFrames: a transition table in, and a transition or policy table out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.formats.tables.headings import OTHER_REWARDS, Chosen, Measures
from gym_dp.model.axes import AxisNames
from gym_dp.model.coordinates import coordinates_of
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.start import Start, start_distribution
from gym_dp.numerics.arrays import Integers, owners

if TYPE_CHECKING:
    import pandas as pd

    from gym_dp.engine.solution import Solution
    from gym_dp.formats.tables.table import Table

MOST_CELLS = 100_000_000
MOST_STEPS = 100_000
_POLICY_COLUMNS = "state", "action", "value", "cost", "runner_up", "margin", "covered"


def from_frame(
    frame: pd.DataFrame,
    *,
    columns: Chosen | None = None,
    gamma: float | None = None,
    start: Start | None = None,
    normalize: bool = False,
    minimize: bool | None = None,
    measures: Measures = (),
) -> MDP:
    """See `MDP.from_frame`."""
    import pandas as pd

    from gym_dp.formats.tables.transitions import model_of

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a DataFrame, not {type(frame).__name__}; dp.load reads a file")
    return model_of(table_of(frame), columns or {}, normalize, minimize, measures, gamma).replace(start=start)


def from_log(log: Any, **options: Any) -> MDP:
    """See `MDP.from_log`."""
    from gym_dp.formats.tables import logs

    return logs.from_log(log, **options)


def table_of(frame: pd.DataFrame) -> Table:
    from gym_dp.formats.tables.table import Table

    flat = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    return Table(flat, list(flat.columns), "the table", "row", lambda row: frame.index[row])


def labels_of(names: Names, numbers: NDArray[np.integer[Any]]) -> NDArray[Any]:
    """The label of each number, or the numbers themselves where there are no labels."""
    if names.labels is None:
        return numbers.astype(np.int64)
    return np.take(np.fromiter(names.labels, object, names.count), numbers)


def check_plan_size(n_states: int, horizon: int) -> None:
    """Refuse to list an action for each state and each number of steps left, if those are too many."""
    if horizon > 1 and (horizon > MOST_STEPS or n_states * horizon > MOST_CELLS):
        raise ValueError(
            f"a plan of {horizon:,} steps for {n_states:,} states is too large for a table, which holds at "
            f"most {MOST_STEPS:,} steps and {MOST_CELLS:,} actions. Save the solution as .npz, and look "
            "actions up with action_of(state, steps_left=k), or in policies[k - 1]"
        )


def to_frame(solution: Solution, *, runner_up: bool = False) -> pd.DataFrame:
    """See `Solution.to_frame`."""
    import pandas as pd

    mdp, policy = solution.mdp, solution.policy
    check_plan_size(mdp.n_states, solution.horizon or 0)
    blank = mdp.terminal | solution.unadvised
    first = labels_of(mdp.action_names, policy if policy.ndim == 1 else policy.argmax(axis=1))
    columns: dict[str, Any] = {"state": labels_of(mdp.state_names, np.arange(mdp.n_states))}
    columns |= _axis_columns(mdp)
    columns["action"] = pd.Series(np.where(blank, np.array(None), first), dtype=object)
    columns[solution.value_name] = solution.values
    if solution.relative_values is not None:
        columns["relative_value"] = solution.relative_values
    if runner_up:
        from gym_dp.analysis.choices import runners_up

        second, margin = runners_up(solution)
        others = labels_of(mdp.action_names, np.maximum(second, 0))
        columns["runner_up"] = pd.Series(np.where(second < 0, np.array(None), others), dtype=object)
        columns["margin"] = margin
    if not solution.covered.all():
        columns["covered"] = solution.covered
    if policy.ndim == 2:
        actions = np.unique(mdp.pair_action)  # Numbered actions may leave gaps.
        chances = policy[:, actions]
        if len(actions) < mdp.n_actions:
            chances[mdp.terminal] = 1 / len(actions)
        for action, column in zip(actions.tolist(), chances.T, strict=True):
            columns[f"probability of {mdp.action_names.label(action)}"] = column
    if solution.policies is not None:
        # A categorical cell takes a byte or two, where an object takes eight or more.
        codes, labels = pd.factorize(labels_of(mdp.action_names, np.arange(mdp.n_actions)))
        kind = pd.CategoricalDtype(pd.Index(labels, dtype=object, tupleize_cols=False))
        for steps_left in range(len(solution.policies) - 1, 0, -1):
            later = solution.policies[steps_left - 1]
            chosen = codes[later if later.ndim == 1 else later.argmax(axis=1)]
            chosen = np.where(blank & ((chosen == 0) | (not solution.by_period)), -1, chosen)
            columns[f"{'likeliest ' * (later.ndim - 1)}action with {steps_left} left"] = (
                pd.Categorical.from_codes(chosen, dtype=kind)
            )
    return pd.DataFrame(columns)


def _axis_columns(mdp: Outline) -> dict[str, Any]:
    """None may take a heading that a reader of policies or values looks for."""
    import pandas as pd

    found, columns = coordinates_of(mdp), {}
    if len(found.axes) == 1 and not isinstance(mdp.state_names, AxisNames):
        return {}
    for axis, places in zip(found.axes, found.places.T, strict=True):
        values = np.fromiter((*axis.values, None), object)[places]
        name = f"state {axis.name}" if axis.name in _POLICY_COLUMNS else axis.name
        columns[name] = pd.Series(values).infer_objects()
    return columns


def transition_frame(mdp: MDP) -> pd.DataFrame:
    """The table that `from_frame` reads, with the discount and the start unless they are the defaults."""
    import pandas as pd

    mdp = mdp.unshared()
    rows = mdp.rows
    pair = owners(rows.first_outcome)
    ends, next_state = np.divmod(rows.successor, mdp.n_states)
    # A state without actions gets a row too, or it would lose its place in the order.
    idle = np.flatnonzero(np.diff(rows.first_pair) == 0)
    state: Integers = np.append(owners(rows.first_pair)[pair], idle)
    order = np.argsort(state, kind="stable")

    def column(by_outcome: NDArray[Any], by_idle_state: Any) -> NDArray[Any]:
        return np.append(by_outcome, np.broadcast_to(by_idle_state, idle.shape))[order]

    state = state[order]
    paid = mdp.outcome_reward if len(mdp.outcome_reward) else rows.reward[pair]
    columns = {
        "state": labels_of(mdp.state_names, state),
        "action": labels_of(mdp.action_names, column(mdp.pair_action[pair], 0)),
        "next_state": labels_of(mdp.state_names, column(next_state, idle)),
        "probability": column(rows.probability, 1.0),
        "cost" if mdp.minimize else "reward": column(mdp.signed(paid), 0.0),
        "terminated": column(ends == 1, True),
    }
    if clash := columns.keys() & mdp.measures:
        raise ValueError(
            f'a table has a column "{min(clash)}" of its own; rename that measure, or save as .npz'
        )
    columns |= {name: column(numbers[pair], 0.0) for name, numbers in mdp.measures.items()}
    if mdp.other_rewards is not None:
        differing = np.where(mdp.other_rewards != rows.reward, mdp.signed(mdp.other_rewards), np.nan)
        columns[OTHER_REWARDS[mdp.gamma < 1]] = column(differing[pair], np.nan)
    if not np.allclose(mdp.start, start_distribution(None, mdp.state_names, mdp.terminal), 1e-14, 0):
        first_row = np.diff(state, prepend=-1) > 0
        columns["start_probability"] = np.where(first_row & (mdp.start[state] > 0), mdp.start[state], np.nan)
    if mdp.gamma != 1:
        columns["gamma"] = np.where(np.arange(len(state)) == 0, mdp.gamma, np.nan)
    return pd.DataFrame(columns)
