"""For x = b + M x where the unknowns form clusters that are only weakly joined.

Sweeps soon level the error within each cluster, but hardly move it between them. What is left is one number
for each cluster, and those solve a small system (Takahashi's aggregation).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gym_dp.numerics.arrays import Floats

WEAK = 0.02
"""An entry below this share of its row's largest does not join a cluster."""
MOST_CLUSTERS = 3000
MIXING_STEPS = 60


def correction_by_clusters(moves: Any) -> Callable[[Floats], Floats] | None:
    """From a residual, the error that is level in each cluster. None if `moves` has no such clusters."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import splu

    size, strong = moves.shape[0], moves.copy()
    largest = np.repeat(moves.max(axis=1).toarray().ravel(), np.diff(moves.indptr))
    strong.data[strong.data < WEAK * largest] = 0.0
    strong.eliminate_zeros()
    count, cluster = connected_components(strong, connection="weak")
    if not 2 <= count <= min(MOST_CLUSTERS, size // 4):
        return None
    # An unknown counts by its share of the time that the chain spends in its cluster.
    share = np.ones(size)
    for _ in range(MIXING_STEPS):
        share += 3 * (share @ strong)
        share /= np.bincount(cluster, share)[cluster]
    gather = csr_array((share, (cluster, np.arange(size))), (count, size))
    spread = csr_array((np.ones(size), (np.arange(size), cluster)), (size, count))
    try:
        factors = splu((gather @ (spread - moves @ spread)).tocsc())
    except RuntimeError:  # It is singular in float64.
        return None
    return lambda residual: np.asarray(factors.solve(gather @ residual)[cluster])
