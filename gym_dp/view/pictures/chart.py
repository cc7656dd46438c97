"""Values and actions along one axis: the gambler's capital, or the states of any model by number."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.coordinates import line_of
from gym_dp.model.labels import Names
from gym_dp.model.layout import LineLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.names import name_of, shortened
from gym_dp.view.pictures.scene import Scale, Scene
from gym_dp.view.pictures.style import Colour

OUTCOMES_AT_ONCE = 2_000_000
MOST_MARKED_STATES = 40
MOST_BANDS = 400


class Series(NamedTuple):
    """Points in the chart's own quantities. Each backend has its own axes to put them on."""

    form: Literal["line", "dots", "strokes", "edge"]
    """A line breaks at NaN. A stroke has two y. On an edge, y is 0 for the lower and 1 for the upper."""
    x: NDArray[Any]
    y: NDArray[Any]
    colour: Colour
    label: str = ""


class ChartPicture:
    """`columns` is how many points can be told apart across it. Crowded states share a column."""

    def __init__(self, mdp: Outline) -> None:
        self.mdp = mdp
        line = line_of(mdp)
        self.layout, self.is_ordered = line or LineLayout("state"), line is not None
        self.amounts = np.array(self.layout.action_amounts or range(mdp.n_actions), np.float64)
        low, high = float(self.amounts.min()), float(self.amounts.max())
        margin = max(0.5, (high - low) * 0.04)
        self.action_ends = low - margin, high + margin

    def number_series(self, scene: Scene, states: Integers, columns: int) -> list[Series]:
        assert scene.numbers is not None
        numbers, terminal = scene.numbers[states], self.mdp.terminal[states]
        # A terminal state's 0 is a convention, so the curve does not dive to meet it.
        live = np.where(np.isfinite(numbers) & ~terminal, numbers, np.nan)
        begins = np.unique(np.linspace(0, len(states), columns, endpoint=False).astype(int))
        if len(states) > columns:  # Each stroke spans the extremes of its states, so no spike is lost.
            extremes = np.stack([np.fmin.reduceat(live, begins), np.fmax.reduceat(live, begins)], axis=1)
            series = [Series("strokes", states[begins], extremes, style.ACCENT)]
        elif not self.is_ordered:
            series = [Series("dots", states, live, style.ACCENT)]
        else:
            alone = np.isnan(np.append(np.nan, live[:-1])) & np.isnan(np.append(live[1:], np.nan))
            marked = alone | (len(states) <= MOST_MARKED_STATES)
            series = [
                Series("line", states, live, style.ACCENT),
                Series("dots", states[marked], live[marked], style.ACCENT),
            ]
        ends = begins[np.logical_or.reduceat(terminal, begins)]
        series.append(
            Series("dots", states[ends], np.where(terminal, numbers, 0)[ends], style.FAINT, "terminal")
        )
        for edge, infinity in enumerate((-np.inf, np.inf)):
            beyond = states[begins[np.logical_or.reduceat(numbers == infinity, begins)]]
            series.append(
                Series("edge", beyond, np.full(len(beyond), edge), style.TRAP, style.number(infinity))
            )
        return [one for one in series if len(one.x)]

    def action_series(self, scene: Scene, states: Integers, columns: int) -> list[Series]:
        """The actions that tie for the best, if there are any, and then the policy's own."""
        stride, policy, found = -(-len(states) // columns), scene.policy, []
        shape = len(states), self.mdp.n_actions, 2
        pieces = 1 + int(len(states) * self.outcomes_per_state) // OUTCOMES_AT_ONCE
        for piece in np.array_split(np.arange(len(states)), pieces):
            row, action = scene.chosen(states[piece])
            row = piece[row]
            own = policy[states[row]] == action if policy is not None and policy.ndim == 1 else True
            found.append(np.unique(np.ravel_multi_index((row - row % stride, action, own), shape)))
        rows, actions, taken = np.unravel_index(np.concatenate(found), shape)
        x, y, tied = states[rows], self.amounts[actions], taken == 0
        series = [Series("dots", x[tied], y[tied], style.LIT, "equally good")] if tied.any() else []
        return [*series, Series("dots", x[~tied], y[~tied], style.INK, "the policy's" if series else "")]

    @property
    def outcomes_per_state(self) -> float:
        return max(1.0, (self.mdp.rows.n_transitions if isinstance(self.mdp, MDP) else 0) / self.mdp.n_states)

    def q_colours(
        self, scene: Scene, states: Integers
    ) -> tuple[NDArray[np.uint8], tuple[float, float], Scale]:
        """A heat map, the amounts at its top and bottom, and its scale. Crowded actions share a band."""
        (row, action), q_values = scene.q_values(states)
        count, low, high = len(self.amounts), self.amounts.min(), self.amounts.max()
        table = np.full((min(count, MOST_BANDS), len(states)), np.nan)
        rank = np.argsort(np.argsort(-self.amounts))
        best = np.fmin if self.mdp.minimize else np.fmax
        best.at(table, (rank[action] * len(table) // count, row), q_values)
        half = (high - low) / max(1, count - 1) / 2 or 0.5
        scale = scene.scale._replace(ends=style.finite_range(table))
        return scale.shade(table), (high + half, low - half), scale

    def state_tick(self, place: float) -> str:
        return _tick(self.mdp.state_names, place)

    def action_tick(self, place: float) -> str:
        return style.number(place) if self.layout.action_amounts else _tick(self.mdp.action_names, place)


def dot_radius(width: float, count: int) -> float:
    """In pixels, for so many states across so many pixels."""
    return min(max(width / count / 2.6, 2), 5)


def _tick(names: Names, place: float) -> str:
    if place != int(place) or not 0 <= place < names.count:
        return ""
    if isinstance(label := names.label(int(place)), float):
        return style.number(label)
    return f"{int(place):,}" if names.labels is None else shortened(name_of(names, int(place)), 16)
