"""What a planner is told. It changes nothing here but the values."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria.infinite_horizon import InfiniteHorizon
from gym_dp.engine.options import DEFAULT_TOL, Options, check_objectives, checked_options
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.enclosure import LIKELY_STEPS
from gym_dp.engine.steps import GivenPolicy, Proof
from gym_dp.model.agents import Agent
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights, read_policy
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.threads import Workers


class Settings:
    """The caller's options, checked. `unused` are those that mean nothing to this method."""

    def __init__(
        self,
        method: str,
        source: object,
        options: Options,
        unused: Collection[str] = (),
        *,
        objectives: Collection[str] = (),
    ) -> None:
        check_objectives(options, method, objectives)
        self.started = time.perf_counter()
        self.method, self.source = method, source
        self.options = options = checked_options(options, method, unused)
        self.tol = float(options.get("tol", DEFAULT_TOL))
        self.theta, self.max_sweeps = options.get("theta"), options.get("max_sweeps")
        self.seed = options.get("seed") or 0
        self.workers = Workers(options.get("threads"))
        self.is_watched = bool(options.get("record")) or "callback" in options
        self.shows_backups = self.is_watched and options.get("every") == "backup"

    def accepts(self, proof: Proof) -> bool:
        return bool(proof.bound <= self.tol if self.theta is None else proof.residual < self.theta)

    def batches(self, states: Indices) -> Iterable[Indices]:
        """All at once; or one at a time, for a listener who wants to see each backup."""
        return states[:, None] if self.shows_backups else (states,)


class Task(Settings):
    """The settings, with a problem that has no horizon: to find the best policy, or to evaluate one."""

    def __init__(
        self,
        method: str,
        source: Source,
        options: Options,
        *,
        policy: Agent = None,
        unused: Collection[str] = (),
        mdp: MDP | None = None,
    ) -> None:
        """`mdp` is the source's model, if that has been read already."""
        super().__init__(method, source, options, unused)
        self.mdp = (mdp or as_mdp(source)).replace(gamma=self.options.get("gamma"))
        self.criterion = InfiniteHorizon(
            self.mdp, self.tol, None if policy is None else self.read_policy(policy)
        )
        self.problem, self.reduction = self.criterion.problem, self.criterion.reduction
        self.bounds = self.criterion.bounds
        self.starts_from_zero = "initial_values" not in self.options
        self.values = self.criterion.start_from(self.options.get("initial_values"))

    @property
    def textbook_problem(self) -> Problem:
        return self.criterion.textbook_problem(self.starts_from_zero)

    @cached_property
    def problem_to_improve(self) -> Problem:
        """The problem for policy iteration, in which no policy can linger for nothing."""
        if self.criterion.is_evaluation or self.bounds.horizon(0.0) < np.inf:
            return self.problem
        return self.problem.with_step_charge(self.wanted_residual(0.0) / 4)

    def read_policy(self, policy: Agent) -> GivenPolicy:
        table = read_policy(self.mdp, policy, self.source)
        return GivenPolicy(pair_weights(self.mdp, table), table)

    def wanted_residual(self, values: Floats | float) -> float:
        """About how small a Bellman residual meets the stopping rule, at values of this size."""
        if self.theta is not None:
            return self.theta
        steps = self.bounds.horizon(largest(values) if isinstance(values, np.ndarray) else values)
        return self.tol / (steps if steps < np.inf else LIKELY_STEPS)
