"""The planners, one file each. Each is a generator of steps, and the function that hands it to the driver."""

from collections.abc import Callable

from gym_dp.engine.solution import Solution
from gym_dp.planning.async_value_iteration import async_value_iteration
from gym_dp.planning.brute_force import brute_force
from gym_dp.planning.linear_program import linear_program
from gym_dp.planning.policy_evaluation import evaluate_policy
from gym_dp.planning.policy_iteration import policy_iteration
from gym_dp.planning.prioritized_sweeping import prioritized_sweeping
from gym_dp.planning.rtdp import rtdp
from gym_dp.planning.rtdp_agent import RTDPAgent
from gym_dp.planning.solve import solve
from gym_dp.planning.value_iteration import value_iteration

PLANNERS: dict[str, Callable[..., Solution]] = {
    "solve": solve,
    "policy_iteration": policy_iteration,
    "value_iteration": value_iteration,
    "async_value_iteration": async_value_iteration,
    "prioritized_sweeping": prioritized_sweeping,
    "rtdp": rtdp,
    "linear_program": linear_program,
    "brute_force": brute_force,
}
"""Every planner that finds an optimal policy. The command line and the shared tests go by this."""

__all__ = [
    "PLANNERS",
    "RTDPAgent",
    "async_value_iteration",
    "brute_force",
    "evaluate_policy",
    "linear_program",
    "policy_iteration",
    "prioritized_sweeping",
    "rtdp",
    "solve",
    "value_iteration",
]
