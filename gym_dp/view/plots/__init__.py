"""Matplotlib plots that take and return axes. Matplotlib is imported only once something is drawn."""

from gym_dp.view.plots.comparison import plot_comparison, plot_learning
from gym_dp.view.plots.convergence import plot_convergence
from gym_dp.view.plots.gpi import plot_gpi
from gym_dp.view.plots.sensitivity import plot_sensitivity
from gym_dp.view.plots.solution import plot_solution
from gym_dp.view.plots.sweeps import plot_sweeps

__all__ = [
    "plot_comparison",
    "plot_convergence",
    "plot_gpi",
    "plot_learning",
    "plot_sensitivity",
    "plot_solution",
    "plot_sweeps",
]
