"""Planning on an estimated model, as one method that can be set against a learner."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from gym_dp import learning, planning
from gym_dp.engine.solution import Solution


def estimate_model(
    env: gym.Env[Any, Any],
    *,
    steps: int | None = None,
    rounds: int | None = None,
    epsilon: float | None = None,
    gamma: float | None = None,
    max_steps: int | None = None,
    seed: int | None = None,
) -> Solution:
    """Estimate a model from experience, and solve it."""
    options = {"steps": steps, "rounds": rounds, "epsilon": epsilon, "gamma": gamma, "max_steps": max_steps}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    model = learning.estimate_model(env, seed=seed, progress=False, **given)
    return planning.solve(model, threads=1, progress=False)
