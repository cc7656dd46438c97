"""A table of few rows along a long axis, as a curve for each row: savings against assets, say."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gym_dp.numerics.arrays import Floats
from gym_dp.view.pictures.kinds import table_picture
from gym_dp.view.pictures.pages import Table
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import padded
from gym_dp.view.plots.lines import line_style, literal
from gym_dp.view.plots.paper import Key, Plot, divide, set_title, tidy

MOST_CURVES = 6
FEWEST_POINTS = 15


def suits_curves(scene: Scene) -> bool:
    """For a scene that has a table: whether each state has one amount to choose and a finite value."""
    picture = table_picture(scene.mdp, scene.table)
    table, policy = picture.layout, scene.policy
    if not isinstance(table, Table) or table.column_numbers is None or picture.amounts is None:
        return False
    panels, rows, columns = table.states.shape
    return (
        panels * rows <= MOST_CURVES
        and columns >= FEWEST_POINTS
        and (policy is None or policy.ndim == 1)
        and scene.blank is None
        and scene.values is not None
        and bool(np.isfinite(scene.values).all())
    )


class CurvePlot(Plot):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        picture = table_picture(scene.mdp, scene.table)
        assert isinstance(picture.layout, Table) and picture.amounts is not None
        self.table = picture.layout
        self.panels: list[tuple[str, Floats, str]] = []
        """The quantity, its number for each state, and how to join the points."""
        if scene.policy is not None:
            jumps = 2 * len(picture.amounts) < len(self.table.column_labels)
            chosen = np.where(scene.mdp.terminal, np.nan, picture.amounts[scene.policy])
            self.panels.append((picture.action_name, chosen, "steps-mid" if jumps else "default"))
        if scene.numbers is not None:
            self.panels.append((scene.scale.name, scene.numbers, "default"))

    @property
    def is_wide(self) -> bool:
        return len(self.panels) > 1

    def size(self) -> tuple[float, float]:
        return 0.8 + 4.8 * len(self.panels), 4.2

    def draw(self, ax: Axes, title: str) -> list[Key]:
        table, parts = self.table, divide(ax, 1, len(self.panels))
        across: Any = table.column_numbers
        rows = [f"{table.row_name}: {label}" if table.row_name else "" for label in table.row_labels]
        names = [", ".join(filter(None, [panel, row])) for panel in table.panel_names for row in rows]
        for part, (quantity, numbers, joins) in zip(parts, self.panels, strict=True):
            for at, states in enumerate(table.states.reshape(len(names), -1)):
                curve = np.where(states >= 0, numbers[states], np.nan)
                part.plot(across, curve, label=literal(names[at]), drawstyle=joins, **line_style(at))
            part.set(xlabel=literal(table.column_name), ylabel=literal(quantity))
            part.xaxis.set_inverted(across[0] > across[-1])
            part.locator_params(axis="x", integer=not (across % 1).any(), steps=[1, 2, 5, 10])
            tidy(part)
        if self.scene.numbers is not None:
            parts[-1].set_ylim(padded(*self.scene.scale.ends))
        if any(names):
            ax.legend(fontsize="small", edgecolor="none")
        set_title(ax, title)
        return []
