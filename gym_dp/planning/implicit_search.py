"""`rtdp` on a model that is explored as the search goes."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

import numpy as np

from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.labels import quoted
from gym_dp.model.rows import ROUNDING, Flags, Integers
from gym_dp.planning.bellman import fill_q_values
from gym_dp.planning.bounds import ResidualBounds
from gym_dp.planning.enclosure import distance_to_policy, enclose_from
from gym_dp.planning.explorer import Explorer
from gym_dp.planning.graph import reached_by
from gym_dp.planning.greedy import discount
from gym_dp.planning.improvement import largest
from gym_dp.planning.optimism import underestimate
from gym_dp.planning.options import Options, audience_for, checked_options, tolerance, warn_of_precision
from gym_dp.planning.solution import Solution
from gym_dp.planning.steps import Audience
from gym_dp.planning.trials import BACKUPS, TRIALS, UNEXPLORED, UNSOLVED_STARTS, WANTED, Trials
from gym_dp.planning.undiscounted import reduce

METHOD = "RTDP"
BACKUPS_PER_STATE_BEFORE_SOLVING = 300


def search_implicit(model: ImplicitMDP, heuristic: object, options: Options) -> Solution:
    options = checked_options(options, "RTDP on an ImplicitMDP", unused=("initial_values",))
    gamma = discount(model, options.get("gamma"))
    tol, theta, most = tolerance(options), options.get("theta"), options.get("max_sweeps")
    explorer = Explorer(model, heuristic, gamma)
    explorer.search = explorer.search._replace(starts=explorer.starts.copy())
    trials = Trials(explorer.search, options.get("seed") or 0)
    trials.unlabel(explorer.settled())
    threshold = tol * (1 - gamma if gamma < 1 else 1e-3) / 2 if theta is None else theta
    bound, covered, converged, doubt = np.inf, None, False, 0.0
    solved_at = solved_pairs = 0
    with audience_for(METHOD, options) as audience:
        _publish(audience, explorer, "start")
        while not audience.asked_to_stop and (most is None or trials.count(TRIALS) < most):
            done, pause = trials.count(TRIALS), "trial" if audience.present else None
            passed_milestone = trials.advance(explorer.rows, gamma, threshold, pause, most)
            for node in explorer.search.wanted[: trials.count(WANTED)].tolist():
                explorer.explore(node)
            trials.search = explorer.search
            trials.search.counters[WANTED] = 0
            if trials.count(TRIALS) > done:
                _publish(audience, explorer, "trial")
            if not trials.count(UNSOLVED_STARTS):
                bound, covered, size = _prove(explorer, tol, doubt)
                if converged := theta is not None or bound <= tol:
                    break
                if threshold <= 8 * ROUNDING * size:
                    warn_of_precision(f"tol = {tol:g}", bound)
                    break
                threshold = max(threshold * max(min(0.5, tol / bound / 2), 1e-6), 8 * ROUNDING * size)
                bound, covered = np.inf, None
                trials.unlabel(explorer.settled())
            elif passed_milestone and _is_time_to_solve(explorer, solved_at, solved_pairs):
                doubt = _solve_explored(explorer, tol, doubt)
                solved_at, solved_pairs = trials.count(BACKUPS), explorer.pair_action.size
                threshold = max(threshold, 8 * ROUNDING * largest(explorer.envelope()[1]))
                trials.unlabel(explorer.settled())
    seconds = time.perf_counter() - audience.started
    return solution_of(
        explorer,
        covered,
        error_bound=bound,
        converged=converged,
        tol=tol,
        seconds=seconds,
        history=audience.history,
    )


def _is_time_to_solve(explorer: Explorer, solved_at: int, solved_pairs: int) -> bool:
    """Each dead end that turns up needs a solve, so the wait doubles only while nothing new does."""
    wait = BACKUPS_PER_STATE_BEFORE_SOLVING * len(explorer.labels)
    if explorer.pair_action.size == solved_pairs:
        wait = max(wait, solved_at)
    return bool(explorer.search.counters[BACKUPS] > solved_at + wait)


def _solve_explored(explorer: Explorer, tol: float, doubt: float) -> float:
    """Dead ends and slow loops keep trials going for ever, so solve the explored part outright.

    Its edge pays the heuristic, so the result is optimistic still, up to the error that is returned.
    """
    problem, values, nodes = explorer.envelope()
    reduction = reduce(problem, lambda row: quoted(explorer.labels[nodes[row] // 2]))
    values[reduction.hopeless] = 0.0
    explorer.search.values[nodes[reduction.hopeless]] = -np.inf
    exact = enclose_from(reduction.problem, values, tol / 1000)
    if exact.bound == np.inf:
        return doubt
    live = reduction.problem.states
    explorer.search.values[nodes[live]] = exact.values[live]
    return exact.bound


def _prove(explorer: Explorer, tol: float, doubt: float) -> tuple[float, Flags, float]:
    """The error bound, the states that it covers, and the size of the values."""
    search = explorer.search
    problem, values, nodes = explorer.envelope()
    roots = search.row[explorer.starts]
    choice = search.choice[nodes]
    reached = reached_by(problem, choice, roots[roots != UNEXPLORED].astype(np.uint32))
    gap = distance_to_policy(replace(problem, states=reached), values, choice, tol)
    for node in nodes[reached].tolist():
        if explorer.estimates[node // 2] < search.values[node] - gap - tol:
            state = quoted(explorer.labels[node // 2])
            raise underestimate(state, explorer.estimates[node // 2], f"{search.values[node]:.9g}")
    # Rounding lets each backup sink a little below the optimum.
    bounds, size = ResidualBounds(problem), largest(values)
    sunk = bounds.rounding(size) * min(int(search.counters[BACKUPS]), 2 * bounds.horizon(size))
    covered = explorer.settled() | (search.values == -np.inf)
    covered[nodes[reached]] = True
    return max(gap, sunk + doubt), covered[: 2 * len(explorer.labels) : 2], size


def _arrays(explorer: Explorer) -> dict[str, Any]:
    search, states = explorer.search, slice(0, 2 * len(explorer.labels), 2)
    explored = search.row[states] != UNEXPLORED
    policy: Integers = np.zeros(len(explored), np.int64)
    first = explorer.rows.first_pair[search.row[states][explored]]
    policy[explored] = explorer.pair_action.filled[np.maximum(search.choice[states][explored], first)]
    return {
        "values": search.values[states] + 0.0,
        "policy": policy,
        "backup_counts": search.counts[states].copy(),
        "sweeps": int(search.counters[TRIALS]),
        "backups": int(search.counters[BACKUPS]),
    }


def _publish(audience: Audience, explorer: Explorer, phase: str) -> None:
    if audience.present:
        audience.show(phase=phase, change=np.inf, error_bound=np.inf, **_arrays(explorer))
    if audience.progress_is_due():
        audience.progress(None, f"{len(explorer.labels):,} states")


def solution_of(explorer: Explorer, covered: Flags | None, **fields: Any) -> Solution:
    rows = explorer.rows
    q_values = np.empty(len(rows.reward))
    fill_q_values(rows, explorer.gamma, explorer.search.values, q_values)
    return Solution(
        mdp=explorer.as_mdp(),
        method=METHOD,
        gamma=explorer.gamma,
        covered=np.zeros(len(explorer.labels), bool) if covered is None else covered,
        pair_q_values=explorer.in_order_of_pairs(q_values),
        implicit=True,
        **_arrays(explorer),
        **fields,
    )
