"""From a solution to its rules."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.analysis.choices import best_of, has_choice, q_values_by_time, taken_by, ways_out
from gym_dp.analysis.rules.boxes import ANY, few_boxes
from gym_dp.analysis.rules.options import Options
from gym_dp.analysis.rules.result import Rule, Rules
from gym_dp.analysis.rules.wording import as_rules
from gym_dp.engine.bellman import ties
from gym_dp.engine.solution import Solution
from gym_dp.model.axes import Axis
from gym_dp.model.coordinates import Coordinates, coordinates_of, numbers_in, one_axis
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import counted
from gym_dp.numerics.arrays import Flags, Floats, Integers, owners

MOST_RANGES = 40
MOST_DECISIONS = 20_000_000
MOST_REPAIRS = 4


def rules(solution: Solution, most: int = MOST_RANGES) -> Rules:
    """The policy as at most `most` ranges of the states' axes, and of the steps left under a horizon.

    The rules of an optimal solution may take any action that ties for the best, which keeps them few. Those
    of any other take the policy's own, with their chances where it chooses at random. They say nothing of
    terminal or hopeless states.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> rules(dp.solve(gym.make("RecyclingRobot-v0")))
    high: search
    low: recharge
    """
    most, mdp = checked_count("most", most, 1), solution.mdp
    own, mixtures = _actions_of(solution)
    if own.size > MOST_DECISIONS:
        raise ValueError(
            f"rules cover at most {MOST_DECISIONS:,} decisions, and this policy has {own.size:,}; "
            "look actions up with action_of"
        )
    # A state that is terminal in the first period may have moves in a later one.
    wanted = np.tile(has_choice(solution) | solution.by_period, (len(own), 1))
    wanted[-1] = has_choice(solution)
    if solution.by_period:
        wanted &= ~(mdp.terminal & ~own.any(axis=0) & _only_waits(solution))
    pinned = np.full(own.shape, len(mixtures) > 0 or not _is_optimal(solution))
    for repairs in range(MOST_REPAIRS + 1):
        found = _covering(solution, *_acceptable(solution, own, wanted, pinned), mixtures, most)
        if found is None:
            return Rules(
                (),
                None,
                f"This policy has no short form: it takes more than {counted(most, 'range')}. "
                "to_frame() lists it, and plot() draws it.",
            )
        listed, policy = found[0], np.where(wanted, found[1].reshape(own.shape), own)
        if pinned.all() or not (looping := _looping(solution, policy[0])).any():
            break
        pinned |= looping | (repairs == MOST_REPAIRS - 1)
    left_out = int(np.count_nonzero(solution.unadvised & ~mdp.terminal))
    note = f"No advice for {counted(left_out, 'state')}: hopeless, or not searched." * bool(left_out)
    if not wanted.any() and not note:
        note = "There is nothing to decide."
    if len(mixtures):
        return Rules(tuple(listed), solution.policy, note)
    return Rules(tuple(listed), policy if solution.policies is not None else policy[0], note)


def _actions_of(solution: Solution) -> tuple[NDArray[Any], Floats]:
    """A row for each number of steps left, or just one; and the mixtures of actions, numbered after them."""
    policy = solution.policy
    if solution.temperature:
        raise ValueError(
            "a policy with a temperature has no rules, since it chooses at random in every state; "
            "solve without it, or list the probabilities with to_frame()"
        )
    if policy.ndim == 1:
        return policy[None] if solution.policies is None else solution.policies, np.empty((0, 0))
    actions, random = policy.argmax(axis=1), (np.count_nonzero(policy, axis=1) > 1) & has_choice(solution)
    mixtures, which = np.unique(policy[random], axis=0, return_inverse=True)
    actions[random] = solution.mdp.n_actions + which.ravel()
    return actions[None], mixtures


def _only_waits(solution: Solution) -> Flags:
    """The states whose values are those of doing nothing until the final payment."""
    assert solution.stage_values is not None
    later, now = solution.stage_values[:-1], solution.stage_values[1:]
    return np.asarray(np.isclose(now, solution.gamma * later, rtol=1e-14, atol=0).all(axis=0))


def _is_optimal(solution: Solution) -> bool:
    proven = solution.converged and bool(solution.covered.all()) and solution.known_q_values is None
    # Within limits, a tie may spend more. By period, the later models are no longer at hand to tell ties.
    plain = not (solution.is_evaluation or solution.limits or solution.by_period)
    return proven and plain and isinstance(solution.mdp, MDP)


def _acceptable(solution: Solution, own: Integers, wanted: Flags, pinned: Flags) -> tuple[Integers, Integers]:
    """Decisions, numbered by steps left and then by state, each with an action that a rule may take."""
    mdp, state = solution.mdp, owners(solution.mdp.first_pair).astype(np.int64)
    decisions, actions = [np.flatnonzero(wanted)], [own[wanted].astype(np.int64)]
    for time, q_values in enumerate(() if pinned.all() else q_values_by_time(solution)):
        tied = ties(q_values, best_of(mdp, q_values), solution.tol) & (wanted & ~pinned)[time, state]
        tied &= ~taken_by(mdp, own[time])
        decisions.append(time * mdp.n_states + state[tied])
        actions.append(mdp.pair_action[tied].astype(np.int64))
    return np.concatenate(decisions), np.concatenate(actions)


def _covering(
    solution: Solution, decisions: Integers, actions: Integers, mixtures: Floats, most: int
) -> tuple[list[Rule], Integers] | None:
    """The rules, and the action that they take at each decision. States off the axes go by their labels."""
    if len(mixtures) > most:
        return None
    mdp, by_label = solution.mdp, one_axis(solution.mdp)
    by_axes = found if (found := coordinates_of(mdp)).is_dense else by_label
    placed = by_axes.places[decisions % mdp.n_states, 0] >= 0
    has_ties = np.bincount(decisions)[decisions] > 1
    listed: list[Rule] = []
    policy = np.zeros(mdp.n_states * (solution.horizon or 1), np.int64)
    for coordinates, part in (by_axes, placed), (by_label, ~placed):
        if not part.any():
            continue
        if solution.horizon:
            coordinates = coordinates.over_time(range(1, solution.horizon + 1))
        coordinates = _rising(coordinates)
        options, places = Options(mdp, coordinates, mixtures), coordinates.places[decisions[part]]
        sets = np.zeros(coordinates.shape, object)
        # Under a horizon, the same state and action come up again and again.
        pairs = decisions[part] % mdp.n_states * (mdp.n_actions + len(mixtures)) + actions[part]
        _, once, which = np.unique(pairs, return_index=True, return_inverse=True)
        own, tied = options.sets(actions[part][once], places[once])[which], has_ties[part]
        sets[tuple(places.T)] = own
        np.bitwise_or.at(sets, tuple(places[tied].T), own[tied])
        sets[sets == 0] = ANY
        if (boxes := few_boxes(sets, most)) is None:
            return None
        most -= len(boxes)
        chosen, advised = np.full(sets.shape, -1), []
        for spans, shared in boxes:
            option = (shared & -shared).bit_length() - 1
            chosen[tuple(slice(span.start, span.stop) for span in spans)] = option
            advised.append((tuple(map(tuple, spans)), options.advice(option)))
        taken = (np.array(options.that_give(actions[part], places)) == chosen[tuple(places.T)]).any(axis=0)
        policy[decisions[part][taken]] = actions[part][taken]
        worded = as_rules(coordinates.axes, advised)
        if not part.all():
            rest = "any other state" if part is not placed else "any state on the axes"
            worded = [rule if rule.where else rule._replace(condition=rest) for rule in worded]
        listed += worded
    return listed, policy


def _rising(found: Coordinates) -> Coordinates:
    """With numbers in order, so that "2 to 5" means all that lie between."""
    axes, places = list(found.axes), found.places.copy()
    for at, axis in enumerate(axes):
        if (numbers := numbers_in(axis.values)) is not None:
            order = np.argsort(numbers)
            axes[at] = Axis(axis.name, tuple(axis.values[place] for place in order.tolist()))
            places[:, at] = np.argsort(order)[places[:, at]]
    return replace(found, axes=tuple(axes), places=places)


def _looping(solution: Solution, policy: Integers) -> Flags:
    """The states from which tied actions would go round for ever, and so not earn the values."""
    mdp = solution.mdp.known()
    if solution.gamma < 1 or solution.policies is not None or solution.criterion == "average":
        return np.zeros(mdp.n_states, bool)
    resting = ~has_choice(solution) | (np.abs(solution.values) <= solution.tol)
    return ~resting & (ways_out(mdp, taken_by(mdp, policy), resting) < 0)
