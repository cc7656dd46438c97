"""Value iteration (Sutton and Barto, section 4.4)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gym_dp.model.from_env import Source
from gym_dp.planning.bellman import largest_change, sweep
from gym_dp.planning.options import Options, check_one_of, with_options_help
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack


@with_options_help
def value_iteration(
    source: Source, *, method: Literal["in-place", "two-array"] = "in-place", **options: Unpack[Options]
) -> Solution:
    """Sweep V(s) ← maxₐ Σ p(s′, r | s, a) [r + γ V(s′)] over all states, until V is proven close to V*.

    In place, a backup sees the values that the same sweep has already changed. With two arrays it sees only
    the last sweep's.

    >>> import gymnasium as gym
    >>> value_iteration(gym.make("RecyclingRobot-v0"), method="two-array", max_sweeps=2).values.round(2)
    array([3.71, 1.9 ])
    """
    check_one_of("method", method, ("in-place", "two-array"))
    with Run(source, f"value iteration ({method})", options) as run:
        sweep_until_finished(run, in_place=method == "in-place")
        return run.solution()


def sweep_until_finished(run: Run, *, in_place: bool) -> None:
    problem, values = run.textbook_problem, run.values
    back_up = sweep if in_place else run.workers.sweep
    old = values if in_place else problem.zero_values()
    while run.unfinished():
        if not in_place:
            old[: problem.n_states] = values[: problem.n_states]
        change = 0.0
        for states in run.in_pieces(problem.states):
            changes = back_up(problem.rows, problem.gamma, states, old, values, run.choice)
            change = max(change, largest_change(changes))
        run.end_sweep(change)
