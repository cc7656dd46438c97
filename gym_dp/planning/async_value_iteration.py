"""Asynchronous value iteration (Sutton and Barto, section 4.5)."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Backups, Start, Steps, Sweep, Task, back_up, drive
from gym_dp.engine.options import Options, with_options_help
from gym_dp.engine.solution import Solution
from gym_dp.model.rows import Rows
from gym_dp.model.sampling import sample_outcome
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.threads import ONE_THREAD, Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack


def iterate_asynchronously(task: Task, next_states: Callable[[], Indices], workers: Workers) -> Steps:
    """Value iteration in place, where a "sweep" is whichever states come next."""
    problem, values, policy = task.textbook_problem, task.values, task.problem.first_choice()
    yield Start(values)
    while True:
        delta = 0.0
        for states in task.batches(next_states()):
            change = back_up(problem, states, values, values, policy, workers)
            delta = max(delta, change)
            yield Backups(values, change=change, states=states)
        yield Sweep(values, change=delta, is_complete=False)


@with_options_help
def async_value_iteration(
    source: Source,
    *,
    order: Any = "random",
    guide: Any = None,
    policy: Any = None,
    **options: Unpack[Options],
) -> Solution:
    """Back up states one at a time, in place and in any order, with whatever values there are.

    `order` is `"random"`, or a list of states that is gone through again and again. `guide` is a prior
    policy: half of the backups then run backwards along its episodes. A `Solution` or an (S, A) policy
    given as `order` is such a guide. With `policy`, the backups evaluate that policy.

    On a large model, threads share the backups without waiting for each other's values, so such runs agree
    only within their bound. A given order runs on one thread unless `threads` says otherwise.

    >>> import gymnasium as gym
    >>> async_value_iteration(gym.make("DPGrid-v0"), order=range(15, -1, -1)).values[:4].tolist()
    [0.0, -1.0, -2.0, -3.0]
    """
    if hasattr(order, "policy") or (isinstance(order, np.ndarray) and order.ndim == 2):
        order, guide = "random", order
    at_random = isinstance(order, str) and order == "random"
    if not at_random and (isinstance(order, str) or guide is not None):
        raise ValueError('give order="random", or a list of states as order, or a policy as guide')
    kind = "given order" if not at_random else "random" if guide is None else "guided"
    goal = "value iteration" if policy is None else "policy evaluation"
    task = Task(f"asynchronous {goal} ({kind})", source, options, policy=policy)
    next_states = _at_random(task, guide) if at_random else _as_given(task, order)
    workers = task.workers if at_random or options.get("threads") else ONE_THREAD
    return drive(task, task.criterion, iterate_asynchronously(task, next_states, workers))


def _as_given(task: Task, order: Any) -> Callable[[], Indices]:
    names, live = task.mdp.state_names, task.problem.is_live
    if isinstance(order, np.ndarray) and names.labels is None and order.dtype.kind in "iu" and order.size:
        states = order.astype(np.uint32)
        for extreme in order.min(), order.max():
            names.number(extreme)
    else:
        states = np.array([names.number(state) for state in order], np.uint32)
    missed = live.copy()
    missed[states] = False
    if missed.any() and task.max_sweeps is None:
        raise ValueError(
            f"order leaves out state {names.show(int(missed.argmax()))}, so the values could never converge. "
            "List every state or give max_sweeps; a prior policy goes in guide="
        )
    states = states[live[states]]
    return lambda: states


def _at_random(task: Task, guide: Any) -> Callable[[], Indices]:
    generator, problem = np.random.default_rng(task.seed), task.problem
    count = len(problem.states)

    def uniform(size: int) -> Indices:
        return problem.states[(generator.random(size) * count).astype(np.intp)]

    if guide is None:
        return lambda: uniform(count)
    chain = task.criterion.unreduced.following(task.read_policy(guide).weights)
    start, length = np.cumsum(task.mdp.start), (count + 1) // 2

    def guided() -> Indices:
        starts = np.searchsorted(start, generator.random(length) * start[-1], side="right").astype(np.uint32)
        path = np.empty(length, np.uint32)
        _walk(chain.rows, starts, generator.random(length), path)
        # The guide may never go where the best policy does, so the other half stays uniform.
        return np.concatenate([path[problem.is_live[path]][::-1], uniform(length)])

    return guided


@kernel
def _walk(chain: Rows, starts: Indices, draws: Floats, path: Indices) -> None:
    n_states = np.uint32(len(chain.first_pair) - 1)
    state = n_states
    for step in range(len(path)):
        state = starts[step] if state >= n_states else state
        path[step] = state
        pair = chain.first_pair[state]
        acts = pair < chain.first_pair[state + 1]
        state = chain.successor[sample_outcome(chain, pair, draws[step])] if acts else n_states
