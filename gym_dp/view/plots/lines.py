"""What plots of several named lines share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gym_dp.model.labels import printable
from gym_dp.view.fonts import drawable, fallbacks
from gym_dp.view.pictures.style import SERIES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LINES = 32
_DASHES = "-", "--", ":", "-."
_MARKERS = "osD^vP*X"


def literal(text: str) -> str:
    """Text that Matplotlib neither typesets as mathematics nor hides from the legend."""
    escaped = drawable(printable(text)).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def add_fonts(ax: Axes) -> Axes:
    """Let the figure's text fall back on the fonts that its labels turned out to need."""
    from matplotlib.text import Text

    for part in ax.figure.axes:
        part.get_xticklabels(), part.get_yticklabels()  # Ticks are named only when they are asked for.
    for text in ax.figure.findobj(Text) if fallbacks else ():
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fallbacks.values()])))
    return ax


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
