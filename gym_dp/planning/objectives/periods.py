"""Backward induction with a model for each period, and with a soft backup if there is a temperature."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.adapters.from_env import as_mdp, is_environment
from gym_dp.engine import Solution, Start, Steps, back_up, drive
from gym_dp.engine.criteria.periods import Periods
from gym_dp.engine.criteria.soft import as_table, soft_backup
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.greedy import actions_of
from gym_dp.engine.options import refuse_beside
from gym_dp.engine.steps import Update
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats


def is_by_period(source: Any) -> bool:
    """Whether this is a sequence of models. A list of anything else is a P table."""
    if isinstance(source, Outline):
        return False
    if isinstance(source, list | tuple):
        return any(isinstance(one, Outline) or is_environment(one) for one in source[:1])
    if isinstance(source, Mapping | str | bytes | np.ndarray) or is_environment(source):
        return False
    if hasattr(source, "__next__"):
        raise TypeError(
            "the periods are solved from the last to the first, which an iterator cannot give. Pass a list, "
            "or an object with __len__ and __getitem__, which may build each model when it is asked for"
        )
    return hasattr(source, "__len__") and hasattr(source, "__getitem__") and not hasattr(source, "shape")


def refuse_time_limit(objective: str, source: Any, horizon: int | None) -> None:
    refuse_beside(objective, horizon=horizon)
    if is_by_period(source):
        raise ValueError(f"a model for each period cannot be combined with {objective}; leave one out")


def induce(settings: Settings, periods: Periods, temperature: float | None) -> Steps:
    """V with k steps left is one backup, in the k-th model from the end, of V with k - 1 left."""
    yield Start(periods.stage_values[0], proof=periods.proof)
    for steps_left in range(1, periods.count + 1):
        periods.turn_to(steps_left)
        periods.keep(*_backed_up(settings, periods, temperature))
        work: Any = {"sweeps": 1, "states": periods.states, "fraction": steps_left / periods.count}
        values, proof = periods.stage_values[steps_left], periods.proof
        yield Update(values, change=proof.residual, phase="sweep", proof=proof, **work)


def _backed_up(
    settings: Settings, periods: Periods, temperature: float | None
) -> tuple[Floats, NDArray[Any], float]:
    """The values, the policy, and how much more rounding there was than in an ordinary backup."""
    problem, later = periods.problem, periods.later
    values = problem.gamma * later[: problem.n_states]  # A terminal state waits.
    if temperature is None:
        choice = problem.first_choice()
        back_up(problem, problem.states, later, values, choice, settings.workers)
        return values, actions_of(periods.model, choice), 0.0
    change, weights, rounding = soft_backup(problem, later, temperature, settings.workers)
    values[problem.states] = later[problem.states] + change[problem.states]
    return values, as_table(periods.model, weights), rounding


def plan_by_period(source: Any, horizon: int | None, options: Any) -> Solution:
    temperature = options.get("temperature")
    method = "backward induction" if temperature is None else "soft backward induction"
    settings = Settings(method, source, options, ("theta", "max_sweeps"), objectives=["temperature"])
    if by_period := is_by_period(source):
        if horizon not in (None, count := len(source)) or not count:
            raise ValueError(
                f"there are models for {count:,} periods, so the horizon cannot be {horizon or 0}"
            )
    else:
        count, source = checked_count("horizon", horizon), as_mdp(source)

    def model(period: int) -> MDP:
        return as_mdp(source[period] if by_period else source).replace(gamma=options.get("gamma"))

    periods = Periods(model, count, options.get("initial_values"), is_random=temperature is not None)
    solution = drive(settings, periods, induce(settings, periods, temperature))
    mdp, done = periods.mdp, solution.sweeps
    solution.policies, solution.stage_values = (
        periods.policies(),
        mdp.signed(periods.stage_values[: done + 1]),
    )
    solution.pair_q_values, solution.step_limit = periods.pair_q_values(), None
    solution.final_payments = solution.stage_values[0].copy() if solution.stage_values[0].any() else None
    solution.converged &= done == count
    solution.temperature, solution.by_period = temperature and float(temperature), by_period
    return solution
