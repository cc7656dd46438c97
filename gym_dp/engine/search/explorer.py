"""The part of an `ImplicitMDP` that a search has met so far."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from gym_dp.engine.criteria import kind_of_problem
from gym_dp.engine.problem import Problem, state_list
from gym_dp.engine.search.labelling import SOLVED, UNEXPLORED, Search, new_search
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.errors import ModelError
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.labels import Names, quoted
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Rows, make_rows
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, owners, run_sums
from gym_dp.numerics.stack import Stack, empty_stack


class _Growing:
    """An array with room to append to."""

    def __init__(self, dtype: type, *items: float) -> None:
        self.array: np.ndarray = np.zeros(64, dtype)
        self.size = 0
        self.extend(list(items))

    def extend(self, items: list[Any]) -> None:
        end = self.size + len(items)
        if end > len(self.array):
            self.array = np.resize(self.array, 2 * end)
        self.array[self.size : end], self.size = items, end

    @property
    def filled(self) -> np.ndarray:
        return self.array[: self.size]


class Explorer:
    """Numbers states as they turn up. State `k` is node `2k`, and ending in it is node `2k + 1`."""

    def __init__(self, model: ImplicitMDP, heuristic: object, gamma: float) -> None:
        if heuristic is None or not (callable(heuristic) or np.ndim(heuristic) == 0):  # type: ignore[arg-type]
            raise ValueError(
                "an ImplicitMDP needs heuristic=, a function of the state that is never below its optimal "
                "value, or with minimize never above its least cost: a distance that is never too long, or 0"
            )
        self.model, self.gamma = model, gamma
        self._heuristic: Callable[[Any], Any] = heuristic if callable(heuristic) else lambda _: heuristic
        self.states: dict[Hashable, int] = {}
        self.labels: list[Hashable] = []
        self.actions: dict[Hashable, int] = {}
        self.estimates: dict[int, float] = {}
        self.reward_error = 0.0
        self._first_pair, self._first_outcome = _Growing(np.uint32, 0), _Growing(np.uint32, 0)
        self._successor, self._probability = _Growing(np.uint32), _Growing(np.float64)
        self._reward, self._outcome_reward = _Growing(np.float64), _Growing(np.float64)
        self.pair_action, self._row_node = _Growing(np.uint32), _Growing(np.uint32)
        self._kind, nothing = kind_of_problem(gamma), np.empty(0, np.uint32)
        self.search = new_search(np.zeros(0), np.zeros(0, np.int64), np.zeros(0, bool), nothing)
        self.starts = np.array(
            [self.node(state) for state, p in model.start_probabilities.items() if p], np.uint32
        )
        self.search = self.search._replace(starts=Stack(self.starts.copy(), np.array([len(self.starts)])))

    @property
    def rows(self) -> Rows:
        parts = self._first_pair, self._first_outcome, self._successor, self._probability, self._reward
        return make_rows(*(part.filled for part in parts))

    def node(self, state: Hashable, terminated: bool = False) -> int:
        number = self.states.get(state)
        if number is None:
            number = self.states[state] = len(self.labels)
            self.labels.append(state)
            if number >= self.model.max_states:
                raise ModelError(
                    f"the search has met more than {self.model.max_states:,} states. Give it a tighter "
                    "heuristic, or raise the ImplicitMDP's max_states"
                )
            if 2 * number >= len(self.search.values):
                self.search = _enlarged(self.search)
        if not terminated and number not in self.estimates:
            estimate = self.estimates[number] = self.model.signed(float(self._heuristic(state)))
            if not estimate < math.inf:
                raise ValueError(f"the heuristic is {self.model.signed(estimate)} for state {quoted(state)}")
            self.search.values[2 * number] = estimate if self.gamma else 0.0
            if reason := self._kind.refuse_in_search(-math.inf, estimate):
                raise ValueError(f"state {quoted(state)}: {reason}")
        return 2 * number + terminated

    def explore(self, node: int) -> None:
        """Ask the model about a state, and add its row."""
        state = self.labels[node // 2]
        table = self.model.expand(state)
        if all(to == state and pay == 0 for outcomes in table.values() for _, to, pay, _ in outcomes):
            self.search.values[node], self.search.label[node] = 0.0, SOLVED
            return
        rewards: list[float] = []
        ends: list[int] = []
        for action, outcomes in table.items():
            terms = [chance * pay for chance, _, pay, _ in outcomes]
            rewards.append(reward := math.fsum(terms))
            self.reward_error = max(
                self.reward_error, 4 * ROUNDING * (math.fsum(map(abs, terms)) - abs(reward))
            )
            if reason := self._kind.refuse_in_search(reward, 0.0):
                raise ModelError(f"state {quoted(state)}, action {quoted(action)}: {reason}")
            ends.append((ends[-1] if ends else self._successor.size) + len(outcomes))
        flat = [outcome for outcomes in table.values() for outcome in outcomes]
        self._successor.extend([self.node(to, terminated) for _, to, _, terminated in flat])
        self._probability.extend([outcome[0] for outcome in flat])
        self._outcome_reward.extend([outcome[2] for outcome in flat])
        self._first_outcome.extend(ends)
        self._reward.extend(rewards)
        self.pair_action.extend([self.actions.setdefault(action, len(self.actions)) for action in table])
        self._first_pair.extend([self._reward.size])
        self.search.row[node] = self._row_node.size
        self._row_node.extend([node])

    def by_state(self, by_node: np.ndarray) -> np.ndarray:
        return by_node[: 2 * len(self.labels) : 2]

    def settled(self) -> np.ndarray:
        """The nodes whose values need no search: ends, and terminal states."""
        return np.asarray((self.search.label == SOLVED) & (self.search.row == UNEXPLORED))

    def envelope(self) -> tuple[Problem, Floats, Indices]:
        """The explored states as a problem that pays the heuristic on leaving; its values; its nodes."""
        rows, values, nodes = self.rows, self.search.values, self._row_node.filled
        row = self.search.row[rows.successor]
        outside = (row == UNEXPLORED) | (values[rows.successor] == -np.inf)
        beyond = np.where(outside, rows.probability * values[rows.successor], 0.0)
        reward = rows.reward + self.gamma * run_sums(rows.first_outcome, beyond)
        successor = np.where(outside, len(nodes), row)
        inner = make_rows(rows.first_pair, rows.first_outcome, successor, rows.probability, reward)
        live = values[nodes] > -np.inf
        own = np.append(np.where(live, values[nodes], 0.0), np.zeros(len(nodes)))
        return self._kind(inner, self.gamma, state_list(live), self.reward_error), own, nodes

    def as_mdp(self) -> MDP:
        """The explored part, in which the states at the edge have no actions."""
        rows = self.rows
        pair = owners(rows.first_outcome)
        state = self._row_node.filled[owners(rows.first_pair)] // 2
        start = np.zeros(len(self.labels))
        start[self.starts // 2] = [p for p in self.model.start_probabilities.values() if p]
        return from_outcomes(
            Names("state", len(self.labels), self.labels),
            Names("action", len(self.actions) or 1, list(self.actions) or None),
            state[pair],
            self.pair_action.filled[pair],
            rows.successor // 2,
            rows.probability,
            self._outcome_reward.filled,
            rows.successor % 2 == 1,
            gamma=self.gamma,
            start=start,
        ).edited(minimize=self.model.minimize)

    def in_order_of_pairs(self, by_pair: Floats) -> Floats:
        """From the order in which the pairs were met to their order in `as_mdp`."""
        state = self._row_node.filled[owners(self._first_pair.filled)]
        return np.asarray(by_pair[np.lexsort((self.pair_action.filled, state))])


def _enlarged(search: Search) -> Search:
    added = max(64, len(search.values))
    more = new_search(
        np.zeros(added), np.full(added, UNEXPLORED), np.arange(added) % 2 == 1, search.starts.items
    )
    by_node = Search._fields[: Search._fields.index("wanted")]
    longer: dict[str, Any] = {name: np.append(getattr(search, name), getattr(more, name)) for name in by_node}
    return search._replace(**longer, wanted=empty_stack(len(longer["values"])))
