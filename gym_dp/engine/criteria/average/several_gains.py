"""Models in which the best average differs from state to state.

Every run settles in an end component, within which all states have one gain. What remains is where to
settle, and that is a problem of total reward.
"""

from __future__ import annotations

import numpy as np

from gym_dp.engine.criteria.advantages import advantages
from gym_dp.engine.criteria.average.one_gain import Averages, Groups, settle
from gym_dp.engine.criteria.total.collapse import collapse
from gym_dp.engine.criteria.total.end_components import end_components
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.enclosure import enclose_from
from gym_dp.numerics.arrays import Flags, Indices
from gym_dp.numerics.threads import Workers


def by_end_components(problem: Problem, choice: Indices, tol: float, workers: Workers) -> Averages:
    """The best gains. `relative` holds only within the end components, and `choice` ignores the way there."""
    problem = problem.unshared()
    inner, label = end_components(problem, problem.permitted)
    members = np.unique(problem.pair_state[inner])
    if not len(members):
        return Averages(problem.zero_values(), 0.0, choice, problem.zero_values())
    inside = only(problem, inner).with_states(members)
    own = settle(
        inside, Groups(inside, label), problem.zero_values(), among(problem, inner, choice), tol / 2, workers
    )

    merged, loops = collapse(problem.with_rewards(np.zeros(len(inner))), inner, members, label)
    leaders = loops.leaders
    stay, paid = merged.rows.first_pair[leaders + 1] - 1, np.zeros(len(loops.origin))
    paid[stay] = own.gains[leaders]
    where = enclose_from(merged.with_rewards(paid), problem.zero_values(), tol / 2)
    found = loops.expand(problem, where.choice)
    staying = members[loops.origin[where.choice[loops.leader[members]]] < 0]
    found[staying] = own.choice[staying]
    where.values[members] = where.values[loops.leader[members]]
    return Averages(where.values, own.bound + where.bound, found, own.relative, own.rounds + where.rounds)


def with_best_way_there(problem: Problem, found: Averages, tol: float, workers: Workers) -> Averages:
    """Among the pairs that keep the gain, choose for what is earned before the long run, too."""
    drift, errors = advantages(problem.with_rewards(np.zeros(len(problem.rows.reward))), found.gains, workers)
    keeping = (drift + errors >= -2 * found.bound) | problem.taken(found.choice)
    level = only(problem.with_rewards(problem.rows.reward - found.gains[problem.pair_state]), keeping)
    precision = max(tol, 4 * found.bound)
    tried = settle(level, Groups(level), problem.zero_values(), found.choice, precision, workers, leaks=1)
    return proven_for(problem, found, tried.choice, tol, workers)


def proven_for(problem: Problem, found: Averages, choice: Indices, tol: float, workers: Workers) -> Averages:
    """With this choice instead, if it earns the gains. Losses too small to see in one step may add up."""
    if np.array_equal(choice[problem.states], found.choice[problem.states]):
        return found
    chain = problem.following(problem.taken(choice))
    earned = by_end_components(chain, chain.first_choice(), tol / 8, workers)
    bound = max(float((found.gains - earned.gains).max()) + earned.bound, found.bound)
    return found._replace(choice=choice, bound=bound) if bound <= max(tol, found.bound) else found


def only(problem: Problem, allowed: Flags) -> Problem:
    return problem.with_rewards(np.where(allowed, problem.rows.reward, -np.inf), problem.reward_error)


def among(problem: Problem, allowed: Flags, choice: Indices) -> Indices:
    """The choice, with an allowed pair wherever it has another and there is one."""
    found, pairs = choice.copy(), np.flatnonzero(allowed)[::-1]
    pairs = pairs[~allowed[choice[problem.pair_state[pairs]]]]
    found[problem.pair_state[pairs]] = pairs
    return found
