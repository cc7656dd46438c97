"""Tables side by side, each on its own axes."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from gym_dp.view.pictures import style
from gym_dp.view.pictures.kinds import table_picture
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.lines import literal
from gym_dp.view.plots.paper import PIXELS_PER_POINT, Key, Plot, divide, room, set_title, width_of
from gym_dp.view.plots.pen import AxesPen

LABEL_POINTS = 8


class TablePlot(Plot):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.picture = table_picture(scene.mdp, scene.table)
        self.layout, self.panels = self.picture.layout, self.picture.panels(scene)

    @property
    def is_wide(self) -> bool:
        return len(self.panels) > 1

    def size(self) -> tuple[float, float]:
        count, shape = len(self.panels), self.picture.proportion
        width = min(5.2, 12 / count, 5.2 * shape)
        return count * (width + 0.5) + 0.9, min(6.0, width / shape) + 1.6

    def draw(self, ax: Axes, title: str) -> list[Key]:
        scene, tables, keys = self.scene, len(self.layout.states), list[Key]()
        for part, panel in zip(divide(ax, 1, len(self.panels)), self.panels, strict=True):
            pen = AxesPen(part, panel.states.shape)
            written = self.picture.draw(pen, scene, panel)
            if not panel.of_policy:
                keys = [] if written or scene.numbers is None else [Key(part, scene.scale)]
            elif part is ax and not (written and self.picture.amounts is not None):
                self._add_legend(ax)
            kind = "policy" if panel.of_policy else scene.scale.name
            heading = ", ".join(filter(None, [kind * (len(self.panels) > tables), panel.name]))
            set_title(part, "\n".join(filter(None, [title * (part is ax), heading])))
            self._label(pen, with_rows=part is ax or tables == 1)
        return keys

    def _add_legend(self, ax: Axes) -> None:
        key, picture = self.picture.key(self.scene), self.picture
        noun = picture.action_name if picture.amounts is not None else ""
        swatches = [Patch(fc=css(colour), ec=css(style.FAINT), lw=0.5) for _, colour in key]
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4}
        tight: dict[str, Any] = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 1}
        names = [literal(name) for name, _ in key]
        widest = 9 * max(map(width_of, names), default=0) + 22
        columns = max(2, int(1.2 * room(ax)[0] / widest))
        sizes: dict[str, Any] = {"ncols": columns, "fontsize": 9, "title_fontsize": 9}
        ax.legend(swatches, names, title=literal(noun), frameon=False, **sizes, **below, **tight)

    def _label(self, pen: AxesPen, with_rows: bool) -> None:
        ax, layout = pen.ax, self.layout
        if not self.picture.has_square_cells:  # They would leave the layout unsure of the room for labels.
            ax.set_aspect("auto")
        # The layout may yet shrink the axes, so the labels get room to spare.
        across, up = (
            PIXELS_PER_POINT * points / cells for points, cells in zip(room(ax), pen.shape[::-1], strict=True)
        )
        columns, rows = self.picture.axis_labels(pen, 1.3 * LABEL_POINTS * PIXELS_PER_POINT, (across, up))
        ax.set_xticks(list(columns), list(map(literal, columns.values())))
        ax.set_yticks(list(rows), list(map(literal, rows.values())))
        ax.tick_params(labelsize=LABEL_POINTS, length=2)
        size = min(10, max(7, room(ax)[0] / (width_of(layout.column_name) or 1)))
        ax.set_xlabel(literal(layout.column_name), fontsize=size)
        ax.set_ylabel(literal(layout.row_name) * with_rows, fontsize=size)
