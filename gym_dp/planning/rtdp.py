"""Real-time dynamic programming (Sutton and Barto, section 8.7), with labels that prove convergence."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_dp.model.from_env import Source
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.rows import ROUNDING, Flags, Indices, items_of
from gym_dp.planning.bellman import relative_rounding
from gym_dp.planning.enclosure import distance_to_policy
from gym_dp.planning.graph import reached_by
from gym_dp.planning.greedy import actions_of
from gym_dp.planning.implicit_search import search_implicit
from gym_dp.planning.improvement import largest
from gym_dp.planning.optimism import Heuristic, start_optimistically
from gym_dp.planning.options import Options, with_options_help
from gym_dp.planning.problem import problem_of, state_list
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution
from gym_dp.planning.trials import BACKUPS, DEPTH, SOLVED, TRIALS, UNSOLVED_STARTS, Trials, new_search

if TYPE_CHECKING:
    from typing_extensions import Unpack

FIRST_THRESHOLD = 1e-3
"""As a share of the largest reward. Most residuals end far below it, so the proof is tried early."""


@with_options_help
def rtdp(
    source: Source | ImplicitMDP, *, heuristic: Heuristic | None = None, **options: Unpack[Options]
) -> Solution:
    """Run greedy trials from the start, backing up each state that they visit, from optimistic values.

    It stops once the states that the policy can reach are proven; `solution.covered` marks them, and the
    others keep their starting bound. `heuristic` must never be below the optimal value. `sweeps` and
    `max_sweeps` count trials.

    >>> import gymnasium as gym
    >>> solution = rtdp(gym.make("DPGrid-v0", map=["T.S....."]), heuristic=lambda column: -column)
    >>> solution.start_value, solution.backup_counts[4:].tolist()
    (-2.0, [0, 0, 0, 0])
    """
    if isinstance(source, ImplicitMDP):
        return search_implicit(source, heuristic, options)
    if heuristic is not None and options.get("initial_values") is not None:
        raise ValueError("heuristic and initial_values are both where RTDP starts; give only one")
    with Run(source, "RTDP", options) as run:
        problem, values = run.problem, run.values
        shortfall = start_optimistically(run, heuristic)
        settled = np.append(~problem.is_live, np.ones(problem.n_states, bool))
        starts = _starts(run)
        trials = Trials(new_search(values, np.arange(len(values)), settled, starts), run.seed)
        search = trials.search
        run.backup_counts = search.counts[: problem.n_states]
        if run.bounds.horizon(0.0) == np.inf:  # Then nothing limits how far rounding could sink the values.
            relative = 4 * relative_rounding(problem.longest_row)
            search.lift[:] = relative, run.bounds.rounding(0.0), largest(values)
        first = max(run.tol, FIRST_THRESHOLD * problem.largest_reward)
        threshold = first if run.theta is None else run.theta
        while run.unfinished():
            passed_milestone = _advance(run, trials, threshold)
            if solved := not trials.count(UNSOLVED_STARTS):
                result = _result(run, trials, starts, shortfall)
                if run.theta is not None or result["error_bound"] <= run.tol:
                    run.converged = True
                    if run.reduction.loops is not None:  # Their members have only now got their values.
                        run.step("refinement", 0.0)
                    return run.solution(**result)
                threshold *= max(min(0.1, run.tol / result["error_bound"] / 2), 1e-6)
                trials.unlabel(settled)
            if not (passed_milestone or solved):
                continue
            stalled = threshold <= (ROUNDING + 2 * search.lift[0]) * largest(values)
            if stalled or (run.max_sweeps is None and trials.is_crawling()):
                run.polish()
        return run.solution()


def _advance(run: Run, trials: Trials, threshold: float) -> bool:
    watched, search = run.audience.present, trials.search
    before = run.values.copy() if watched else run.values
    pause = "backup" if run.audience.wants_backups else "trial" if watched else None
    passed_milestone = trials.advance(run.problem.rows, run.gamma, threshold, pause, run.max_sweeps)
    ended = trials.count(TRIALS) > run.sweeps
    moved = trials.count(BACKUPS) > run.backups
    run.sweeps, run.backups, run.proof = trials.count(TRIALS), trials.count(BACKUPS), None
    if ended or (moved and pause != "trial"):
        state = int(search.path[trials.count(DEPTH) - 1]) if trials.count(DEPTH) else None
        change = largest(run.values - before) if watched else 0.0
        run.step("trial" if ended else "backup", change, state)
    return passed_milestone


def _starts(run: Run) -> Indices:
    """The states that begin an episode, and those that the policy gets to by way of a hopeless start."""
    starts = run.mdp.start > 0
    if starts[run.hopeless].any():
        doomed = replace(problem_of(run.mdp), states=run.hopeless)
        passed = doomed.rows.first_pair[reached_by(doomed, doomed.first_choice(), state_list(starts))]
        successors = doomed.rows.successor[items_of(doomed.rows.first_outcome, passed)[1]]
        starts[successors[successors < len(starts)]] = True
    return state_list(starts & run.problem.is_live)


def _result(run: Run, trials: Trials, starts: Indices, shortfall: float) -> dict[str, Any]:
    """The values lie above the optimal ones and the policy's below, so the gap between them is the bound."""
    problem, values, search = run.problem, run.values, trials.search
    choice = run.bounds.prove(values, run.workers).choice
    solved = problem.states[search.label[problem.states] == SOLVED]
    choice[solved] = search.choice[solved]
    gap = distance_to_policy(
        replace(problem, states=reached_by(problem, choice, starts)), values, choice, run.tol
    )
    # Rounding lets each backup sink a little below the optimum.
    size = largest(values)
    sunk = (
        0.0 if search.lift[0] else run.bounds.rounding(size) * min(run.backups, 2 * run.bounds.horizon(size))
    )

    if (loops := run.reduction.loops) is not None:
        values[loops.members] = values[loops.leader[loops.members]]
    own_choice = run.reduction.original_choice(choice, values, None)
    covered: Flags = ~problem.is_live
    covered[reached_by(run.reduction.original, own_choice, starts)] = True
    bound = max(gap, shortfall + sunk) * (1 if loops is None else 2)
    return {"error_bound": bound, "covered": covered, "policy": actions_of(run.mdp, own_choice)}
