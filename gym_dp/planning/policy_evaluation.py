"""Policy evaluation (Sutton and Barto, section 4.1)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Backups, Candidate, Options, Solution, Start, Steps, Sweep, Task, drive
from gym_dp.engine.bellman import q_value
from gym_dp.engine.operators import evaluate
from gym_dp.engine.options import check_one_of, with_options_help
from gym_dp.model.agents import Agent
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.threads import ONE_THREAD
from gym_dp.planning.objectives import with_objectives
from gym_dp.planning.strategies import Strategy
from gym_dp.planning.strategies.in_turn import strategies_for_policy, try_unnamed

if TYPE_CHECKING:
    from typing_extensions import Unpack


@kernel
def back_up(rows: Rows, gamma: float, policy: Floats, old: Floats, values: Floats, states: Indices) -> float:
    """V(s) ← Σₐ π(a | s) Σ p(s′, r | s, a) [r + γ V(s′)] for each state. Returns the largest change."""
    delta = 0.0
    for state in states:
        value = 0.0
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):  # The state with each action.
            if policy[pair] > 0:
                value += policy[pair] * q_value(rows, gamma, pair, old)
        delta = max(delta, abs(value - old[state]))
        values[state] = value
    return delta


def evaluate_iteratively(task: Task, policy: Floats, in_place: bool) -> Steps:
    """The book's loop. The driver ends it, once Δ < θ or the error is proven to be within `tol`."""
    rows, values, workers = task.mdp.rows, task.values, ONE_THREAD if in_place else task.workers
    values[task.reduction.merged_states] = 0.0  # Sweeps would never correct a loop that pays nothing.
    yield Start(values)
    while True:
        old = values if in_place else task.problem.copy_of(values)
        delta = 0.0
        for states in task.batches(task.problem.states):
            sweep = partial(back_up, rows, task.mdp.gamma, policy, old, values)
            change = max(
                workers.in_pieces(
                    sweep,
                    states,
                    task.criterion.unreduced.n_transitions * len(states) // len(rows.first_pair),
                )
            )
            delta = max(delta, change)
            yield Backups(values, change=change, states=states)
        yield Sweep(values, change=delta)


def evaluate_exactly(task: Task, shortcuts: list[Strategy]) -> Steps:
    """Solve the same equations as a linear system, unless one of `solve`'s methods gets there first."""
    yield Start(task.values)
    yield from try_unnamed(task, shortcuts)
    change = evaluate(task, task.problem.first_choice(), task.values)
    yield Candidate(task.values, change=change, phase="evaluation")


@with_objectives
@with_options_help
def evaluate_policy(
    source: Source,
    policy: Agent,
    *,
    method: Literal["auto", "exact", "two-array", "in-place"] = "auto",
    **options: Unpack[Options],
) -> Solution:
    """The values of a policy: the solution of V(s) = Σₐ π(a | s) Σ p(s′, r | s, a) [r + γ V(s′)].

    `policy` is (S,) actions, (S, A) probabilities, a dict or Series by label, a `Solution`, or a function.
    `"exact"` solves the linear system, and the other two apply the equation as an update. `"auto"` solves
    the system in the quickest way, or is `"two-array"` if `theta` or `max_sweeps` asks for sweeps.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> env = gym.make("DPGrid-v0")
    >>> evaluate_policy(env, dp.uniform_policy(env)).values[:4].round(6).tolist()
    [0.0, -14.0, -20.0, -22.0]
    """
    check_one_of("method", method, ("auto", "exact", "two-array", "in-place"))
    if policy is None:
        raise TypeError("evaluate_policy needs a policy; dp.uniform_policy gives the random one")
    if is_auto := method == "auto":
        by_sweeps = options.get("theta") is not None or options.get("max_sweeps") is not None
        method = "two-array" if by_sweeps else "exact"
    task = Task(f"policy evaluation ({method})", source, options, policy=policy)
    assert task.criterion.evaluated is not None
    if method == "exact":
        shortcuts = strategies_for_policy(task) if is_auto else []
        return drive(task, task.criterion, evaluate_exactly(task, shortcuts))
    steps = evaluate_iteratively(task, task.criterion.evaluated.weights, in_place=method == "in-place")
    return drive(task, task.criterion, steps)
