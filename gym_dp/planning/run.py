"""The bookkeeping that all planners share: the work done, when to stop, who is watching."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from gym_dp.model.from_env import Source, step_limit
from gym_dp.model.rows import ROUNDING, Indices, Integers
from gym_dp.planning.bounds import Proof
from gym_dp.planning.enclosure import LIKELY_STEPS
from gym_dp.planning.estimate import Estimate
from gym_dp.planning.improvement import largest
from gym_dp.planning.linear import LARGEST_DENSE_AT_ONCE
from gym_dp.planning.options import Options, audience_for, checked_options, warn_of_precision
from gym_dp.planning.pace import Pace
from gym_dp.planning.solution import Solution
from gym_dp.planning.workers import OUTCOMES_PER_PIECE


class Run(Estimate):
    """One call of a planner. The planner changes `values` and reports each step; the run does the rest."""

    def __init__(
        self,
        source: Source,
        method: str,
        options: Options,
        *,
        policy: Any = None,
        unused: Collection[str] = (),
    ) -> None:
        options = checked_options(options, method, unused)
        self.audience = audience_for(method, options)
        super().__init__(source, options, policy)
        self.method, self._step_limit = method, step_limit(source)
        self.theta = options.get("theta")
        self.max_sweeps = options.get("max_sweeps")
        self.seed = options.get("seed") or 0
        self.choice = self.problem.first_choice()
        """Scratch space for the kernels."""

        self.sweeps = self.improvements = self.backups = 0
        self.backup_counts = np.zeros(self.mdp.n_states, np.int64)
        """Backups outside the whole sweeps, which are counted more cheaply."""
        self._whole_sweeps = 0
        self.converged = False
        self.exhausted = False
        """Whether float64 can do no better."""
        self._pace = Pace(len(self.problem.states))
        self._check_below = self.tol * (1 - self.gamma) / self.gamma if 0 < self.gamma < 1 else self.tol
        self._started = False

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *details: object) -> None:
        self.workers.__exit__()
        self.audience.__exit__(*details)

    def unfinished(self) -> bool:
        """Whether to go on. The first call publishes the starting point."""
        if not self._started:
            self._started = True
            self.step("start", np.inf)
        over_budget = self.max_sweeps is not None and self.sweeps >= self.max_sweeps
        return not (self.converged or self.exhausted or over_budget or self.audience.asked_to_stop)

    def in_pieces(self, states: Indices, *, whole: bool = True) -> Iterator[Indices]:
        """Hand out states to back up, and count them. `whole` says that each live state comes once."""
        if self.audience.wants_backups:
            for position, state in enumerate(states.tolist()):
                before = self.values[state]
                yield states[position : position + 1]
                self.count(states[position : position + 1])
                self.step("backup", abs(self.values[state] - before), state)
                if self.audience.asked_to_stop:
                    return
            return
        outcomes = len(self.problem.rows.successor) * len(states) // max(len(self.problem.states), 1)
        if outcomes <= OUTCOMES_PER_PIECE:
            yield states
        else:
            yield from np.array_split(states, 1 + outcomes // OUTCOMES_PER_PIECE)
        self.count(None if whole else states)

    def count(self, states: Indices | None = None, times: int = 1) -> None:
        """Count backups of these states, or of all that are live."""
        self.proof = None
        if states is None:
            self._whole_sweeps += times
        else:
            np.add.at(self.backup_counts, states, times)
        self.backups += times * len(self.problem.states if states is None else states)

    def end_sweep(self, change: float, *, complete: bool = True) -> None:
        """Count a sweep, publish it and apply the stopping rule. It is `complete` if it missed no state."""
        if not self.audience.asked_to_stop:
            self.sweeps += 1
            self.proof = None
            self.judge(change, complete=complete, phase="sweep")

    def judge(self, change: float, *, complete: bool = True, phase: str | None = None) -> None:
        """Apply the stopping rule, and step in if sweeping has stalled or would take for ever."""
        looking = self.sweeps >= self._pace.next_look
        goal = self.goal
        if not complete and (change <= goal or looking):
            change = max(change, self._prove().residual)
        if self.theta is not None:
            self.converged = change < self.theta
        elif change <= goal and not self.check():
            assert self.proof is not None
            self._check_below = change * min(0.9, self.tol / self.proof.bound) or change / 100
        if phase is not None:
            self.step(phase, change)
        if not self.converged and (change == 0 or looking or self._enclosure is not None):
            stalled = change <= 8 * ROUNDING * largest(self.values)
            unprovable = self._enclosure is not None and self._enclosure.bound > self.tol
            endless = looking and self._pace.is_endless(self.sweeps, change, goal)
            if stalled or (self.max_sweeps is None and (endless or unprovable)):
                self.polish()

    def step(self, phase: str, change: float, state: int | None = None) -> None:
        """Publish the present values."""
        if self.audience.present:
            self.audience.show(
                phase=phase,
                values=self.visible_values(),
                policy=self._present_policy(),
                change=float(change),
                error_bound=self._shown_bound(self.proof or self._prove()),
                sweeps=self.sweeps,
                backups=self.backups,
                backup_counts=self._all_counts(),
                state=state,
            )
        if self.audience.progress_is_due():
            self.audience.progress(
                self._pace.fraction(change, self.goal), f"sweep {self.sweeps:,}, change {change:.1e}"
            )

    @property
    def goal(self) -> float:
        """The change per sweep at which the stopping rule may hold."""
        return self._check_below if self.theta is None else self.theta

    def wanted_residual(self, size: float | None = None) -> float:
        """About how small a Bellman residual meets the stopping rule, at values of this size."""
        if self.theta is not None:
            return self.theta
        steps = self.bounds.horizon(largest(self.values) if size is None else size)
        return self.tol / (steps if steps < np.inf else LIKELY_STEPS)

    def check(self) -> bool:
        """Prove a bound for the present values, and say whether the stopping rule holds."""
        self.proof = self._prove()
        if self.theta is None and self.proof.bound > self.tol:
            size = largest(self.values)
            if not self.bounds.from_residual(4 * ROUNDING * size, size) < self.tol / 2:
                self._tighten()
        return self.accept(self.proof)

    def accept(self, proof: Proof) -> bool:
        self.proof = proof
        self.converged = bool(proof.bound <= self.tol if self.theta is None else proof.residual < self.theta)
        return self.converged

    def polish(self) -> None:
        """End the run with the best values that float64 allows."""
        if not self.method.endswith("policy iteration"):
            self.method += ", finished by policy iteration"
        change, proof = self._refine()
        self.count()
        self.exhausted = not self.accept(proof)
        self.step("refinement", change)

    def finish(self) -> None:
        """For a method that has come to its own end: check its values, and polish them if they fall short."""
        if not self.check():
            self.polish()

    def _all_counts(self) -> Integers:
        return self.backup_counts + self._whole_sweeps * self.problem.is_live

    def solution(self, **fields: Any) -> Solution:
        """The result; `fields` adds to it or overrides."""
        self.unfinished()
        if "error_bound" not in fields:
            fields = self._proven() | fields
        if self.exhausted:
            rule = f"tol = {self.tol:g}" if self.theta is None else f"theta = {self.theta:g}"
            warn_of_precision(rule, fields["error_bound"])
        common: dict[str, Any] = {
            "mdp": self.mdp,
            "values": self.visible_values(),
            "method": self.method,
            "gamma": self.gamma,
            "converged": self.converged,
            "tol": self.tol,
            "step_limit": self._step_limit,
            "covered": np.ones(self.mdp.n_states, bool),
            "sweeps": self.sweeps,
            "improvements": self.improvements,
            "backups": self.backups,
            "backup_counts": self._all_counts(),
            "history": self.audience.history,
        }
        return Solution(**common | fields, seconds=time.perf_counter() - self.audience.started)

    def _proven(self) -> dict[str, Any]:
        """The error bound, and a policy that it vouches for once it is small."""
        self.proof = self.proof or self._prove()
        affordable = self.converged or len(self.problem.states) <= LARGEST_DENSE_AT_ONCE
        if self.proof.bound == np.inf and affordable:
            self._tighten()
        bound, choice = self._shown_bound(self.proof), self.proof.choice
        if self.theta is None and bound <= self.tol:
            self.converged = True
        if self.evaluated is None and (bound <= self.tol or self.exhausted):
            slack = min(bound, self.tol) + self.bounds.rounding(largest(self.values))
            return {"error_bound": bound, "policy": self.actions(choice, slack)}
        return {"error_bound": bound, "policy": self._present_policy()}
