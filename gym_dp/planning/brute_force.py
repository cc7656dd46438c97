"""Trying every deterministic policy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine import Evaluation, Start, Steps, Task, drive
from gym_dp.engine.compact import Compactor, matrix_of
from gym_dp.engine.improvement import evaluate_choice
from gym_dp.engine.options import Options, with_options_help
from gym_dp.engine.solution import Solution
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.linear import dense

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOST_STATES = 2000
MOST_OPERATIONS = 1e12
CELLS_PER_BATCH = 1_000_000


def try_every_policy(task: Task) -> Steps:
    """Count through the policies, each a number with one digit per state, and evaluate them in batches."""
    problem, values, choice = task.problem, task.values, task.problem.first_choice()
    yield Start(values)
    rows = Compactor(problem, problem.states).rows()
    moves, counts = dense(matrix_of(rows)), np.diff(rows.first_pair).astype(np.int64)
    moves[:, -1] += 1 - problem.gamma  # Discounting is a way of ending too.
    place_value, total = np.cumprod(np.append(1, counts))[:-1], int(counts.prod())
    batch, best = max(1, CELLS_PER_BATCH // (1 + len(counts) ** 2)), -np.inf
    for first in range(0, total, batch):
        digits = np.arange(first, min(first + batch, total))[:, None] // place_value % counts
        worth = _total_values(moves, rows.reward, rows.first_pair[:-1] + digits)
        if worth.max() > best:  # An optimal policy is best in every state, and so in their sum.
            best = worth.max()
            choice[problem.states] = problem.rows.first_pair[problem.states] + digits[worth.argmax()]
            evaluate_choice(problem, choice, values, 0.0)
        found = choice if best > -np.inf else None
        yield Evaluation(values, found, sweeps=0, states=problem.states, times=len(digits))


@with_options_help
def brute_force(source: Source, *, max_policies: int = 1_000_000, **options: Unpack[Options]) -> Solution:
    """Evaluate every deterministic policy and keep the best. More than `max_policies` are refused.

    >>> import gymnasium as gym
    >>> brute_force(gym.make("DPGrid-v0"))
    Traceback (most recent call last):
    ValueError: this model has 268,435,456 deterministic policies, and max_policies is 1,000,000...
    """
    max_policies = checked_count("max_policies", max_policies)
    _refuse_if_too_large(as_mdp(source), max_policies)
    task = Task("brute force", source, options, unused=("theta", "max_sweeps", "initial_values"))
    return drive(task, task.criterion, try_every_policy(task))


def _total_values(moves: Floats, reward: Floats, policies: Integers) -> Floats:
    """The sum of the values of each policy; `-inf` for one that may never end."""
    chains = moves[policies]
    can_end = chains[..., -1] > 0
    while ((wider := can_end | ((chains[..., :-1] > 0) & can_end[:, None, :]).any(axis=2)) != can_end).any():
        can_end = wider
    matrices = np.eye(policies.shape[1]) - chains[..., :-1]
    sound = np.asarray(can_end.all(axis=1) & np.isfinite(reward[policies]).all(axis=1))
    sound[sound] = np.linalg.slogdet(matrices[sound]).sign != 0
    worth = np.full(len(policies), -np.inf)
    worth[sound] = np.linalg.solve(matrices[sound], reward[policies[sound]][..., None]).sum(axis=(1, 2))
    return worth


def _refuse_if_too_large(mdp: MDP, max_policies: int) -> None:
    counts = np.diff(mdp.rows.first_pair)[~mdp.terminal]
    digits = float(np.log10(counts).sum())
    total = int(counts.astype(object).prod()) if digits < 18 else None
    written = f"about 10^{digits:,.0f}" if total is None else f"{total:,}"
    if total is None or total > max_policies:
        reason = f"and max_policies is {max_policies:,}"
    elif len(counts) > MOST_STATES or total * len(counts) ** 3 > MOST_OPERATIONS:
        reason = f"each a linear system in {len(counts):,} states, which is too much"
    else:
        return
    raise ValueError(
        f"this model has {written} deterministic policies, {reason}. dp.solve gives the same answer"
    )
