"""The best policy within limits on named measures (Altman, Constrained Markov Decision Processes).

HiGHS finds how often to take each pair. Nothing rests on its tolerances: the policy is evaluated, and the
same model with the measures priced in gives a value that no policy within the limits can beat.
"""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine import Solution
from gym_dp.engine.chain import policy_values, reached_chain
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.criteria.soft import as_table
from gym_dp.engine.driver.driver import warn_of_precision
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.options import refuse_beside
from gym_dp.model.errors import ModelError, PrecisionWarning
from gym_dp.model.labels import quoted, suggestion
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights
from gym_dp.numerics.arrays import Floats
from gym_dp.planning.objectives.frequencies import NOISE, Frequencies, Kind, Optimum
from gym_dp.planning.objectives.mixtures import Mixtures
from gym_dp.planning.objectives.periods import refuse_time_limit
from gym_dp.planning.objectives.programs import uses_highs

UNUSED = ("theta", "max_sweeps", "initial_values", "record", "callback", "every")
MARGIN = 1e-9
"""A total may be over its limit by this share of its size, which is rounding."""
MOST_TRIES = 5
PROHIBITIVE = 1e6


def solve(source: Source, *, horizon: int | None = None, method: str = "auto", **options: Any) -> Solution:
    refuse_beside("limits", method=None if method in ("auto", "highs") else method)
    refuse_time_limit("limits", source, horizon)
    given: Any = options | {"record": options.get("record") or None}
    settings = Settings(
        "a linear program with limits", source, given, UNUSED, objectives=["limits", "criterion"]
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PrecisionWarning)  # What counts is the bound in the end.
        solution = _Limited(settings, as_mdp(source)).solve(method)
    if not solution.converged:
        warn_of_precision(settings, solution.error_bound)
    solution.seconds = time.perf_counter() - settings.started
    return solution


class _Limited:
    def __init__(self, settings: Settings, mdp: MDP) -> None:
        options: Any = settings.options
        self.tol, self.is_average = settings.tol, options.get("criterion") == "average"
        self.options: Any = {
            name: options.get(name) for name in ("criterion", "gamma", "threads", "progress")
        }
        self.options["tol"] = self.tol / 1000
        self.mdp = mdp.replace(gamma=1.0 if self.is_average else options.get("gamma"))
        self.limits = _checked(self.mdp, options["limits"])
        self.measures = np.array([self.mdp.measures[name] for name in self.limits])
        self.most = np.array(list(self.limits.values()))

    def best(self, reward: Floats) -> Solution:
        from gym_dp.planning.solve import solve

        return solve(self.mdp.as_rewards().paying(reward), **self.options)

    def earned(self, mdp: MDP, policy: Floats) -> Solution:
        from gym_dp.planning.policy_evaluation import evaluate_policy

        return evaluate_policy(mdp, policy, **self.options)

    def total(self, measure: Floats, policy: Floats) -> tuple[float, float]:
        """From the start, and its error. Where the start does not lead, a measure may add up for ever."""
        mdp = self.mdp.as_rewards().paying(measure)
        if self.is_average:
            earned = self.earned(mdp, policy)
            return earned.start_value, earned.error_bound
        weights, starts = pair_weights(mdp, policy), np.flatnonzero(mdp.start)
        values, errors = policy_values(mdp, reached_chain(mdp, weights), weights)
        return float(mdp.start[starts] @ values[starts]), float(errors[starts].max())

    def programs(self, method: str) -> Iterator[Frequencies]:
        """The quickest first."""
        mdp, measures = self.mdp, self.measures
        first: Kind = "one chain" if self.is_average else "total"
        by_mixing = (self.is_average or mdp.gamma < 1) and not uses_highs(problem_of(mdp), method)
        if by_mixing:
            yield Mixtures(mdp, measures, first, self.best)
        if not (by_mixing and self.is_average):
            yield Frequencies(mdp, measures, first)
        if self.is_average:
            yield Frequencies(mdp, measures, "several chains")

    def solve(self, method: str) -> Solution:
        for program in self.programs(method):
            if not (found := program.best(self.most)):
                if isinstance(program, Mixtures):  # It has tried every policy that could help.
                    break
                continue
            for noise in (NOISE, 0.0):  # A rare state may yet matter, if enough is at stake in it.
                if solution := self.within_limits(program, found, noise):
                    prices = program.worth_of_more(self.most, found) + 0.0
                    solution.shadow_prices = dict(zip(self.limits, prices.tolist(), strict=True))
                    return solution
        if found is None:
            raise self.impossible(program)
        if self.mdp.gamma < 1:
            raise ModelError(
                "HiGHS could not find the best policy within these limits precisely enough to prove it; "
                "raise them a little"
            )
        discount = "a discount_rate" if self.mdp.event_rate else "a gamma below 1"
        criterion = ""
        if self.is_average:
            divisor = "that rate" if self.mdp.event_rate else "1 - gamma"
            criterion = f", with the default criterion. A limit is then a total, so divide it by {divisor}"
        raise ModelError(
            "no policy that goes by the state alone was found to be best within these limits. That happens "
            f"where runs can settle for ever in different parts of the model; use {discount}{criterion}"
        )

    def within_limits(self, program: Frequencies, found: Optimum, noise: float) -> Solution | None:
        """HiGHS overlooks what rare states add to a total, so it is asked again with that much to spare."""
        mdp, asked, prices = self.mdp, self.most, found.prices
        priced = self.best(reward := mdp.rows.reward - prices @ self.measures)
        elsewhere = pair_weights(mdp, self.sparing(reward, priced).policy)
        margin = MARGIN * np.maximum(np.abs(self.most), np.abs(self.measures).max(axis=1, initial=0.0))
        for _ in range(MOST_TRIES):
            policy = as_table(mdp, program.weights(found, elsewhere, noise))
            totals, errors = np.array([self.total(measure, policy) for measure in self.measures]).T
            if not (over := totals - errors > self.most + margin).any():
                return self.proven(policy, totals, prices, priced)
            asked = asked - np.where(over, totals - self.most, 0.0)
            if not np.isfinite(asked).all() or not (tighter := program.best(asked)):
                break
            found = tighter
        return None

    def sparing(self, reward: Floats, priced: Solution) -> Solution:
        """A limit of 0 on what is never negative rules pairs out, however rarely they would be taken."""
        barred = self.measures[(self.most == 0) & (self.measures >= 0).all(axis=1)].any(axis=0)
        if not pair_weights(self.mdp, priced.policy)[barred].any():
            return priced
        return self.best(reward - PROHIBITIVE * np.abs(reward).max() * barred)

    def proven(self, policy: Floats, totals: Floats, prices: Floats, priced: Solution) -> Solution | None:
        """None if the policy clearly falls short of what the prices allow."""
        mdp = self.mdp
        solution = self.earned(mdp, policy)
        ceiling = priced.start_value + float(prices @ self.most)
        gap = ceiling - mdp.signed(solution.start_value)
        if not gap <= 1e-5 * np.abs(mdp.rows.reward).max(initial=abs(ceiling)):
            return None
        bound = abs(gap) + priced.error_bound + solution.error_bound
        return replace(
            solution,
            method="linear program with limits",
            error_bound=bound,
            converged=bound <= self.tol,
            tol=self.tol,
            handed_over=False,
            limits=self.limits,
            measure_totals=dict(zip(self.limits, totals.tolist(), strict=True)),
        )

    def impossible(self, program: Frequencies) -> ModelError:
        """Name the first limit that cannot be met alone, or else beside those before it."""
        names, total = list(self.limits), "average" if self.is_average else "expected total"
        for at, measure in enumerate(self.measures):
            if (least := -self.best(-measure).start_value) > self.most[at]:
                return ModelError(
                    f"no policy keeps {quoted(names[at])} within {self.most[at]:.9g}: the least possible "
                    f"{total} is {least + 0.0:.9g}"
                )
        for at, name in enumerate(names):
            if (least := program.least(at, self.most[:at])) > self.most[at]:
                among = (
                    f"within those on {', '.join(map(quoted, names[:at]))}"
                    if at
                    else "without losing for ever"
                )
                return ModelError(
                    f"no policy meets all the limits: {among}, the least possible {total} of {quoted(name)} "
                    f"is {least:.9g}"
                )
        return ModelError(
            "HiGHS found no policy within these limits that does not lose for ever; use a gamma below 1, or "
            "raise them a little"
        )


def _checked(mdp: MDP, limits: Any) -> dict[str, float]:
    if not isinstance(limits, Mapping):
        raise TypeError(f'limits is {limits!r:.60}, but must be a dict by name, as in {{"spend": 2500}}')
    for name, most in limits.items():
        if name not in mdp.measures:
            known = f"; it has {', '.join(map(quoted, mdp.measures))}" * bool(mdp.measures)
            hint = (
                suggestion(name, list(mdp.measures))
                or known
                or "; measures= on its builder or on replace adds one"
            )
            raise ModelError(f"the model has no measure {quoted(name)}{hint}")
        if not isinstance(most, Real) or not np.isfinite(float(most)):
            raise ValueError(f"the limit on {quoted(name)} is {most!r}, but must be a finite number")
    return {name: float(most) for name, most in limits.items()}


VERSIONS: dict[str, Callable[..., Solution]] = {"solve": solve, "linear_program": solve}
