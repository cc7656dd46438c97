"""The contests on the long-run average reward, in models that have the same average from every state."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from . import families
from .contests import Bench, Result, judge
from .families import Array, Model
from .planning import Case, load
from .processes import PEERS_PYTHON, Job, Timing
from .reference import Truth
from .tasks import TOLERANCE

IGNORED_GAMMA = 0.5
"""mdpsolver wants a discount below 1, even for the average."""
CASES = {
    "average-queues": Case(families.queues, 10_000, 1.0),
    "average-garnet": Case(families.garnet, 50_000, 1.0),
    "average-inventory": Case(families.inventory, 1_000, 1.0),
}
PEERS: dict[str, tuple[str, dict[str, Any]]] = {
    "mdpsolver, modified PI": ("mdpsolver", {}),
    "Storm, LRA": ("storm", {}),
    "mdpsolver, modified PI, k = 10": ("mdpsolver", {"parIterLim": 10}),
    "mdpsolver, VI": ("mdpsolver", {"algorithm": "vi"}),
}


class PeerJob(Job):
    @property
    def python(self) -> str:
        return str(PEERS_PYTHON)


class AverageBench(Bench):
    def check_ours(self, ours: Timing, model: Model) -> Truth | None:
        if ours.values is None or ours.policy is None:
            return None
        truth, earned = true_average(model, ours.policy)
        judge(ours, truth)
        if not ours.failure and max(ours.error_bound, truth.values[0] - earned) > TOLERANCE:
            ours.failure = f"not proven, or not earned: bound {ours.error_bound:.0e}, earned {earned}"
        return truth


def true_average(model: Model, policy: Array) -> tuple[Truth, float]:
    """The best average and the policy's own, without gym_dp. Each lies within the span of Th - h."""
    T, R, _ = model
    states, relative, earned = np.arange(len(R)), np.zeros(len(R)), None
    while True:
        chain, paid = T[states * R.shape[1] + policy], R[states, policy]
        while np.ptp(change := paid + chain @ relative - relative) > TOLERANCE / 1000:
            relative += 0.9 * (change - change[0])
        earned = float(change.min()) if earned is None else earned
        gaps = R + (T @ relative).reshape(R.shape) - relative[:, None]
        if (span := np.ptp(best := gaps.max(axis=1))) <= TOLERANCE / 100:
            return Truth(np.full(len(R), best.min() + span / 2), span / 2 + 1e-11), earned
        policy = gaps.argmax(axis=1)


def solve(bench: Bench, case: Case) -> Result:
    work, model, options = load(bench, replace(case, gamma=IGNORED_GAMMA))
    peers: list[Job] = [
        PeerJob(label, f"average:{task}", options | own, None) for label, (task, own) in PEERS.items()
    ]
    ours = Job("gym_dp", "average:ours", options)
    result = AverageBench(**vars(bench)).race(work, model, ours, peers.copy)
    return replace(result, work=f"{work.rpartition(', ')[0]}, average")
