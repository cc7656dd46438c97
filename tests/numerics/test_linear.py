"""Each linear solver by itself, against LAPACK. Within a planner, another would step in for a broken one."""

import numpy as np
import pytest
from scipy import sparse

from gym_dp.numerics.elimination import eliminate
from gym_dp.numerics.krylov import Krylov


def leaky_chain(size, seed):
    """Four random moves a state, none to itself, and a way out of one state in ten."""
    random = np.random.default_rng(seed)
    rows = np.repeat(np.arange(size), 4)
    columns = (rows + random.choice([-9, -2, -1, 1, 3, 8], len(rows))) % size
    ending = np.where(np.arange(size) % 10 == 0, 0.05, 0.0)
    weights = (random.dirichlet(np.ones(4), size) * (1 - ending[:, None])).ravel()
    return sparse.csr_array((weights, (rows, columns)), (size, size)), ending


@pytest.mark.parametrize("compensation", [0.0, 0.8])
@pytest.mark.parametrize("seed", range(3))
def test_bicgstab_solves_for_a_single_goal(seed, compensation):
    moves, _ = leaky_chain(300, seed)
    b = np.eye(300)[17]
    solver = Krylov(moves.indptr.astype(np.uint32), moves.indices.astype(np.uint32), moves.data, compensation)
    solver.start(b)
    iterations, _ = solver.advance(1e-12, 200)
    assert iterations < 100
    assert solver.x == pytest.approx(np.linalg.solve(np.eye(300) - moves.toarray(), b), abs=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_elimination_solves_both_ways(seed):
    moves, ending = leaky_chain(150, seed)
    b, matrix = np.random.default_rng(seed).random(150), np.eye(150) - moves.toarray()
    elimination = eliminate(moves, ending, 0)
    assert elimination.relative_error < 1e-9
    assert elimination.solve(b) == pytest.approx(np.linalg.solve(matrix, b), rel=1e-10)
    assert elimination.solve(b, transposed=True) == pytest.approx(np.linalg.solve(matrix.T, b), rel=1e-10)
