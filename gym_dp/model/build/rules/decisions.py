"""The first half of the rules: each legal pair's reward and afterstate."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gym_dp.model.build.rules.afterstates import Afterstates, Batch, batch_of
from gym_dp.model.build.rules.grid import Grid
from gym_dp.model.build.rules.job import PROBE, Column, Job, on_arrays, sample_of
from gym_dp.model.errors import ModelError
from gym_dp.numerics.arrays import Floats, Indices, Integers, offsets

PAIRS_PER_BLOCK = 60_000
MOST_PAIRS_TRIED = 20_000_000_000


class Decisions(NamedTuple):
    first_pair: Indices
    action: Indices
    reward: Floats
    row: Indices
    """The number of each pair's afterstate."""
    afterstates: Afterstates


class _Block(NamedTuple):
    counts: Integers
    action: Indices
    reward: Floats
    after: Batch


def decisions_of(
    states: Grid, actions: Grid, decide: Callable[[Any, Any], Any], illegal: float, job: Job
) -> Decisions:
    n_states, n_actions = states.names.count, actions.names.count
    if n_states * n_actions > MOST_PAIRS_TRIED:
        raise ModelError(
            f"{n_states:,} states with {n_actions:,} actions are more than the {MOST_PAIRS_TRIED:,} "
            "combinations that can be tried; use coarser axes"
        )
    block = min(max(1, PAIRS_PER_BLOCK // n_actions), n_states)
    every_action = np.tile(np.arange(n_actions, dtype=np.uint32), block)
    action_columns = actions.columns(every_action.astype(np.int64))

    def call(numbers: Integers) -> tuple[Any, Floats]:
        count = len(numbers) * n_actions
        state = states.packed(np.repeat(column, n_actions) for column in states.columns(numbers))
        action = actions.packed(column[:count].copy() for column in action_columns)
        with on_arrays("decide", f"states, as in state.{states.names.axes[0].name}, and actions"):
            answer = decide(state, action)
        return _checked(answer, count)

    def ask(numbers: Integers, _: int = 0) -> _Block:
        count, (after, reward) = len(numbers) * n_actions, call(numbers)
        legal = np.flatnonzero(reward != illegal)
        if not (finite := np.isfinite(paid := reward.take(legal))).all():
            state_at, action = divmod(int(legal[np.argmin(finite)]), n_actions)
            raise ModelError(
                f"the reward of state {states.names.show(numbers[state_at])}, "
                f"action {actions.names.show(action)} is {reward[state_at * n_actions + action]}, "
                f"but must be a number, or {illegal} if the action is illegal"
            )
        counts = np.diff(np.searchsorted(legal, np.arange(0, count + 1, n_actions)))
        return _Block(counts, every_action.take(legal), paid, batch_of(after, count, legal))

    if n_states * n_actions > job.limit:
        with np.errstate(all="ignore"):
            tried = sample_of(n_states, 20 * block)
            legal = sum(ask(part).counts.sum() for part in np.array_split(tried, -(-len(tried) // block)))
        job.check(legal / len(tried) * n_states, "legal pairs", estimated=True)
    counts, action, reward, row = Column(np.uint32), Column(np.uint32), Column(np.float64), Column(np.uint32)
    for column in action, reward, row:
        column.reserve(min(n_states * n_actions, job.limit // 4))
    afterstates = Afterstates()
    if n_states > block:
        job = job.safe_for(lambda: call(np.arange(min(PROBE, block))))
    for found in job.in_blocks(ask, 0, n_states, block, "states"):
        counts.extend(found.counts)
        action.extend(found.action)
        reward.extend(found.reward)
        row.extend(afterstates.number(found.after, len(found.action)))
        job.check(action.size, "legal pairs")
        job.check(afterstates.numbers_held / 2, "parts of afterstates")
    return Decisions(
        offsets(counts.finished()), action.finished(), reward.finished(), row.finished(), afterstates
    )


def _checked(answer: Any, count: int) -> tuple[Any, Floats]:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise ModelError(f"decide returned {answer!r:.80}, but must return (afterstate, reward)")
    after = answer[0]
    if isinstance(after, list) and not (len(after) == count and all(map(np.isscalar, after))):
        after = tuple(after)
    try:
        return after, np.broadcast_to(np.asarray(answer[1], np.float64), count)
    except (TypeError, ValueError):
        raise ModelError(
            f"decide must return (afterstate, reward), with a reward for each of the {count:,} pairs that it "
            f"was given, but the second is {answer[1]!r:.80}"
        ) from None
