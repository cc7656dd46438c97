"""What `sensitivity` returns."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from gym_dp.model.coordinates import line_of, numbers_in
from gym_dp.model.labels import for_output, printable
from gym_dp.model.layout import GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, Integers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MOST_SWITCHES_SHOWN = 30
MOST_CHANGES_SHOWN = 3


class Change(NamedTuple):
    state: Hashable
    before: Hashable
    after: Hashable
    steps_left: int | None = None


class Switch(NamedTuple):
    """A value at which the policy that was optimal below it stops being so."""

    value: float
    changes: tuple[Change, ...]
    loss: float
    """What keeping the old policy loses from the start, by the next switch or the end of the range."""
    worst_loss: float
    """The same, from the state where it loses most."""


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity:
    """The optimal policies over a range of one parameter."""

    name: str
    low: float
    high: float
    resolution: float
    """Each switch is this close to the value given. Closer switches count as one."""
    spacing: float
    """A change that is undone again within this distance may have been missed."""
    details: tuple[Switch, ...]
    policies: tuple[Integers, ...]
    """The policy below the first switch, and after each. Under a horizon, shaped like `Solution.policies`."""
    points: Floats
    """The values at which the curves are known: an even grid, and the switches."""
    start_values: Floats
    """The optimal value, or cost, from the start at each point."""
    losses: Floats
    """(policies, points): what each policy loses from the start; NaN beyond its neighbours' stretches."""
    mdp: MDP
    """The model at `low`."""
    criterion: str = "total"

    @property
    def switches(self) -> list[float]:
        """The values at which the optimal policy changes, in rising order."""
        return [switch.value for switch in self.details]

    def to_frame(self) -> pd.DataFrame:
        """A row for each action that changes at each switch."""
        import pandas as pd

        rows = [
            (one.value, *change, one.loss, one.worst_loss) for one in self.details for change in one.changes
        ]
        table = pd.DataFrame(rows, columns=["switch", *Change._fields, "loss", "worst_loss"])
        return table if self.policies[0].ndim == 2 else table.drop(columns="steps_left")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the best value, the switches, and what keeping each policy loses, with Matplotlib."""
        from gym_dp.view import plot_sensitivity

        return plot_sensitivity(self, ax)

    def figure(self, value: float) -> str:
        """A value of the parameter, with no digits beyond the resolution."""
        return f"{round(value, -math.ceil(math.log10(self.resolution))) + 0.0:.15g}"

    def describe(self, switch: Switch, most: int = MOST_CHANGES_SHOWN) -> str:
        """What changes there, in words."""
        parts = [
            f"{self._state(state)}{'' if left is None else f' with {left} left'}: {before} → {after}"
            for state, before, after, left in switch.changes[:most]
        ]
        more = len(switch.changes) - len(parts)
        return printable("; ".join(parts) + f"; and {more:,} more" * bool(more))

    def _state(self, state: Any) -> str:
        if isinstance(self.mdp.layout, GridLayout) and self.mdp.state_labels is None:
            return str(divmod(state, self.mdp.layout.cells.shape[1]))
        line = line_of(self.mdp)
        return (
            f"{line.state_name if line else 'state'} {state}"
            if numbers_in([state]) is not None
            else str(state)
        )

    def __repr__(self) -> str:
        count, name = len(self.details), printable(self.name)
        found = {0: "one policy is optimal throughout", 1: "1 switch"}.get(count, f"{count:,} switches")
        lines = [f"{name} from {self.low:g} to {self.high:g}: {found}"]
        for switch in self.details[:MOST_SWITCHES_SHOWN]:
            lines += [
                f"  at {self.figure(switch.value)}, {self.describe(switch)}",
                f"    keeping the old policy loses {_rounded(switch.loss, 4)} from the start "
                f"(at worst {_rounded(switch.worst_loss, 4)}) by {self.figure(self._next(switch))}",
            ]
        if count > MOST_SWITCHES_SHOWN:
            lines.append(f"  and {count - MOST_SWITCHES_SHOWN:,} more, which to_frame() lists")
        lines.append(
            f"resolution {self.resolution:.2g}; a change undone within {_rounded(self.spacing, 2)} may be "
            "missed"
        )
        return for_output("\n".join(lines).replace("→", "->"))

    def _next(self, switch: Switch) -> float:
        return next((value for value in self.switches if value > switch.value), self.high)


def _rounded(number: float, digits: int) -> str:
    """As 13420 and not 1.342e+04, since these are often sums of money."""
    return f"{float(f'{number:.{digits}g}'):.12g}"
