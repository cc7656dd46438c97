"""`solution.plot()`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine.options import check_one_of
from gym_dp.engine.solution import Solution
from gym_dp.model.coordinates import STEPS_LEFT, spaced
from gym_dp.model.layout import GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.view.pictures.cutting import along, scene_of
from gym_dp.view.pictures.kinds import picture_for
from gym_dp.view.pictures.pages import Cut
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import number
from gym_dp.view.pictures.table import TablePicture
from gym_dp.view.pictures.track import TrackPicture
from gym_dp.view.plots.history import scene_at, with_fixed_states
from gym_dp.view.plots.lines import add_fonts, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_solution(
    solution: Solution | Source,
    ax: Axes | None = None,
    *,
    show: Literal["both", "values", "policy", "q", "backups", "blank"] = "both",
    step: int | None = None,
    limits: tuple[float, float] | None = None,
    title: str | None = None,
    coordinates: bool = False,
    x: str | int | None = None,
    y: str | int | None = None,
    at: Mapping[Any, Any] | None = None,
) -> Axes:
    """Draw the values and the policy, or what `show` names, in the picture that fits the model.

    `show` is "both", "values", "policy", "q" for the Q-values, or "backups" for how often each state was
    backed up. "blank" draws the bare model, for a class to fill in, and also takes an environment or a model
    in place of `solution`. `title` replaces the usual one, and `coordinates` numbers the rows and columns of
    a grid.

    `x` and `y` choose two axes of the states, by name or position, for heat maps. `at` fixes others, as in
    `{"income": 2}`; a list of values gives a panel for each. Under a horizon, "steps left" is an axis too.
    Without `y`, a few rows along a long axis are drawn as curves, if the actions are amounts.

    `step` draws that entry of a recorded history instead. `limits` is (low, high), and fixes the ends of the
    scale, so that pictures can be compared. It draws on `ax`, or else on a new figure, and returns the axes.
    A picture of several panels divides their room, and they become the first.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> dp.solve(gym.make("Gambler-v0")).plot(show="policy").get_ylabel()
    'stake'
    """
    from gym_dp.view.plots.curves import CurvePlot, suits_curves
    from gym_dp.view.plots.kinds import plot_for, shown
    from gym_dp.view.plots.maps import add_coordinates
    from gym_dp.view.plots.paper import add_key, new_axes

    check_one_of("show", show, ("both", "values", "policy", "q", "backups", "blank"))
    if limits is not None and not (len(limits) == 2 and -float("inf") < limits[0] < limits[1] < float("inf")):
        raise ValueError(f"limits is {limits!r}, but must be (low, high), finite and in that order")
    if not isinstance(at, Mapping | None):
        raise TypeError(f'at is {at!r:.80}, but must be a dict from axes to values, such as {{"income": 2}}')
    cut = Cut(x, y, at)
    if show == "blank":
        bare = Scene(solution.mdp if isinstance(solution, Solution) else as_mdp(solution))
        scene, usual_title = along(bare, cut), ""
    elif isinstance(solution, Solution):
        scene = shown(_scene(solution, step, cut, show), show, limits)
        usual_title = _title(solution, step, cut)
    else:
        raise TypeError(f"{solution!r:.80} is not a Solution; dp.solve gives one")
    if coordinates and (scene.table or not isinstance(scene.mdp.layout, GridLayout)):
        raise ValueError("coordinates numbers the rows and columns of a grid, but this picture is no grid")
    if show == "q":
        _check_q_values(scene)
    as_curves = y is None and picture_for(scene.mdp, scene.table) is TablePicture and suits_curves(scene)
    plot = CurvePlot(scene) if as_curves else plot_for(scene.mdp, show, scene.table)(scene)
    title = usual_title if title is None else title
    if ax is None:
        ax = new_axes(plot.size())[0, 0]
        if plot.is_wide:
            ax.figure.suptitle(literal(title), fontsize=12)
            title = ""
    add_key(plot.draw(ax, title))
    if coordinates:
        add_coordinates(ax)
    return add_fonts(ax)


def _check_q_values(scene: Scene) -> None:
    if picture_for(scene.mdp, scene.table) in (TablePicture, TrackPicture):
        raise ValueError(
            'show="q" has no picture for this model; solution.q_values has the numbers, and '
            "solution.explain(state) shows those of one state"
        )
    if scene.objective and scene.pair_q_values is None and scene.known_q_values is None:
        raise ValueError(
            f'show="q" has no Q-values to draw here, in a run with {scene.objective}=; leave it out'
        )
    if scene.known_q_values is None and not isinstance(scene.mdp, MDP):
        raise ValueError('show="q" needs Q-values or a model, and this solution has only values')


def _scene(solution: Solution, step: int | None, cut: Cut, show: str) -> Scene:
    if step is None:
        return scene_of(solution, cut, spreads_time=show not in ("q", "backups"))
    history = with_fixed_states(solution)
    if step not in range(-len(history), len(history)):
        raise ValueError(f"step is {step!r}, but the history has steps 0 to {len(history) - 1}")
    return along(scene_at(solution, history[int(step)]), cut)


def _title(solution: Solution, step: int | None, cut: Cut) -> str:
    parts = [solution.method, f"γ = {solution.gamma:.15g}"]
    if solution.criterion == "average":
        parts[1] = f"{solution.value_name} {number(solution.start_value)}"
    if solution.temperature:
        parts.append(f"temperature {solution.temperature:g}, likeliest actions")
    parts += [f"{name} ≤ {limit:g}" for name, limit in (solution.limits or {}).items()]
    if step is not None:
        parts.append(f"step {solution.history[int(step)].index:,}")
    elif solution.horizon is not None:
        parts.append(f"horizon {solution.horizon:,}")
        for axis, value in (cut.at or {}).items():
            if spaced(str(axis)) == STEPS_LEFT and isinstance(value, int):
                parts.append(f"{value:,} left")
    elif not solution.converged and not solution.episodes:
        parts.append("not converged")
    elif 0 < solution.covered.sum() < len(solution.values):
        parts.append(f"proven on {solution.covered.sum():,} of {len(solution.values):,} states")
    return ", ".join(parts)
