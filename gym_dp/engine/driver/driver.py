"""From a planner's steps to a `Solution`."""

from __future__ import annotations

import inspect
import time
import traceback
import warnings
from itertools import takewhile
from typing import Any

import numpy as np

from gym_dp.adapters.from_env import step_limit
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.driver.listeners import Listeners, Watching
from gym_dp.engine.driver.proving import Prover
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.driver.stopping import StoppingRule, Verdict
from gym_dp.engine.driver.work import Work
from gym_dp.engine.solution import Solution
from gym_dp.engine.steps import Backups, HandOver, Method, Steps, Update
from gym_dp.model.errors import PrecisionWarning
from gym_dp.numerics.linear import is_small

FALLBACK = "policy iteration"


def drive(settings: Settings, criterion: Criterion, steps: Steps) -> Solution:
    """Take steps until the stopping rule holds, the budget is spent, a listener says so, or they end."""
    work, rule = Work(criterion.states), StoppingRule(settings, criterion)
    prover = Prover(criterion, settings.tol, settings.workers)
    watching: dict[str, Any] = {
        key: given for key, given in settings.options.items() if key in Watching.__optional_keys__
    }
    methods: list[str] = []
    last, handed_over, finisher = None, False, FALLBACK

    def publish(step: Update) -> None:
        if step.phase and listeners.present and (listeners.wants_backups or not isinstance(step, Backups)):
            _show(listeners, step, criterion, work, prover.quick_proof(step).bound)
        if listeners.progress_is_due():
            listeners.progress(rule.fraction(step), f"sweep {work.sweeps:,}, change {step.change:.1e}")

    with settings.workers, Listeners(settings.method, **watching) as listeners:
        for step in steps:
            if isinstance(step, Method):
                work.close_tally()
                if isinstance(step, HandOver):
                    handed_over, finisher = True, step.name
                elif not handed_over and step.name not in methods[-1:]:
                    methods.append(step.name)
                continue
            work.count(last := step)
            verdict = rule.judge(step, work.sweeps, prover)
            publish(step)
            over_budget = settings.max_sweeps is not None and work.sweeps >= settings.max_sweeps
            stopped = listeners.asked_to_stop and work.sweeps >= criterion.fewest_sweeps
            if verdict is not Verdict.GO_ON or over_budget or stopped:
                break
        else:
            assert last is not None
            verdict = Verdict.CONVERGED if rule.is_met(last, prover) else Verdict.STALLED
        assert last is not None

        if verdict is Verdict.STALLED and (refined := prover.fall_back(last, settings.theta)) is not None:
            work.count(last := refined)
            publish(last)
            handed_over = True
            verdict = Verdict.CONVERGED if settings.accepts(prover.quick_proof(last)) else Verdict.STALLED
        solution = _solution(settings, criterion, last, verdict, work, prover)

    solution.method = ", then ".join(methods) or settings.method
    if handed_over and (methods or [settings.method])[-1] != finisher:
        solution.method += f", finished by {finisher}"
    solution.handed_over, solution.history = handed_over, listeners.history
    if verdict is Verdict.STALLED:
        warn_of_precision(settings, solution.error_bound)
    solution.seconds = time.perf_counter() - settings.started
    return solution


def _show(listeners: Listeners, step: Update, criterion: Criterion, work: Work, bound: float) -> None:
    values = criterion.values_of(step)
    listeners.show(
        phase=step.phase,
        values=values,
        policy=criterion.policy_of(step),
        change=float(step.change),
        error_bound=float(bound),
        sweeps=work.sweeps,
        backups=work.backups,
        backup_counts=work.backup_counts(len(values)),
        state=int(step.states[0]) if isinstance(step, Backups) and step.states is not None else step.state,
    )


def _solution(
    settings: Settings, criterion: Criterion, step: Update, verdict: Verdict, work: Work, prover: Prover
) -> Solution:
    proof = prover.quick_proof(step)
    affordable = verdict is Verdict.CONVERGED or is_small(len(criterion.states))
    if proof.bound == np.inf and affordable:
        proof = prover.tight_proof(step)
    if proof.bound <= settings.tol or proof.covered is not None or verdict is Verdict.STALLED:
        policy = criterion.proven_policy(step, proof, (prover.enclosure or step).values)
    else:
        policy = criterion.policy_of(step)
    mdp, values = criterion.mdp, criterion.values_of(step)
    return Solution(
        mdp=mdp,
        values=values,
        policy=policy,
        method=settings.method,
        gamma=mdp.gamma,
        error_bound=float(proof.bound),
        converged=verdict is Verdict.CONVERGED or (settings.theta is None and settings.accepts(proof)),
        tol=settings.tol,
        covered=np.ones(mdp.n_states, bool) if proof.covered is None else proof.covered,
        is_evaluation=criterion.is_evaluation,
        sweeps=work.sweeps,
        improvements=work.improvements,
        backups=work.backups,
        backup_counts=work.backup_counts(len(values)),
        step_limit=step_limit(settings.source),
    )


def warn_of_precision(settings: Settings, bound: float) -> None:
    rule = f"tol = {settings.tol:g}" if settings.theta is None else f"theta = {settings.theta:g}"
    message = (
        f"float64 cannot reach {rule} on this model, whose values are too large or episodes too long; "
        f"the error is at most {bound:.2g}"
    )
    frames = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    ours = list(takewhile(lambda module: module.startswith("gym_dp."), frames))
    warnings.warn(message, PrecisionWarning, stacklevel=len(ours) + 1)
