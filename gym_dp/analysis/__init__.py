"""What a policy comes to, what it loses, how methods compare, and whether a user's own is right."""

from gym_dp.analysis.checking.check_planner import check_planner
from gym_dp.analysis.checking.check_solution import check_solution
from gym_dp.analysis.comparison.compare import compare
from gym_dp.analysis.outcomes import Outcomes, outcomes
from gym_dp.analysis.own.planner import as_planner as as_planner
from gym_dp.analysis.own.results import as_solution
from gym_dp.analysis.regret import regret
from gym_dp.analysis.sensitivity import sensitivity

__all__ = [
    "Outcomes",
    "as_solution",
    "check_planner",
    "check_solution",
    "compare",
    "outcomes",
    "regret",
    "sensitivity",
]
