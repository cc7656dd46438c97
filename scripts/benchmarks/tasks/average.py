# mypy: disable-error-code="import-not-found"
"""gym_dp and its peers, each asked for the best long-run average reward."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import Work, load_model, peers


def ours(model: str) -> Work:
    import gym_dp as dp

    from .ours import plan

    return plan(model)._replace(run=lambda mdp: dp.solve(mdp, criterion="average"))


def mdpsolver(model: str, tolerance: float, **options: Any) -> Work:
    T, R, _ = load_model(model)

    def read(problem: Any) -> dict[str, Any]:
        # It gives only relative values, from which one backup has the average.
        relative = np.array(problem.getValueVector())
        change = (R + (T @ relative).reshape(R.shape)).max(axis=1) - relative
        return {"values": np.full(len(R), (change.min() + change.max()) / 2)}

    return peers.mdpsolver(model, tolerance, criterion="average", **options)._replace(read=read)


def storm(model: str, tolerance: float) -> Work:
    import stormpy

    arrays = load_model(model)
    states, _, rewards, rows = peers.legal_pairs(arrays)
    # Storm expects no negative rewards. Its LRA has a relative precision of 1e-6 that stormpy cannot change.
    sign = -1 if rewards.max() <= 0 else 1
    shift = max(0.0, -(sign * rewards).min())
    query = stormpy.parse_properties(f"R{'max' if sign > 0 else 'min'}=? [LRA]")[0]
    environment = peers.storm_environment(tolerance, sound=False)
    return Work(
        lambda: peers.storm_model(states, sign * rewards + shift, rows, arrays.terminal()),
        lambda mdp: stormpy.model_checking(mdp, query, environment=environment),
        lambda result: {"values": sign * (np.array(result.get_value_vector(), dtype=float) - shift)},
    )
