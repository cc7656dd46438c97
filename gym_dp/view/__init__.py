"""Pictures of models, plans and episodes. Nothing here imports pygame until something is drawn."""

from gym_dp.view.export.notebook import to_html
from gym_dp.view.plots import (
    plot_comparison,
    plot_convergence,
    plot_gpi,
    plot_learning,
    plot_sensitivity,
    plot_solution,
    plot_sweeps,
)
from gym_dp.view.renderer import Renderer
from gym_dp.view.watching import watch

__all__ = [
    "Renderer",
    "plot_comparison",
    "plot_convergence",
    "plot_gpi",
    "plot_learning",
    "plot_sensitivity",
    "plot_solution",
    "plot_sweeps",
    "to_html",
    "watch",
]
