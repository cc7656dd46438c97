"""`solve`: the fastest way to a proven answer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Options, Solution
from gym_dp.engine.options import with_options_help
from gym_dp.planning.backward_induction import backward_induction
from gym_dp.planning.objectives import with_objectives
from gym_dp.planning.objectives.periods import is_by_period, plan_by_period
from gym_dp.planning.strategies.in_turn import solve_in_turn

if TYPE_CHECKING:
    from typing_extensions import Unpack


@with_objectives
@with_options_help
def solve(source: Source, *, horizon: int | None = None, **options: Unpack[Options]) -> Solution:
    """The optimal values and policy, by the fastest method that proves its answer.

    With `horizon`, the best over that many steps, by backward induction. `solution.method` says what ran.
    A sequence of models is a horizon with one model for each period.

    >>> import gymnasium as gym
    >>> round(solve(gym.make("FrozenLake-v1")).start_value, 5)
    0.82353
    >>> round(solve(gym.make("FrozenLake-v1"), horizon=100).start_value, 5)
    0.74419
    """
    if is_by_period(source):
        return plan_by_period(source, horizon, options)
    if horizon is not None:
        return backward_induction(source, horizon, options)
    return solve_in_turn(source, options)
