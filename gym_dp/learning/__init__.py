"""Learning from experience: a file for each learner, and in loop/ what they share."""

from collections.abc import Callable

from gym_dp.engine.solution import Solution
from gym_dp.learning.differential_sarsa import differential_sarsa
from gym_dp.learning.double_q_learning import double_q_learning
from gym_dp.learning.dyna_q import dyna_q
from gym_dp.learning.estimate_model import estimate_model
from gym_dp.learning.expected_sarsa import expected_sarsa
from gym_dp.learning.loop.rms_error import RMSError
from gym_dp.learning.loop.schedules import Decay
from gym_dp.learning.mc_control import mc_control
from gym_dp.learning.mc_prediction import mc_prediction
from gym_dp.learning.q_learning import q_learning
from gym_dp.learning.sarsa import sarsa
from gym_dp.learning.td_prediction import td_prediction
from gym_dp.model.estimated import EstimatedMDP

__all__ = [
    "LEARNERS",
    "Decay",
    "EstimatedMDP",
    "RMSError",
    "differential_sarsa",
    "double_q_learning",
    "dyna_q",
    "estimate_model",
    "expected_sarsa",
    "mc_control",
    "mc_prediction",
    "q_learning",
    "sarsa",
    "td_prediction",
]

LEARNERS: dict[str, Callable[..., Solution]] = {
    "mc_prediction": mc_prediction,
    "td_prediction": td_prediction,
    "mc_control": mc_control,
    "sarsa": sarsa,
    "expected_sarsa": expected_sarsa,
    "q_learning": q_learning,
    "double_q_learning": double_q_learning,
    "dyna_q": dyna_q,
    "differential_sarsa": differential_sarsa,
}
"""Every learner by name. Those that end in "_prediction" evaluate a policy; the others look for the best."""
