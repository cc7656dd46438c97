"""What a saved file may hold. Reading one can build these classes and nothing else.

The names here are those in the file, and stay when a class or a field is renamed. Any other change to them
needs a new `VERSION`, with a step in migrations.py.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from gym_dp.engine import Solution, Step
from gym_dp.engine.driver.listeners import Move
from gym_dp.model import layout
from gym_dp.model.axes import Axis, AxisNames
from gym_dp.model.estimated import EstimatedMDP
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.numbering import Numbering
from gym_dp.model.outline import Outline
from gym_dp.model.payments import Payments
from gym_dp.model.rows import Rows

VERSION = 2


class Record(NamedTuple):
    kind: Any
    attributes: dict[str, str]
    """The class's own name for each saved field."""


def _record(kind: type, fields: str, **renamed: str) -> Record:
    return Record(kind, {name: name for name in fields.split()} | renamed)


_OUTLINE = (
    "pair_action terminal start state_names action_names gamma layout observation_numbering action_numbering "
    "start_samples minimize"
)
_MODEL = f"{_OUTLINE} rows outcome_reward payments reward_error other_rewards measures event_rate"
RECORDS = {
    "Outline": _record(Outline, f"{_OUTLINE} first_pair"),
    "MDP": _record(MDP, _MODEL),
    "EstimatedMDP": _record(EstimatedMDP, _MODEL, counts="tries", untried="known_untried"),
    "Rows": _record(Rows, "first_pair first_outcome successor probability reward row"),
    "Payments": _record(Payments, "action_reward pattern first_case slot probability reward"),
    "Names": _record(Names, "kind count labels"),
    "AxisNames": _record(AxisNames, "kind axes"),
    "Axis": _record(Axis, "name values"),
    "Numbering": _record(Numbering, "form sizes low high dtype edges"),
    "Solution": _record(
        Solution,
        "mdp values policy method gamma error_bound converged tol covered sweeps improvements backups "
        "backup_counts seconds history is_evaluation handed_over sweep_name visits policies known_q_values "
        "final_payments pair_q_values step_limit implicit learning_curve episode_lengths stage_values "
        "by_period criterion temperature limits measure_totals shadow_prices",
    ),
    "Step": _record(
        Step,
        "index phase values policy change error_bound sweeps backups backup_counts state q_values move "
        "episode_return",
    ),
    "Move": _record(Move, "state action reward next_state terminated before alpha target"),
    "GridLayout": _record(layout.GridLayout, "cells moves rewards wind jumps"),
    "AxesLayout": _record(layout.AxesLayout, "axes texts"),
    "TaxiLayout": _record(layout.TaxiLayout, "walls stands"),
    "TableLayout": _record(
        layout.TableLayout, "states row_name row_labels column_name column_labels panel_names action_amounts"
    ),
    "LineLayout": _record(layout.LineLayout, "state_name action_name action_amounts"),
    "TrackLayout": _record(layout.TrackLayout, "cells cars"),
    "BatteryLayout": _record(layout.BatteryLayout, "charge"),
}
