"""The forms in which other libraries hold matrices, each read as compressed rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.errors import ModelError
from gym_dp.model.outline import counted
from gym_dp.numerics.arrays import Floats, Indices, offsets

AXES = {"SAS": (0, 1, 2), "ASS": (1, 0, 2), "SSA": (0, 2, 1)}
"""For each layout, where an array has its state, its action and its next state."""


class Compressed(NamedTuple):
    first: Indices
    next_state: NDArray[Any]
    probability: Floats


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr")


def as_matrices(given: Any, name: str) -> Any:
    """A dense array of floats, a sparse matrix, or a list of sparse matrices."""
    if isinstance(given, np.ndarray) and given.dtype == object:
        given = given.tolist()
    if is_sparse(given):
        return given
    try:
        if isinstance(given, list | tuple) and any(map(is_sparse, given)):
            from scipy.sparse import csr_array

            return [csr_array(matrix) for matrix in given]
        return np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{name} is not a rectangular array of numbers: {error}") from None


def count_actions(T: Any, axes: str, n_states: int) -> int:
    if isinstance(T, list):
        return len(T)
    if is_sparse(T):
        return max(int(T.shape[0]) // max(n_states, 1), 1)
    return int(T.shape[AXES[axes][1]]) if T.ndim == 3 else 1


def by_state_and_action(given: Any, name: str, axes: str, n_states: int, n_actions: int) -> Any:
    """A dense (S, A, S) view, or a sparse matrix with the row `s*A + a`. A list goes by action."""

    def check_shape(name: str, shape: tuple[int, ...], *expected: int) -> None:
        if tuple(shape) != expected:
            sizes = f"{counted(n_states, 'state')} and {counted(n_actions, 'action')}"
            raise ModelError(f"{name} has shape {shape}, but for R's {sizes} it must be {expected}")

    if isinstance(given, list):
        from scipy.sparse import vstack

        for action, matrix in enumerate(given):
            check_shape(f"{name}[{action}]", matrix.shape, n_states, n_states)
        check_shape(name, (len(given), n_states, n_states), n_actions, n_states, n_states)
        given, axes = vstack(given), "ASS"
    if not is_sparse(given):
        check_shape(name, given.shape, *(n_actions if axis == "A" else n_states for axis in axes))
        return given.transpose(AXES[axes])
    if axes == "SSA":
        raise ModelError('axes="SSA" is for a dense T; a sparse one has a column for each next state')
    check_shape(name, given.shape, n_states * n_actions, n_states)
    if axes == "ASS":
        return given.tocsr()[np.arange(n_states * n_actions).reshape(n_actions, n_states).T.ravel()]
    return given.tocsr()


def compressed(T: Any) -> Compressed:
    """The rows of an array or a sparse matrix whose last axis is the next state."""
    if is_sparse(T):
        matrix = T.tocsr()
        return Compressed(matrix.indptr.astype(np.uint32), matrix.indices, matrix.data.astype(np.float64))
    possible = T != 0
    columns = np.empty(T.shape, np.min_scalar_type(T.shape[-1]))
    columns[...] = np.arange(T.shape[-1])
    return Compressed(
        offsets(np.add.reduce(possible, -1).ravel()), columns[possible].astype(np.uint32), T[possible]
    )


def entries(matrix: Any, row: NDArray[Any], next_state: NDArray[Any]) -> Floats:
    """The numbers at these places of what `by_state_and_action` gave."""
    if not len(row):
        return np.empty(0)
    rows = (row,) if matrix.ndim == 2 else np.divmod(row, matrix.shape[1])
    return np.asarray(matrix[(*rows, next_state)], np.float64).ravel()
