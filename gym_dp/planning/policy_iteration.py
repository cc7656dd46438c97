"""Policy iteration (Sutton and Barto, section 4.3), and its generalised form (section 4.6)."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine import (
    Backups,
    Candidate,
    Evaluation,
    Improvement,
    Options,
    Solution,
    Start,
    Steps,
    Task,
    drive,
)
from gym_dp.engine.improvement import fingerprint
from gym_dp.engine.operators import chain_of, evaluate, greedy, is_same
from gym_dp.engine.options import with_options_help
from gym_dp.engine.steps import EvaluationSweep, GivenPolicy, Policy
from gym_dp.engine.sweeps import back_up_choice
from gym_dp.model.agents import Agent
from gym_dp.model.limits import checked_count
from gym_dp.model.policies import uniform_weights
from gym_dp.planning.objectives import with_objectives

if TYPE_CHECKING:
    from typing_extensions import Unpack


def iterate_policies(task: Task, policy: Policy) -> Steps:
    """Evaluate the policy, make it greedy, and stop once that gives nothing new."""
    values, tried = task.values, set()
    yield Start(values, policy)
    while True:
        change = evaluate(task, policy, values)
        yield Evaluation(values, policy, change, states=task.problem.states)

        improved = greedy(task, values, keep=policy)
        # Rounding could make two equal policies take turns for ever (exercise 4.4).
        if is_same(task, improved, policy) or fingerprint(improved) in tried:
            yield Candidate(values, improved)
            return
        tried.add(fingerprint(policy := improved))
        yield Improvement(values, policy)


def iterate_by_sweeps(task: Task, policy: Policy, most_sweeps: int | None) -> Steps:
    """The same, but an evaluation is in-place sweeps: until Δ < θ, or at most so many."""
    values, theta, must_end = task.values, task.theta or 0.0, most_sweeps is None
    yield Start(values, policy)
    while True:
        chain, choice = chain_of(task, policy, values, must_end=must_end)
        for sweeps in count(1):
            delta = 0.0
            for states in task.batches(chain.states):
                # V(s) ← Σ p(s′, r | s, π(s)) [r + γ V(s′)]
                lowest, highest = back_up_choice(chain, states, values, values, choice)
                delta = max(delta, change := max(highest, -lowest, 0.0))
                yield Backups(values, policy, change, states=states)
            yield EvaluationSweep(values, policy, delta)
            if (settled := delta < theta or delta == 0) or sweeps == most_sweeps:
                break

        improved = greedy(task, values, keep=policy, must_end=must_end)
        stable, policy = is_same(task, improved, policy), improved
        if not stable:
            yield Improvement(values, policy)
        elif settled:
            yield Candidate(values, policy)
            return


@with_objectives
@with_options_help
def policy_iteration(
    source: Source, *, policy: Agent = None, eval_sweeps: int | None = None, **options: Unpack[Options]
) -> Solution:
    """Evaluate a policy, make it greedy, and repeat until it no longer changes.

    It starts from `policy`, or the uniform one. Each evaluation starts from the last values, and is exact,
    or `eval_sweeps` in-place sweeps, or with `theta` the book's loop. A tie keeps the present action.

    >>> import gymnasium as gym
    >>> solution = policy_iteration(gym.make("RecyclingRobot-v0"))
    >>> solution.action_of("high"), solution.action_of("low")
    ('search', 'recharge')
    """
    eval_sweeps = None if eval_sweeps is None else checked_count("eval_sweeps", eval_sweeps)
    method = "policy iteration" + ("" if eval_sweeps is None else f" ({eval_sweeps}-sweep evaluation)")
    task = Task(method, source, options)
    first = GivenPolicy(uniform_weights(task.mdp)) if policy is None else task.read_policy(policy)
    if eval_sweeps is None and task.theta is None:
        return drive(task, task.criterion, iterate_policies(task, first))
    return drive(task, task.criterion, iterate_by_sweeps(task, first, eval_sweeps))
