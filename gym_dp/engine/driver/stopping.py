"""When a run is over."""

from __future__ import annotations

from enum import Enum, auto

from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.driver.pace import Pace
from gym_dp.engine.driver.proving import Prover
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.steps import EvaluationSweep, Sweep, Update
from gym_dp.numerics.arrays import ROUNDING


class Verdict(Enum):
    GO_ON = auto()
    CONVERGED = auto()
    STALLED = auto()
    """The planner will not get there: its changes are lost in rounding, or it would take for ever."""


class StoppingRule:
    """`tol` or `theta`. A proof costs a sweep or more, so one is sought only once the changes are small."""

    def __init__(self, settings: Settings, criterion: Criterion) -> None:
        self._settings, self._pace = settings, Pace(len(criterion.states))
        later_steps = criterion.most_steps - 1
        self._goal = settings.tol / later_steps if 0 < later_steps < float("inf") else settings.tol
        if settings.theta is not None:
            self._goal = settings.theta

    def is_met(self, step: Update, prover: Prover) -> bool:
        return self._settings.accepts(
            prover.proof(step) if self._settings.theta is None else prover.quick_proof(step)
        )

    def judge(self, step: Update, sweeps: int, prover: Prover) -> Verdict:
        if isinstance(step, Sweep):
            return self._judge_sweep(step, sweeps, prover)
        return Verdict.CONVERGED if step.is_candidate and self.is_met(step, prover) else Verdict.GO_ON

    def _judge_sweep(self, step: Sweep, sweeps: int, prover: Prover) -> Verdict:
        settings, change, goal = self._settings, step.change, self._goal
        looking = sweeps >= self._pace.next_look
        if not step.is_complete and (change <= goal or looking):
            change = max(change, prover.quick_proof(step).residual)
        if settings.theta is not None:
            if change < goal and not isinstance(step, EvaluationSweep):
                return Verdict.CONVERGED
        elif change <= goal:
            if self.is_met(step, prover):
                return Verdict.CONVERGED
            self._goal = change * min(0.9, settings.tol / prover.quick_proof(step).bound) or change / 100
        if change > 0 and not looking and prover.enclosure is None:
            return Verdict.GO_ON
        lost_in_rounding = change <= 8 * ROUNDING * largest(step.values) and not change < (
            settings.theta or 0
        )
        unprovable = prover.enclosure is not None and prover.enclosure.bound > settings.tol
        endless = looking and self._pace.is_endless(sweeps, change, goal)
        if lost_in_rounding or (settings.max_sweeps is None and (endless or unprovable)):
            return Verdict.STALLED
        return Verdict.GO_ON

    def fraction(self, step: Update) -> float | None:
        """How much of the run is done, if that can be told."""
        return self._pace.fraction(step.change, self._goal) if step.fraction is None else step.fraction
