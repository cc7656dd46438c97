"""Planning with a temperature: the soft Bellman equation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine import Candidate, Evaluation, Improvement, Solution, Start, Steps, Sweep, drive
from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria.soft import SoftDiscounted, check_counts_entropy, entropy_bonus, soft_backup
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.greedy import padded_values
from gym_dp.engine.options import check_objectives, refuse_beside
from gym_dp.engine.steps import GivenPolicy, Method
from gym_dp.model.agents import Agent
from gym_dp.model.policies import pair_weights, read_policy
from gym_dp.numerics.arrays import ROUNDING
from gym_dp.planning.objectives.periods import is_by_period, plan_by_period

MOST_IDLE_ROUNDS = 4
"""After the first round the values only rise, until rounding is all that moves them."""


class SoftTask(Settings):
    def __init__(self, method: str, source: Source, options: Any) -> None:
        super().__init__(method, source, options, objectives=["temperature"])
        self.mdp = as_mdp(source).replace(gamma=options.get("gamma"))
        self.temperature = options["temperature"]
        self.criterion = SoftDiscounted(self.mdp, self.temperature)
        self.problem = self.criterion.problem
        given = padded_values(self.mdp, self.options.get("initial_values", 0.0), "initial_values")
        self.values = np.nan_to_num(given, neginf=0.0)

    def run(self, steps: Steps) -> Solution:
        solution = drive(self, self.criterion, steps)
        solution.temperature = float(self.temperature)
        return solution


def iterate_soft_values(task: SoftTask) -> Steps:
    """V(s) ← t log Σₐ exp(q(s, a) / t)"""
    values = task.values
    yield Start(values)
    while True:
        change, _, _ = soft_backup(task.problem, values, task.temperature, task.workers)
        values[: len(change)] += change
        yield Sweep(values, change=float(np.abs(change).max()), states=task.problem.states)


def iterate_soft_policies(task: SoftTask, first: GivenPolicy | None = None) -> Steps:
    """Evaluate the policy with its entropy, and make it the softmax of its Q-values: Newton's method."""
    values, idle = task.values, 0
    yield Start(values, first)
    while idle < MOST_IDLE_ROUNDS:
        change, weights, rounding = soft_backup(task.problem, values, task.temperature, task.workers)
        policy, first = first or GivenPolicy(weights), None
        yield Improvement(values, policy)
        before, residual = values.copy(), float(np.abs(change).max())
        task.criterion.evaluate(policy.weights, values, min(residual, task.tol) / task.problem.most_steps / 8)
        yield Evaluation(values, policy, largest(values - before), states=task.problem.states)
        yield Candidate(values)
        idle += bool(
            residual <= 4 * rounding + 16 * ROUNDING * largest(values) or (values - before).sum() <= 0
        )


def solve(source: Any, *, horizon: int | None = None, **options: Any) -> Solution:
    if horizon is not None or is_by_period(source):
        return plan_by_period(source, horizon, options)
    task = SoftTask("solve", source, options)
    return task.run(chain([Method("soft policy iteration")], iterate_soft_policies(task)))


def value_iteration(source: Source, *, method: str = "two-array", **options: Any) -> Solution:
    refuse_beside("temperature", method=None if method == "two-array" else method)
    task = SoftTask("soft value iteration", source, options)
    return task.run(iterate_soft_values(task))


def policy_iteration(
    source: Source, *, policy: Agent = None, eval_sweeps: None = None, **options: Any
) -> Solution:
    refuse_beside("temperature", eval_sweeps=eval_sweeps)
    task = SoftTask("soft policy iteration", source, options)
    first = (
        None if policy is None else GivenPolicy(pair_weights(task.mdp, read_policy(task.mdp, policy, source)))
    )
    return task.run(iterate_soft_policies(task, first))


def evaluate_policy(source: Source, policy: Agent, *, temperature: float, **options: Any) -> Solution:
    """A given policy's entropy is one more reward, so this is an ordinary evaluation."""
    from gym_dp.planning.policy_evaluation import evaluate_policy

    check_objectives(options | {"temperature": temperature}, "evaluate_policy", ["temperature"])
    mdp = as_mdp(source).replace(gamma=options.get("gamma"))
    check_counts_entropy(mdp)
    table = read_policy(mdp, policy, source)
    live = np.repeat(~mdp.terminal, np.diff(mdp.first_pair))
    reward = mdp.rows.reward + live * entropy_bonus(pair_weights(mdp, table), temperature)
    solution = evaluate_policy(mdp.paying(reward), table, **options)
    return replace(solution, mdp=mdp, temperature=float(temperature))


VERSIONS: dict[str, Callable[..., Solution]] = {
    version.__name__: version for version in (solve, value_iteration, policy_iteration, evaluate_policy)
}
