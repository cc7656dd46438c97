"""A chart on axes: the numbers over the actions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gym_dp.view.pictures import style
from gym_dp.view.pictures.chart import ChartPicture, Series, dot_radius
from gym_dp.view.pictures.scene import Scale, Scene
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.lines import literal
from gym_dp.view.plots.paper import PIXELS_PER_POINT, Key, Plot, divide, room, set_title, tidy, width_of

COLUMNS = 4000


class ChartPlot(Plot):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.picture, self.states = ChartPicture(scene.mdp), np.arange(scene.mdp.n_states)
        has_numbers = scene.numbers is not None
        has_choice = not has_numbers or scene.view == "q" or (scene.has_actions and scene.mdp.n_actions > 1)
        self.panels = [self._draw_numbers] * has_numbers + [self._draw_actions] * has_choice

    def size(self) -> tuple[float, float]:
        return 7.0, 1.4 + 2.2 * len(self.panels)

    def draw(self, ax: Axes, title: str) -> list[Key]:
        parts, count = divide(ax, len(self.panels), 1), len(self.states)
        for part, draw in zip(parts, self.panels, strict=True):
            draw(part)
            tidy(part)
        for part in parts[1:]:
            part.sharex(ax)
            ax.tick_params(labelbottom=False)
        margin = max(0.5, count / 60)
        ax.set_xlim(-margin, count - 1 + margin)
        widest = max(width_of(self.picture.state_tick(state)) for state in self.states[-9:])
        _name_ticks(ax.xaxis, self.picture.state_tick, room(ax)[0] / (10 * widest + 20))
        parts[-1].set_xlabel(literal(self.picture.layout.state_name))
        set_title(ax, title)
        return [Key(parts[-1], self._draw_q_values(parts[-1]))] if self.scene.view == "q" else []

    def _draw_q_values(self, ax: Axes) -> Scale:
        limits, count = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}, len(self.states)
        colours, (top, bottom), scale = self.picture.q_colours(
            self.scene, self.states[:: 1 + count // COLUMNS]
        )
        ax.imshow(colours, aspect="auto", extent=(-0.5, count - 0.5, bottom, top), interpolation="nearest")
        ax.set(**limits)
        return scale

    def _draw_numbers(self, ax: Axes) -> None:
        for series in self.picture.number_series(self.scene, self.states, COLUMNS):
            self._draw_series(ax, series)
        ax.set(
            ylabel=self.scene.scale.name if self.scene.counts else self.scene.value_name,
            ylim=style.padded(*self.scene.scale.ends),
        )
        if ax.get_legend_handles_labels()[0]:
            ax.legend(fontsize="small", edgecolor="none", loc="best")

    def _draw_actions(self, ax: Axes) -> None:
        for series in self.picture.action_series(self.scene, self.states, COLUMNS):
            self._draw_series(ax, series)
        low, high = self.picture.action_ends
        if ax.get_legend_handles_labels()[0]:
            above: dict[str, Any] = {"loc": "upper right", "handletextpad": 0, "borderaxespad": 0}
            ax.legend(ncols=2, fontsize="small", frameon=False, markerscale=5 / self._dot(ax), **above)
            high += (high - low) * 0.14
        ax.set(ylabel=literal(self.picture.layout.action_name), ylim=(low, high))
        _name_ticks(ax.yaxis, self.picture.action_tick, room(ax)[1] / 15)

    def _draw_series(self, ax: Axes, series: Series) -> None:
        form, x, y, colour, label = series
        ink: dict[str, Any] = {"color": css(colour), "label": label, "markeredgewidth": 0}
        if form == "line":
            ax.plot(x, y, linewidth=2, **ink)
        elif form == "dots":
            ax.plot(x, y, "o", markersize=self._dot(ax), **ink)
        elif form == "strokes":
            ax.plot(
                x.repeat(3),
                np.column_stack([y, x * np.nan]).ravel(),
                "o-",
                linewidth=1,
                markersize=1.5,
                **ink,
            )
        else:
            ax.plot(x, y, "^" if y[0] else "v", transform=ax.get_xaxis_transform(), clip_on=False, **ink)

    def _dot(self, ax: Axes) -> float:
        return 2 * dot_radius(room(ax)[0] * PIXELS_PER_POINT, len(self.states)) / PIXELS_PER_POINT


def _name_ticks(axis: Axis, name: Callable[[float], str], most: float) -> None:
    bins = int(np.clip(most, 1, 12))
    axis.set_major_locator(MaxNLocator(bins, integer=True, steps=[1, 2, 2.5, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda place, _: literal(name(place))))
