"""The contests that are timed from a model's rules to its answer."""

from __future__ import annotations

from dataclasses import replace

from .contests import Bench, Result, logged
from .processes import Job
from .tasks import TOLERANCE

PERISHABLE_VALUES = {2: -1510.470056, 4: -1477.212624, 5: -1477.164935}
"""From no stock, by the number of ages, to six decimals."""
SAVINGS_VALUE = -15.716384


def checked(bench: Bench, work: str, value: float, ours: Job, peer: Job) -> Result:
    """The peer gets one run, since compiling is part of each of mdpax's, and it may take minutes."""
    result = Result(work, logged(bench.runner.run(ours)))
    if bench.with_peers:
        patient = replace(bench.runner, time_cap=3 * bench.runner.time_cap)
        result.peers.append(logged(patient.run(peer)))
    for timing in result.ours, *result.peers:
        timing.check = f"first state {timing.first_value:.6f}"
        if not timing.failure and not abs(timing.first_value - value) <= 2 * TOLERANCE:
            timing.failure = f"wrong: {timing.check}"
    return result


def perishable(bench: Bench, ages: int) -> Result:
    ages = ages if bench.scale >= 1 else 2
    ours = Job("gym_dp", "ours:perishable", {"ages": ages}, {"ages": 3})
    peer = Job("mdpax, VI on the CPU", "peers:perishable", {"ages": ages, "tolerance": TOLERANCE}, None)
    return checked(bench, f"perishable stock, {11**ages:,} states", PERISHABLE_VALUES[ages], ours, peer)


def savings(bench: Bench) -> Result:
    peer = Job("NumPy, modified PI", "peers:savings", {"tolerance": TOLERANCE})
    return checked(
        bench, "savings, 12,500 states, 500 actions", SAVINGS_VALUE, Job("gym_dp", "ours:savings"), peer
    )
