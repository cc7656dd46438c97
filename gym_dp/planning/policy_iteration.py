"""Policy iteration (Sutton and Barto, section 4.3), and its generalised form (section 4.6)."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_dp.model.from_env import Source
from gym_dp.model.limits import checked_count
from gym_dp.model.policies import pair_weights, read_policy, uniform_probabilities, uniform_weights
from gym_dp.model.rows import Floats, Indices
from gym_dp.planning.bellman import fill_q_values, largest_change, policy_sweep, sweep
from gym_dp.planning.graph import make_progress
from gym_dp.planning.improvement import evaluate, improve, largest, rounds, with_toll
from gym_dp.planning.options import Options, with_options_help
from gym_dp.planning.pace import FEWEST_SWEEPS
from gym_dp.planning.problem import Problem, problem_of
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack


@with_options_help
def policy_iteration(
    source: Source, *, policy: Any = None, eval_sweeps: int | None = None, **options: Unpack[Options]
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
    with Run(source, method, options) as run:
        if policy is not None:
            run.policy = read_policy(run.mdp, policy, source)
        elif run.mdp.fits_a_table and (run.audience.present or run.max_sweeps is not None):
            run.policy = uniform_probabilities(run.mdp)
        weights = uniform_weights(run.mdp) if run.policy is None else pair_weights(run.mdp, run.policy)
        choice = _first_round(run, weights, eval_sweeps)
        if eval_sweeps is None and run.theta is None:
            iterate_exactly(run, choice)
        else:
            _iterate_by_sweeps(run, choice, eval_sweeps)
        return run.solution()


def _iterate_by_sweeps(run: Run, choice: Indices, eval_sweeps: int | None) -> None:
    problem = run.problem
    while run.unfinished():
        change = _evaluate_by_sweeps(run, problem, choice, eval_sweeps)
        if not run.unfinished():
            return
        gain = improve(problem, choice, run.values, run.wanted_residual() / 4)
        if gain > 0:
            if problem.gamma == 1 and eval_sweeps is None:
                make_progress(problem, choice)  # Sweeping to `theta` would not stop if the policy did not.
            _report_improvement(run, choice)
        if run.theta is None or gain == 0 or run.sweeps > FEWEST_SWEEPS:
            run.judge(max(change, gain))


def iterate_exactly(run: Run, choice: Indices, haste: float = 0.0) -> None:
    """Report the `rounds` of evaluation and improvement to a run, until the policy is stable."""
    while run.unfinished():
        run.follow(choice)
        precision, before = run.wanted_residual() / 4, run.values.copy()
        problem = run.problem if run.bounds.horizon(0.0) < np.inf else with_toll(run.problem, precision)
        for phase in rounds(problem, choice, run.values, precision, haste=haste):
            if phase == "evaluation":
                _report_evaluation(run, before)
            else:
                _report_improvement(run, choice)
            if not run.unfinished():
                return
        # The precision that is needed depends on the size of the values, so it may have been misjudged.
        if run.wanted_residual() / 2 >= precision:
            run.finish()


def _evaluate_by_sweeps(run: Run, problem: Problem, choice: Indices, eval_sweeps: int | None) -> float:
    """Iterative policy evaluation, in place. Returns the last sweep's change."""
    change = np.inf
    for done in count():
        if done == eval_sweeps or change < (run.theta or 0) or change == 0 or not run.unfinished():
            break
        if done == 4 * FEWEST_SWEEPS and run.max_sweeps is None:
            before = run.values.copy()
            evaluate(problem, choice, run.values, 0.0)
            _report_evaluation(run, before)
            return 0.0
        change = 0.0
        for states in run.in_pieces(problem.states, whole=len(problem.states) == len(run.problem.states)):
            changes = policy_sweep(problem.rows, problem.gamma, states, run.values, run.values, choice)
            change = max(change, largest_change(changes))
        run.sweeps += 1
        run.step("evaluation", change)
    return change


def _first_round(run: Run, weights: Floats, eval_sweeps: int | None) -> Indices:
    """Evaluate and improve the starting policy, which may be stochastic and may never end."""
    problem, values, choice = run.problem, run.values, run.problem.first_choice()
    if not run.unfinished():
        return choice
    if eval_sweeps is None:
        start = run.analyse(weights)
        chain, run.hopeless = start.problem, start.hopeless
    else:
        chain = problem_of(run.mdp).following(weights)
    if eval_sweeps is None and run.theta is None:
        before = values.copy()
        evaluate(chain, chain.first_choice(), values, run.wanted_residual() / 4)
        _report_evaluation(run, before)
    else:
        _evaluate_by_sweeps(run, chain, chain.first_choice(), eval_sweeps)
    if not run.unfinished():
        return choice
    values[run.hopeless] = -np.inf
    _choose_greedily(run, weights, choice)
    values[run.hopeless] = 0.0
    if problem.gamma == 1 and eval_sweeps is None:
        _make_sure_to_end(problem, choice)
    if (
        run.policy is None
        or run.policy.ndim == 2
        or (run.actions(choice) != run.policy)[problem.states].any()
    ):
        _report_improvement(run, choice)
    run.follow(choice)
    run.hopeless = run.reduction.hopeless
    return choice


def _choose_greedily(run: Run, weights: Floats, choice: Indices) -> None:
    """The greedy choice, keeping the starting policy's own pairs wherever they tie."""
    problem, loops = run.problem, run.reduction.loops
    best, q_values = np.zeros(problem.n_states), np.empty(len(problem.rows.reward))
    sweep(problem.rows, problem.gamma, problem.states, run.values, best, choice)
    own = weights == 1 if loops is None else (weights[loops.origin] == 1) & (loops.origin >= 0)
    if len(pairs := np.flatnonzero(own & problem.permitted)):
        fill_q_values(problem.rows, problem.gamma, run.values, q_values)
        rival = best[problem.pair_state[pairs]]
        pairs = pairs[q_values[pairs] >= rival - 1e-13 * np.abs(rival)]
        choice[problem.pair_state[pairs]] = pairs


def _make_sure_to_end(problem: Problem, choice: Indices) -> None:
    """Where every action looked hopeless, or only ties, the greedy one may never end."""
    forbidden = problem.states[~problem.permitted[choice[problem.states]]]
    sweep(problem.rows, 1.0, forbidden, problem.zero_values(), np.empty(problem.n_states), choice)
    make_progress(problem, choice)


def _report_evaluation(run: Run, before: Floats) -> None:
    run.sweeps += 1
    run.count()
    run.step("evaluation", largest(run.values - before))
    before[:] = run.values


def _report_improvement(run: Run, choice: Indices) -> None:
    run.improvements += 1
    run.follow(choice)
    run.step("improvement", 0.0)
