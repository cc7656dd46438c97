"""Trying every deterministic policy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Floats, Integers
from gym_dp.planning.compact import Compactor
from gym_dp.planning.improvement import evaluate
from gym_dp.planning.linear import dense_moves
from gym_dp.planning.options import Options, with_options_help
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOST_STATES = 2000
MOST_OPERATIONS = 1e12
CELLS_PER_BATCH = 1_000_000


@with_options_help
def brute_force(source: Source, *, max_policies: int = 1_000_000, **options: Unpack[Options]) -> Solution:
    """Evaluate every deterministic policy and keep the best. More than `max_policies` are refused.

    >>> import gymnasium as gym
    >>> brute_force(gym.make("DPGrid-v0"))
    Traceback (most recent call last):
    ValueError: this model has 268,435,456 deterministic policies, and max_policies is 1,000,000...
    """
    max_policies = checked_count("max_policies", max_policies)
    mdp = as_mdp(source)
    _refuse_if_too_large(mdp, max_policies)
    with Run(source, "brute force", options, unused=("theta", "max_sweeps", "initial_values")) as run:
        problem, choice = run.problem, run.problem.first_choice()
        rows = Compactor(problem, problem.states).rows()
        moves, counts = dense_moves(rows), np.diff(rows.first_pair).astype(np.int64)
        place_value, total = np.cumprod(np.append(1, counts))[:-1], int(counts.prod())
        batch, best = max(1, CELLS_PER_BATCH // (1 + len(counts) ** 2)), -np.inf
        for first in range(0, total, batch):
            if not run.unfinished():
                return run.solution()
            digits = np.arange(first, min(first + batch, total))[:, None] // place_value % counts
            worth = _total_values(moves, rows.reward, rows.first_pair[:-1] + digits, problem.gamma)
            run.count(times=len(digits))
            if worth.max() > best:  # An optimal policy is best in every state, and so in their sum.
                best = worth.max()
                choice[problem.states] = problem.rows.first_pair[problem.states] + digits[worth.argmax()]
                evaluate(problem, choice, run.values, 0.0)
                run.follow(choice)
            run.step("evaluation", 0.0)
        run.finish()
        return run.solution()


def _total_values(moves: Floats, reward: Floats, policies: Integers, gamma: float) -> Floats:
    """The sum of the values of each policy; `-inf` for one that may never end."""
    chains = moves[policies]
    can_end = np.full(policies.shape, True) if gamma < 1 else chains[..., -1] > 0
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
