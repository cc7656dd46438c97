"""What plots of several named lines share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gym_dp.model.labels import printable
from gym_dp.view.pictures.style import SERIES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LINES = 32
_DASHES = "-", "--", ":", "-."
_MARKERS = "osD^vP*X"


def literal(text: str) -> str:
    """Text that Matplotlib neither typesets as mathematics nor hides from the legend."""
    escaped = printable(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def line_style(number: int) -> dict[str, Any]:
    dash, colour = divmod(number, len(SERIES))
    return {"color": tuple(part / 255 for part in SERIES[colour]), "linestyle": _DASHES[dash]}


def axes_for(ax: Axes | None, lines: int) -> Axes:
    if lines > MOST_LINES:
        raise ValueError(f"{lines} settings are too many for one plot; select rows for at most {MOST_LINES}")
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def marker_of(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]
