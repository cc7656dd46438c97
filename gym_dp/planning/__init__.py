"""The planners, and the `Solution` that they return."""

from collections.abc import Callable

from gym_dp.planning.async_value_iteration import async_value_iteration
from gym_dp.planning.brute_force import brute_force
from gym_dp.planning.greedy import greedy_policy, q_values, uniform_policy
from gym_dp.planning.linear_program import linear_program
from gym_dp.planning.outcomes import Outcomes, outcomes
from gym_dp.planning.policy_evaluation import evaluate_policy
from gym_dp.planning.policy_iteration import policy_iteration
from gym_dp.planning.prioritized_sweeping import prioritized_sweeping
from gym_dp.planning.rtdp import rtdp
from gym_dp.planning.rtdp_agent import RTDPAgent
from gym_dp.planning.solution import Solution
from gym_dp.planning.solve import solve
from gym_dp.planning.steps import Step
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
    "Outcomes",
    "RTDPAgent",
    "Solution",
    "Step",
    "async_value_iteration",
    "brute_force",
    "evaluate_policy",
    "greedy_policy",
    "linear_program",
    "outcomes",
    "policy_iteration",
    "prioritized_sweeping",
    "q_values",
    "rtdp",
    "solve",
    "uniform_policy",
    "value_iteration",
]
