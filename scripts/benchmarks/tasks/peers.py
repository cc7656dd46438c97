# mypy: disable-error-code="import-not-found"
"""The peers, each asked for values within `tolerance` of the truth in every state."""

from __future__ import annotations

import os
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from . import Work, load_model


def legal_pairs(model: Any) -> tuple[Any, Any, Any, Any]:
    """The states, actions, rewards and transition rows of the legal pairs."""
    states, actions = np.nonzero(np.isfinite(model.R))
    rows = model.T if len(states) == model.R.size else model.T[states * model.R.shape[1] + actions]
    return states, actions, model.R[states, actions], rows


def quantecon(model: str, tolerance: float, method: str, k: int = 20, dense: bool = False) -> Work:
    from quantecon.markov import DiscreteDP

    arrays = load_model(model)
    states, actions, rewards, rows = legal_pairs(arrays)
    return Work(
        lambda: DiscreteDP(rewards, rows.toarray() if dense else rows, arrays.gamma, states, actions),
        # Its values lie within half of epsilon.
        lambda problem: problem.solve(method, epsilon=2 * tolerance, max_iter=10**9, k=k),
        lambda result: {"values": result.v},
    )


def mdpsolver(model: str, tolerance: float, **options: Any) -> Work:
    import mdpsolver

    arrays = load_model(model)
    states, _, rewards, rows = legal_pairs(arrays)
    first_pair = np.searchsorted(states, np.arange(len(arrays.R) + 1))

    def split(items: list[Any], offsets: Any) -> list[Any]:
        return [items[begin:end] for begin, end in pairwise(offsets.tolist())]

    def build() -> Any:
        problem = mdpsolver.model()
        problem.mdp(
            discount=arrays.gamma,
            rewards=split(rewards.tolist(), first_pair),
            tranMatProbs=split(split(rows.data.tolist(), rows.indptr), first_pair),
            tranMatColumns=split(split(rows.indices.tolist(), rows.indptr), first_pair),
        )
        return problem

    def run(problem: Any) -> Any:
        problem.solve(tolerance=tolerance, **options)
        return problem

    return Work(build, run, lambda problem: {"values": np.array(problem.getValueVector())})


def storm(model: str, tolerance: float, **method: Any) -> Work:
    import stormpy

    arrays = load_model(model)
    states, _, rewards, rows = legal_pairs(arrays)
    # Storm expects no negative rewards: costs are minimised, and discounted rewards can be shifted.
    sign = -1 if rewards.max() <= 0 else 1
    shift = max(0, -(sign * rewards).min()) if arrays.gamma < 1 else 0
    total = f"Cdiscount={arrays.gamma}" if arrays.gamma < 1 else "C" if rewards.min() >= 0 else 'F "end"'
    query = stormpy.parse_properties(f"R{'max' if sign > 0 else 'min'}=? [{total}]")[0]
    environment = storm_environment(tolerance, **method)

    def read(result: Any) -> dict[str, Any]:
        values = np.array(result.get_value_vector(), dtype=float)
        return {"values": sign * (values - (shift and shift / (1 - arrays.gamma)))}

    return Work(
        lambda: storm_model(states, sign * rewards + shift, rows, arrays.terminal()),
        lambda mdp: stormpy.model_checking(mdp, query, environment=environment),
        read,
    )


def storm_environment(tolerance: float, sound: bool = True, method: str | None = None) -> Any:
    import stormpy

    environment = stormpy.environments.sound() if sound else stormpy.Environment()
    for solver in environment.solver().min_max(), environment.solver().native():
        solver.precision = stormpy.Rational(str(Fraction(tolerance)))
        solver.relative_termination_criterion = False
    if method:
        environment.solver().min_max().method = getattr(stormpy.environments.MinMaxMethod, method)
    return environment


def storm_model(states: Any, rewards: Any, rows: Any, terminal: Any) -> Any:
    from stormpy import datastructures, models

    n_pairs, n_states = rows.shape
    entries = rows.tocoo()
    matrix = datastructures.SparseMatrixBuilder[float](
        rows=n_pairs, columns=n_states, entries=rows.nnz, has_custom_row_grouping=True, row_groups=n_states
    )
    first_pair = np.searchsorted(states, np.arange(n_states))
    matrix.add_next_values(*(part.tolist() for part in (entries.row, entries.col, entries.data, first_pair)))
    labels = models.StateLabeling(n_states)
    for label, members in ("init", [0]), ("end", np.flatnonzero(terminal).tolist()):
        labels.add_label(label)
        labels.set_states(label, datastructures.BitVector(n_states, members))
    paid = models.SparseRewardModel[float](optional_state_action_reward_vector=rewards.tolist())
    return models.SparseMdp[float](models.SparseModelComponents[float](matrix.build(), labels, {"": paid}))


def solve_lake(size: int, gamma: float, tolerance: float) -> Work:
    from bettermdptools.algorithms.planner import Planner

    from .environments import frozen_lake

    theta = tolerance * (1 - gamma) / gamma
    return Work(
        lambda: frozen_lake(size),
        lambda env: Planner(env.P).value_iteration_vectorized(gamma, 5000, theta, np.float64),
        lambda result: {"values": result[0]},
    )


def q_learning(episodes: int) -> Work:
    import gymnasium as gym
    from bettermdptools.algorithms.rl import RL

    def learn(env: Any) -> None:
        np.random.seed(0)  # noqa: NPY002  It draws from the global generator.
        RL(env).q_learning(n_episodes=episodes, gamma=0.99, seed=0)

    def count_steps(_: None) -> dict[str, Any]:
        # The same run again, so that counting costs the timed one nothing.
        env: Any = gym.wrappers.RecordEpisodeStatistics(gym.make("FrozenLake8x8-v1"), episodes)
        learn(env)
        return {"steps": int(sum(env.length_queue))}

    return Work(lambda: gym.make("FrozenLake8x8-v1"), learn, count_steps)


def many_models(count: int, same_moves: bool = False) -> Work:
    from quantecon.markov import DiscreteDP

    from ..families import tiny_models

    T, R = tiny_models(count)
    return Work(
        lambda: None,
        lambda _: [DiscreteDP(R[at], T[0 if same_moves else at], 0.95).solve("pi") for at in range(count)],
    )


def many_rewards(count: int) -> Work:
    return many_models(count, same_moves=True)


def perishable(ages: int, tolerance: float) -> Work:
    """Its rule stops on the spread of the changes, so what they have in common is added afterwards."""
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax

    jax.config.update("jax_enable_x64", True)
    from mdpax.problems import DeMoorSingleProductPerishable
    from mdpax.solvers import ValueIteration

    def run(_: None) -> Any:
        problem = DeMoorSingleProductPerishable(max_useful_life=ages, issue_policy="fifo")
        solver = ValueIteration(problem, gamma=0.99, epsilon=tolerance, verbose=0)
        solver.solve()
        return solver

    def read(solver: Any) -> dict[str, Any]:
        before, after = np.array(solver.values), np.array(solver._iteration_step()[0])
        return {"values": before + (after - before) / (1 - 0.99)}

    return Work(lambda: None, run, read)


def savings(tolerance: float) -> Work:
    """What an economist would write: modified policy iteration on the whole table of utilities."""
    from ..rules import ASSETS, INCOMES, income_moves

    def run(_: None) -> Any:
        with np.errstate(divide="ignore"):
            utility = np.log(np.maximum(1.02 * ASSETS[:, None, None] + INCOMES[:, None] - ASSETS, 0))
        moves, values, income = (
            0.96 * income_moves(len(INCOMES)),
            np.zeros(utility.shape[:2]),
            np.arange(len(INCOMES)),
        )
        while True:
            saved = (utility + moves @ values.T).argmax(axis=2)
            earned = np.take_along_axis(utility, saved[:, :, None], 2)[:, :, 0]
            if np.abs(earned + (values @ moves.T)[saved, income] - values).max() < tolerance * (1 - 0.96):
                return values
            for _sweep in range(100):
                values = earned + (values @ moves.T)[saved, income]

    return Work(lambda: None, run, lambda values: {"values": values.ravel()})
