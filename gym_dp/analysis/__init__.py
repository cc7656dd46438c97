"""What a policy comes to, what it loses, and how methods compare."""

from gym_dp.analysis.comparison.compare import compare
from gym_dp.analysis.outcomes import Outcomes, outcomes
from gym_dp.analysis.own.planner import as_planner as as_planner
from gym_dp.analysis.regret import regret

__all__ = ["Outcomes", "compare", "outcomes", "regret"]
