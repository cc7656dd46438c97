"""gym_dp's planners, builders and learner."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

import gym_dp as dp
from gym_dp.model.mdp import MDP
from gym_dp.numerics import jit

from .. import rules
from ..families import tiny_models
from . import Work, load_model
from .environments import frozen_lake, maze_rows

# Small jobs are compiled only after many runs. Without this, that could happen during a timed one.
jit.LARGEST_UNCOMPILED_ARRAY = -1


def answer(solution: dp.Solution) -> dict[str, Any]:
    return {
        "values": np.where(solution.covered, solution.values, np.nan),
        "policy": solution.policy,
        "error_bound": solution.error_bound,
        "method": solution.method,
    }


def plan(model: str, planner: str = "solve") -> Work:
    T, R, gamma = load_model(model)
    return Work(lambda: MDP.from_arrays(T, R, gamma=gamma, start=0), getattr(dp, planner), answer)


def evaluate_uniform_policy(model: str) -> Work:
    return plan(model)._replace(run=lambda mdp: dp.evaluate_policy(mdp, dp.uniform_policy(mdp)))


def from_arrays(model: str) -> Work:
    build = plan(model).build
    return Work(lambda: None, lambda _: build(), lambda mdp: answer(dp.solve(mdp)))


def from_P(size: int, gamma: float) -> Work:
    table = frozen_lake(size).P
    return Work(lambda: table, MDP.from_P, lambda mdp: answer(dp.solve(mdp, gamma=gamma)))


def solve_lake(size: int, gamma: float) -> Work:
    return Work(lambda: frozen_lake(size), lambda env: dp.solve(env, gamma=gamma), answer)


def build_and_solve_grid(size: int) -> Work:
    rows = maze_rows(size)
    return Work(lambda: None, lambda _: dp.solve(gym.make("DPGrid-v0", map=rows, slip=0.2)), answer)


def q_learning(episodes: int) -> Work:
    return Work(
        lambda: gym.make("FrozenLake8x8-v1"),
        lambda env: dp.q_learning(env, episodes=episodes, gamma=0.99, seed=0),
        lambda solution: {"steps": solution.backups},
    )


def perishable(ages: int) -> Work:
    return Work(lambda: None, lambda _: dp.solve(rules.perishable(ages)), answer)


def savings() -> Work:
    return Work(lambda: None, lambda _: dp.solve(rules.savings()), answer)


def many_models(count: int) -> Work:
    return Work(
        lambda: tiny_models(count),
        lambda models: [dp.solve(MDP.from_arrays(T, R, gamma=0.95)) for T, R in zip(*models, strict=True)],
    )


def many_rewards(count: int) -> Work:
    T, R = tiny_models(count)
    return Work(
        lambda: MDP.from_arrays(T[0], R[0], gamma=0.95),
        lambda mdp: [dp.solve(mdp.replace(rewards=rewards)) for rewards in R],
    )
