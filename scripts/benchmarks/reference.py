"""The true values of a model, found without gym_dp.

An answer serves only as the first guess, and is then improved to far below the tolerance.
"""

from __future__ import annotations

from typing import NamedTuple

import numba
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from .families import Array, Model, neighbours

PRECISION = 1e-10
HIGHEST_GAMMA_FOR_SWEEPS = 0.99995


class Truth(NamedTuple):
    values: Array
    radius: float
    """How far these values may themselves be off."""


def true_values(model: Model, values: Array, policy: Array | None) -> Truth:
    """At γ = 1 `policy` must end, or else stay where nothing is paid."""
    guess = np.where(np.isfinite(values), values, 0.0)
    if model.gamma < HIGHEST_GAMMA_FOR_SWEEPS:
        return by_sweeps(model, guess)
    assert policy is not None
    return by_policy_iteration(model, policy)


def advantages(model: Model, values: Array) -> tuple[Array, Array]:
    """Q - V, and each state's rounding error, which differences keep small where values are large."""
    T, R, gamma = model
    own = np.repeat(np.repeat(values, R.shape[1]), np.diff(T.indptr))
    changes = sparse.csr_array((T.data * (values[T.indices] - own), T.indices, T.indptr), T.shape)
    gains = R + gamma * changes.sum(axis=1).reshape(R.shape) - (1 - gamma) * values[:, None]
    magnitude = abs(changes).sum(axis=1).reshape(R.shape) + np.abs(np.where(np.isfinite(R), R, 0))
    return gains, 4 * np.finfo(float).eps * (magnitude.max(axis=1) + (1 - gamma) * np.abs(values))


@numba.njit  # type: ignore[untyped-decorator]
def sweep(
    rows: tuple[Array, Array, Array, Array], reward: Array, gamma: float, old: Array, new: Array
) -> None:
    first_pair, first_entry, successor, chance = rows
    for state in range(len(old)):
        best = -np.inf
        for pair in range(first_pair[state], first_pair[state + 1]):
            future = 0.0
            for entry in range(first_entry[pair], first_entry[pair + 1]):
                future += chance[entry] * old[successor[entry]]
            best = max(best, reward[pair] + gamma * future)
        new[state] = best


def by_sweeps(model: Model, guess: Array) -> Truth:
    """The guess's error solves the same MDP with the advantages as rewards. Span bounds bracket it."""
    T, R, gamma = model
    terminal = model.terminal()
    guess = np.where(terminal, 0.0, guess)
    gains, rounding = advantages(model, guess)
    horizon = 1 / (1 - gamma)
    largest_error = (np.abs(gains.max(axis=1)) + rounding).max() * horizon
    # The best states come first, and actions that cannot be optimal are left out.
    order = np.argsort(-guess, kind="stable")
    states, actions = np.nonzero(gains[order] >= -2 * largest_error)
    pairs = order[states] * R.shape[1] + actions
    kept = T[pairs][:, order]
    rows = np.searchsorted(states, np.arange(len(R) + 1)), kept.indptr, kept.indices, kept.data
    problem = rows, gains.ravel()[pairs], gamma
    old, new = np.zeros((2, len(R)))
    while True:
        # Sweeps in place speed up the way to a goal, but spoil the span where there is none.
        for _ in range(10 * terminal.any()):
            sweep(*problem, old, old)
        sweep(*problem, old, new)
        ahead = gamma * horizon * (new - old)
        low, high = ahead.min(), ahead.max()
        if high - low < PRECISION + 1e-14 * horizon * np.abs(new).max():
            guess[order] += new + (low + high) / 2
            return Truth(guess, high - low + rounding.max() * horizon + np.spacing(np.abs(guess).max()))
        old, new = new, old


def by_policy_iteration(model: Model, policy: Array) -> Truth:
    """Refined LU solves, until no action gains more than rounding can explain."""
    T, R, gamma = model
    states = np.arange(len(R))
    while True:
        chain = T[states * R.shape[1] + policy]
        paying = np.flatnonzero(R[states, policy])
        live = np.isfinite(csgraph.dijkstra(chain.T, indices=paying, unweighted=True, min_only=True))
        solve = linalg.splu((sparse.eye_array(live.sum()) - gamma * chain[live][:, live]).tocsc()).solve
        values = np.zeros(len(R))
        for _ in range(3):
            values[live] += solve(advantages(model, values)[0][states, policy][live])
        gains, rounding = advantages(model, values)
        spacing = 2 * np.spacing(np.abs(values).max())
        noise = rounding + spacing * (np.isfinite(R).sum(axis=1) > 1)
        better = gains.max(axis=1) > gains[states, policy] + noise
        if not better.any():
            left = np.abs(solve(gains[states, policy][live])) + np.abs(solve(noise[live]))
            return Truth(values, left.max(initial=0) + spacing)
        policy = np.where(better, gains.argmax(axis=1), policy)


def under_uniform_policy(model: Model) -> Model:
    """The model with one action, which picks among the original ones at random."""
    T, R, gamma = model
    average = sparse.kron(sparse.eye_array(len(R)), np.full((1, R.shape[1]), 1 / R.shape[1]), format="csr")
    return Model(sparse.csr_array(average @ T), R.mean(axis=1, keepdims=True), gamma)


def maze_residual(free: Array, values: Array, slip: float) -> float:
    """The largest Bellman error at γ = 1, for mazes whose arrays would take too much memory.

    Values within e of the truth have a residual of at most 2e. The converse does not hold.
    """
    values = values[free.ravel()]
    after = values[neighbours(free)]
    sideways = np.roll(after, 1, axis=1) + np.roll(after, -1, axis=1)
    backed_up = ((1 - slip) * after + slip / 2 * sideways).max(axis=1) - 1
    backed_up[-1] = 0
    return float(np.abs(backed_up - values).max())
