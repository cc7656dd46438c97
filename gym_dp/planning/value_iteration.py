"""Value iteration (Sutton and Barto, section 4.4)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Backups, Options, Solution, Start, Steps, Sweep, Task, back_up, drive
from gym_dp.engine.options import check_one_of, with_options_help
from gym_dp.numerics.threads import ONE_THREAD
from gym_dp.planning.objectives import with_objectives

if TYPE_CHECKING:
    from typing_extensions import Unpack


def iterate_values(task: Task, in_place: bool) -> Steps:
    """The book's loop. The driver ends it, once Δ < θ or the error is proven to be within `tol`."""
    problem, values, policy = task.textbook_problem, task.values, task.problem.first_choice()
    workers = ONE_THREAD if in_place else task.workers
    yield Start(values)
    while True:
        old = values if in_place else problem.copy_of(values)
        delta = 0.0
        for states in task.batches(problem.states):
            # V(s) ← maxₐ Σ p(s′, r | s, a) [r + γ V(s′)]
            change = back_up(problem, states, old, values, policy, workers)
            delta = max(delta, change)
            yield Backups(values, change=change, states=states)
        yield Sweep(values, change=delta)


@with_objectives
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
    task = Task(f"value iteration ({method})", source, options)
    return drive(task, task.criterion, iterate_values(task, in_place=method == "in-place"))
