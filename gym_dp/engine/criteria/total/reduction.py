"""What exists at gamma = 1, decided once for all planners.

The result is a stochastic shortest path problem: every state can surely end, and every policy that does
not loses without bound. There the Bellman equation has one solution, which every method converges to.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from gym_dp.engine.bellman import fill_q_values
from gym_dp.engine.components import components_of, graph_of, sealed_states
from gym_dp.engine.criteria.total.collapse import Collapse, collapse
from gym_dp.engine.criteria.total.end_components import end_components, prune
from gym_dp.engine.graph import (
    UNREACHED,
    distances_to,
    never_ending,
    predecessors,
)
from gym_dp.engine.improvement import evaluate_choice, fingerprint, improve
from gym_dp.engine.problem import Problem, state_list
from gym_dp.engine.reduction import Reduction
from gym_dp.model.errors import UnboundedError
from gym_dp.model.rows import make_rows
from gym_dp.numerics.arrays import Flags, Floats, Indices, distinct, items_of, offsets

# A loop counts as breaking even if it loses less than this share of the rewards that pass through it.
BREAK_EVEN = 1e-11


@dataclass(eq=False)
class LoopReduction(Reduction):
    """One in which each zero-reward loop is collapsed."""

    loops: Collapse = field(kw_only=True)

    @property
    def merged_states(self) -> Indices:
        return self.loops.members

    def leaders_of(self, states: Indices) -> Indices:
        return np.asarray(self.loops.leader[states])

    def original_pair(self, pair: int) -> int:
        return int(self.loops.origin[pair])

    def reduced_pairs(self, original: Flags) -> Flags:
        return np.asarray(original[self.loops.origin] & (self.loops.origin >= 0))

    def original_choice(self, choice: Indices, values: Floats, slack: float | None = None) -> Indices:
        """Given a `slack`, it leaves a loop wherever that is as good as staying."""
        if slack is None:
            return self.loops.expand(self.original, choice)
        return self.loops.expand(self.original, self._leaving(choice, values, slack), values)

    def _leaving(self, choice: Indices, values: Floats, slack: float) -> Indices:
        problem, leaders = self.problem, self.loops.leaders
        staying = leaders[self.loops.origin[choice[leaders]] < 0]
        if not len(staying):
            return choice
        q_values = np.empty(len(problem.rows.reward))
        fill_q_values(problem.rows, 1.0, values, q_values)
        _, exits = items_of(problem.rows.first_pair, staying)
        exits = exits[
            (self.loops.origin[exits] >= 0) & (q_values[exits] >= -slack) & problem.permitted[exits]
        ]
        if not len(exits):
            return choice
        exits = exits[np.argsort(q_values[exits], kind="stable")]
        leaving = choice.copy()
        leaving[problem.pair_state[exits]] = exits
        stuck = never_ending(problem, problem.taken(leaving))
        leaving[stuck] = choice[stuck]
        # Small losses could add up over many loops, so the new policy has to prove itself.
        earned = values.copy()
        evaluate_choice(problem, leaving, earned, 0.0)
        return leaving if (values - earned).max() <= 2 * slack else choice


def reduce(problem: Problem, name: Callable[[int], str]) -> Reduction:
    """Analyse the loops of an undiscounted problem. `name` writes a state for an error message."""
    if not len(problem.states):
        return Reduction(problem, problem)
    reduced, loops = problem, None
    if problem.reward_range[1] >= 0:
        parts = components_of(problem, graph := graph_of(problem))
        inner, label = end_components(problem, problem.permitted & (problem.rows.reward >= 0), parts)
        members = distinct(problem.states_of(pairs := np.flatnonzero(inner))).astype(np.uint32)
        if len(gaining := pairs[problem.rows.reward[pairs] > 0]):
            raise unbounded(name(int(problem.states_of(gaining)[0])), "gains reward")
        if len(members):
            reduced, loops = collapse(problem, inner, members, label)
        _refuse_mixed_loops(reduced, name)
        # If every component has a way out, or a loop to rest in, then no state is hopeless.
        sealed = parts.label[:-1][sealed_states(graph, parts)]
        if np.isin(sealed, parts.label[members]).all() and problem.rows.reward.min() > -np.inf:
            if loops is None:
                return Reduction(problem, problem, known_components=parts)
            return LoopReduction(reduced, problem, known_components=parts, loops=loops)
    lists = predecessors(reduced)
    steps = distances_to(lists, [problem.n_states]).steps
    hopeless = problem.states[steps[problem.states] == UNREACHED]
    # Walled-off states need only be left out. Those that can be entered make some actions too risky.
    if entered := len(hopeless) and len(distances_to(lists, hopeless).order) > len(hopeless):
        hopeless = _not_sure_to_end(reduced, hopeless)
    original = _without(problem, hopeless, bool(entered))
    known = None if entered else lists
    if loops is None:
        return Reduction(original, original, hopeless, known)
    safe = _without(reduced, hopeless, bool(entered)).with_states(original.states)
    return LoopReduction(safe, original, hopeless, known, loops=loops)


def unbounded(state: str, behaviour: str) -> UnboundedError:
    return UnboundedError(
        f"at gamma = 1 there is no total reward: state {state} lies on a loop that {behaviour} for ever. "
        'Use a gamma below 1, a horizon, or criterion="average" for the reward per step'
    )


def _lasting(problem: Problem) -> Flags:
    return np.asarray(problem.permitted & (problem.ending_probability == 0))


def _refuse_mixed_loops(problem: Problem, name: Callable[[int], str]) -> None:
    """Where a loop has both gains and costs, only its best average reward tells.

    Let the agent quit at any time for 0, and tilt the rewards slightly upwards. Policy iteration from
    "quit" then reaches a policy that never quits if, and only if, some loop does not lose.
    """
    rows, (lowest, highest) = problem.rows, problem.reward_range
    if not lowest < 0 < highest or not (_lasting(problem) & (rows.reward > 0)).any():
        return
    inside, label = end_components(problem, problem.permitted)
    mixed = np.isin(label, label[problem.pair_state[inside & (rows.reward > 0)]])
    inside &= mixed[problem.pair_state]
    if not inside.any():
        return
    at_pair = rows.first_pair[:-1].astype(np.intp)
    at_outcome = rows.first_outcome[at_pair].astype(np.intp)
    tilted = np.where(inside, rows.reward + BREAK_EVEN * np.abs(rows.reward), -np.inf)
    with_quitting = make_rows(
        offsets(np.diff(rows.first_pair) + 1),
        offsets(np.insert(np.diff(rows.first_outcome), at_pair, 1)),
        np.insert(rows.successor, at_outcome, problem.n_states),
        np.insert(rows.probability, at_outcome, 1.0),
        np.insert(tilted, at_pair, 0.0),
    )
    game = type(problem)(with_quitting, 1.0, state_list(mixed))
    values, choice = game.zero_values(), game.first_choice()
    seen = set()
    while improve(game, choice, values, 0.0) > 0 and (key := fingerprint(choice)) not in seen:
        seen.add(key)
        if len(stuck := never_ending(game, game.taken(choice))):
            on_loop, _ = end_components(game, game.taken(choice) & np.isin(game.pair_state, stuck))
            state = int(game.pair_state[np.argmax(on_loop)])
            raise unbounded(name(state), "gains, or breaks even on rewards that are not zero,")
        evaluate_choice(game, choice, values, 0.0)


def _not_sure_to_end(problem: Problem, hopeless: Indices) -> Indices:
    """The states that cannot end, and those that cannot avoid the risk of getting there."""
    allowed = problem.permitted.copy()
    while True:
        allowed[items_of(problem.rows.first_pair, hopeless)[1]] = False
        prune(problem, allowed)
        known, hopeless = len(hopeless), never_ending(problem, allowed)
        if len(hopeless) == known:
            return hopeless


def _without(problem: Problem, hopeless: Indices, entered: bool) -> Problem:
    if not len(hopeless):
        return problem
    among = np.zeros(2 * problem.n_states, bool)
    among[hopeless] = True
    if entered:
        reward = problem.rows.reward.copy()
        reward[problem.rows_with(np.flatnonzero(among[problem.rows.successor]))] = -np.inf
        problem = problem.with_rewards(reward, problem.reward_error)
    return replace(problem, states=problem.states[~among[problem.states]])
