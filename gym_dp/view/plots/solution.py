"""`solution.plot()`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gym_dp.engine.options import check_one_of
from gym_dp.engine.solution import Solution
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.plots.history import scene_at, with_fixed_states
from gym_dp.view.plots.lines import add_fonts, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_solution(
    solution: Solution,
    ax: Axes | None = None,
    *,
    show: Literal["both", "values", "policy", "backups"] = "both",
    step: int | None = None,
    limits: tuple[float, float] | None = None,
    title: str | None = None,
) -> Axes:
    """Draw the values and the policy, or what `show` names, in the picture that fits the model.

    `step` draws that entry of the history instead. `limits` fixes the ends of the scale, so that pictures
    can be compared. A picture of several panels divides the room of `ax`, which becomes the first.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> dp.solve(gym.make("Gambler-v0")).plot(show="policy").get_ylabel()
    'stake'
    """
    from gym_dp.view.plots.kinds import plot_for, shown
    from gym_dp.view.plots.paper import add_key, new_axes

    check_one_of("show", show, ("both", "values", "policy", "backups"))
    if limits is not None and not (len(limits) == 2 and -float("inf") < limits[0] < limits[1] < float("inf")):
        raise ValueError(f"limits is {limits!r}, but must be (low, high), finite and in that order")
    scene = shown(_scene(solution, step), show, limits)
    plot = plot_for(scene.mdp)(scene)
    title = _title(solution, step) if title is None else title
    if ax is None:
        ax = new_axes(plot.size())[0, 0]
        if plot.is_wide:
            ax.figure.suptitle(literal(title), fontsize=12)
            title = ""
    add_key(plot.draw(ax, title))
    return add_fonts(ax)


def _scene(solution: Solution, step: int | None) -> Scene:
    if not isinstance(solution, Solution):
        raise TypeError(f"{solution!r:.80} is not a Solution; dp.solve gives one")
    if step is None:
        return Scene.of(solution)
    history = with_fixed_states(solution)
    if step not in range(-len(history), len(history)):
        raise ValueError(f"step is {step!r}, but the history has steps 0 to {len(history) - 1}")
    return scene_at(solution, history[int(step)])


def _title(solution: Solution, step: int | None) -> str:
    parts = [solution.method, f"γ = {solution.gamma:.15g}"]
    if step is not None:
        parts.append(f"step {solution.history[int(step)].index:,}")
    elif solution.horizon is not None:
        parts.append(f"horizon {solution.horizon:,}")
    elif not solution.converged and not solution.episodes:
        parts.append("not converged")
    elif 0 < solution.covered.sum() < len(solution.values):
        parts.append(f"proven on {solution.covered.sum():,} of {len(solution.values):,} states")
    return ", ".join(parts)
