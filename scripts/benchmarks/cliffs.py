"""Families on which some methods take time that grows with the square of the size, or worse."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from .families import Array, Model, from_successors


def along_a_line(size: int, chances: Array, rewards: Array, gamma: float) -> Model:
    """Each action has its chances of going down by one, staying, and going up by one."""
    successors = np.clip(np.arange(size)[:, None, None] + np.arange(-1, 2), 0, size - 1)
    return from_successors(
        np.broadcast_to(successors, (size, rewards.shape[1], 3)).copy(), chances, rewards, gamma
    )


def river(size: int, gamma: float, seed: int) -> Model:
    """Drifting down is sure and pays a little at the end. Swimming up is slow, and pays well."""
    rewards = np.zeros((size, 2))
    rewards[0, 0], rewards[-1, 1] = 0.005, 1.0
    return along_a_line(size, np.array([[1, 0, 0], [0.05, 0.6, 0.35]]), rewards, gamma)


def long_queue(size: int, gamma: float, seed: int) -> Model:
    service = np.array([0.3, 0.41, 0.5])
    chances = np.stack([service, 0.6 - service, np.full(3, 0.4)], axis=1)
    return along_a_line(size, chances, -np.arange(size)[:, None] / size - [0.0, 0.01, 0.03], gamma)


def stopping_walk(size: int, gamma: float, seed: int) -> Model:
    """A fair walk that costs almost nothing, and may stop for a payment that varies along the way."""
    states, place = np.arange(size + 1), np.linspace(0, 1, size + 1)
    successors = np.full((size + 1, 2, 2), size)
    successors[:-1, 0] = np.clip(states[:-1, None] + [-1, 1], 0, size - 1)
    rewards = np.stack([np.full(size + 1, -1e-9), 1 + place * np.sin(20 * place)], axis=1)
    rewards[-1] = 0
    return from_successors(successors, np.array(0.5), rewards, gamma)


def corridor(size: int, gamma: float, seed: int) -> Model:
    """Steps cost 1 until the far end. One action of one state jumps to any state at all."""
    successors = np.clip(np.arange(size)[:, None] + [-1, 1], 0, size - 1)
    successors[-1] = size - 1
    rewards = np.where(np.arange(size)[:, None] < size - 1, [-1.0, -1.0], 0.0)
    T, R, _ = from_successors(successors[:, :, None], np.array(1.0), rewards, gamma)
    jump = sparse.csr_array(np.full((1, size), 1 / size))
    return Model(
        sparse.csr_array(sparse.vstack([T[: size // 2 * 2], jump, T[size // 2 * 2 + 1 :]])), R, gamma
    )


def ring(size: int, gamma: float, seed: int) -> Model:
    """One long cycle, with steps of one or two whose rewards are all but tied."""
    successors = (np.arange(size)[:, None, None] + [[1, 1], [1, 2]]) % size
    rewards = 1 + 1e-5 * np.random.default_rng(seed).random((size, 2))
    return from_successors(successors, np.array(0.5), rewards, gamma)


def ladder(size: int, gamma: float, seed: int) -> Model:
    """Each rung is a small, slow cycle that now and then leads on to the next."""
    states = np.arange(size // 2 * 2 + 1)
    partner, onward = np.minimum(states ^ 1, states[-1]), np.minimum(states + 2, states[-1])
    successors = np.broadcast_to(np.stack([partner, onward], axis=1)[:, None], (len(states), 2, 2)).copy()
    rewards = -1e-6 * np.random.default_rng(seed).random((len(states), 2)) * (states < states[-1])[:, None]
    return from_successors(successors, np.array([[0.999, 0.001], [0.9995, 0.0005]]), rewards, gamma)


def clusters(size: int, gamma: float, seed: int, width: int = 500) -> Model:
    """A ring of random clusters. A step leaves its cluster with a chance of one in 10,000."""
    random, size = np.random.default_rng(seed), max(size // width, 2) * width
    successors = (np.arange(size) // width * width)[:, None, None] + random.integers(0, width, (size, 2, 4))
    successors[:, :, 3] = (successors[:, :, 3] + [-width, width]) % size
    rewards = random.random((size, 2)) + random.random(size // width).repeat(width)[:, None]
    return from_successors(successors, np.array([0.3333] * 3 + [0.0001]), rewards, gamma)
