"""Timing gym_dp and then its peers on one piece of work, and checking every answer."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from .families import Model
from .processes import Job, Runner, Timing
from .reference import Truth, true_values
from .tasks import TOLERANCE


@dataclass
class Result:
    work: str
    ours: Timing
    peers: list[Timing] = field(default_factory=list)

    @property
    def best_peer(self) -> Timing | None:
        """The fastest correct peer; failing that, the one that was stopped soonest."""
        correct = [peer for peer in self.peers if not peer.failure]
        stopped = [peer for peer in self.peers if peer.cut_off]
        if correct:
            return min(correct, key=lambda peer: peer.cost)
        return min(stopped, key=lambda peer: peer.cut_off, default=None)

    @property
    def ratio(self) -> float | None:
        """How many times faster gym_dp is; at least this, if the best peer was stopped."""
        peer = self.best_peer
        return None if peer is None or self.ours.failure else (peer.cut_off or peer.cost) / self.ours.cost


def judge(timing: Timing, truth: Truth) -> float:
    """Fail an answer that is too far from the truth or from its own bound, and return its error."""
    assert timing.values is not None
    # rtdp answers for some states only, but always for the start.
    covered = ~np.isnan(timing.values) if "rtdp" in timing.job.label else np.ones(len(truth.values), bool)
    covered[0] = True
    error = float(np.nan_to_num(np.abs(timing.values - truth.values)[covered], nan=np.inf).max())
    timing.check = f"error {error:.0e}"
    if timing.error_bound < math.inf:
        timing.check += f", bound {timing.error_bound:.0e}"
    if truth.radius > TOLERANCE / 10:
        timing.check += f", checked to {truth.radius:.0e}"
    if error > timing.error_bound + truth.radius:
        timing.failure = f"false bound: {timing.check}"
    elif error > TOLERANCE + min(truth.radius, TOLERANCE / 10):
        timing.failure = f"wrong: {timing.check}"
    return error


def logged(timing: Timing) -> Timing:
    outcome = timing.failure or f"{timing.seconds:.3g} s, build {timing.build_seconds:.2g} s  {timing.check}"
    print(f"    {timing.job.label}: {outcome}", file=sys.stderr, flush=True)
    if timing.values is not None:
        timing.first_value = float(timing.values[0])
    timing.values = timing.policy = None
    return timing


@dataclass(frozen=True)
class Bench:
    runner: Runner
    scale: float = 1.0
    with_peers: bool = True
    rankings: dict[object, list[Job]] = field(default_factory=dict)
    """For each kind of model raced so far: the correct peers near the best time, fastest first."""

    def size(self, full: int, least: int = 100) -> int:
        return max(least, round(full * self.scale))

    def compare(self, work: str, ours: Job, peers: Iterable[Job] = ()) -> Result:
        """For work that has no values to check."""
        timings = [logged(self.runner.run(job)) for job in (ours, *(peers if self.with_peers else ()))]
        return Result(work, timings[0], timings[1:])

    def race(
        self,
        work: str,
        model: Model,
        ours: Job,
        peers: Callable[[], Iterable[Job]] = list,
        lead: float = 1000,
    ) -> Result:
        """A peer is stopped once it is clearly behind the best so far, or gym_dp is `lead` times faster."""
        result = Result(work, self.runner.run(ours))
        truth = self.check_ours(result.ours, model)
        logged(result.ours)
        if truth is None or not self.with_peers:
            return result
        for job in peers():
            best = min((peer.seconds for peer in result.peers if not peer.failure), default=math.inf)
            # The margin is for a first run's page faults, which later ones are spared.
            cut_off = min(1.25 * best, lead * result.ours.seconds) + 0.2
            result.peers.append(self.run_peer(job, truth, cut_off))
        return result

    def check_ours(self, ours: Timing, model: Model) -> Truth | None:
        if ours.values is None:
            return None
        try:
            truth = true_values(model, ours.values, ours.policy)
        except RuntimeError as error:
            ours.failure = f"its policy cannot be evaluated: {error}"
            return None
        judge(ours, truth)
        if not ours.failure and ours.error_bound > TOLERANCE:
            ours.failure = f"not proven: bound {ours.error_bound:.0e}"
        return truth

    def run_peer(self, job: Job, truth: Truth, cut_off: float) -> Timing:
        """A peer whose stopping rule proves too loose gets two more tries, with a tighter one."""
        tolerance, previous_error = TOLERANCE, math.inf
        for _ in range(3):
            timing = self.runner.run(replace(job, options=job.options | {"tolerance": tolerance}), cut_off)
            error = 0.0 if timing.failure else judge(timing, truth)
            logged(timing)
            if not timing.failure or not 0 < error < previous_error:
                break
            tolerance, previous_error = tolerance * TOLERANCE / error / 2, error
        return timing
