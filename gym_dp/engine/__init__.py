"""What all planners are made of: the Bellman operators, the criteria, the proofs and the driver."""

from gym_dp.engine.building_blocks import greedy_policy, q_values, uniform_policy
from gym_dp.engine.driver.driver import drive as drive
from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.driver.settings import Task as Task
from gym_dp.engine.options import Options as Options
from gym_dp.engine.solution import Solution
from gym_dp.engine.steps import Backups as Backups
from gym_dp.engine.steps import Candidate as Candidate
from gym_dp.engine.steps import Evaluation as Evaluation
from gym_dp.engine.steps import Improvement as Improvement
from gym_dp.engine.steps import Start as Start
from gym_dp.engine.steps import Steps as Steps
from gym_dp.engine.steps import Sweep as Sweep
from gym_dp.engine.sweeps import back_up as back_up

__all__ = ["Solution", "Step", "greedy_policy", "q_values", "uniform_policy"]
