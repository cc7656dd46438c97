"""Stepping a copy of an environment, to see what its `step` really does."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from gym_dp.adapters.simulator import Simulator, step_result
from gym_dp.adapters.wrappers import attributes, layers
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import items_of, run_sums

LONGEST_EPISODE = 2000
SHARE_OF_A_RANDOM_PAIR = 10
# Where environments usually keep their state. Setting it reaches states that random play would not.
STATE_ATTRIBUTES = ("s", "state", "_state", "current_state")

Sample: TypeAlias = tuple[int | None, float, bool]
"""(next_state, reward, terminated), with None for an observation that stands for no state of the model."""
Samples: TypeAlias = dict[tuple[int, int], Counter[Sample]]


class StepSamples:
    """Samples of `step`, by state and action. The environment that was given is left as it is."""

    def __init__(self, simulator: Simulator, mdp: MDP, random: np.random.Generator) -> None:
        """`random` chooses the actions."""
        self.mdp = mdp
        self.played: Samples = defaultdict(Counter)
        self.placed: Samples = defaultdict(Counter)
        """The samples for which the state was set."""
        self.starts: Counter[int | None] = Counter()
        self.unknown_observation: str | None = None
        """The first observation that stood for no state."""
        self.wrapper_change: str | None = None
        """The first time that the wrappers did not pass a step through as it was."""
        self._simulator, self._env, self._owner = simulator, simulator.env, simulator.owner
        *_, self._unwrapped = layers(self._env)
        self._inner_steps: list[tuple[Any, Any]] = []
        if self._owner is not self._env:
            self._record_inner_steps()
        self._random = random
        self._attributes = list(STATE_ATTRIBUTES)
        self._over, self._state = True, 0

    def _record_inner_steps(self) -> None:
        step = self._owner.step

        def noted(action: Any) -> Any:
            result = step(action)
            self._inner_steps.append((action, result))
            return result

        vars(self._owner)["step"] = noted

    def _number(self, observation: Any, terminated: bool = False) -> int | None:
        try:
            return self._simulator.state(observation)
        except (ValueError, TypeError):
            if not terminated:
                self.unknown_observation = self.unknown_observation or f"{observation!r:.80}"
            return None

    def _reset(self) -> None:
        state = self._number(self._simulator.reset())
        self.starts[state] += 1
        self._over, self._state = state is None or bool(self.mdp.terminal[state]), state or 0

    def _step(self, action: int, samples: Samples) -> None:
        state, sent = self._state, self._simulator.action(action)
        self._inner_steps.clear()
        observation, reward, ends, truncated = step_result(self._env.step(sent))
        next_state = self._number(observation, ends)
        wrapped = self._owner is not self._env
        if wrapped and not self.wrapper_change and (change := self._change(sent, next_state, reward, ends)):
            place = f"state {self.mdp.state_names.show(state)}, action {self.mdp.action_names.show(action)}"
            self.wrapper_change = f"{place}: {change}"
        self._state = next_state or 0
        self._over = ends or truncated or next_state is None
        if not ends and next_state is not None and self.mdp.terminal[next_state]:
            self._over, ends = True, self._unmarked_end(state, sent)
        samples[state, action][next_state, reward, ends] += 1

    def _change(self, sent: Any, next_state: int | None, reward: float, terminated: bool) -> str | None:
        """What the wrappers did to the last step. This notices at once what counting would take long to."""
        if len(self._inner_steps) != 1:
            return f"one step became {len(self._inner_steps)}"
        ((taken, result),) = self._inner_steps
        observation, inner_reward, inner_terminated, _ = step_result(result)
        if taken is not sent and not np.array_equal(taken, sent):
            return "another action was taken"
        if inner_reward != reward:
            return f"the reward {inner_reward:g} became {reward:g}"
        if inner_terminated != terminated:
            return f"terminated became {terminated}"
        return "the observation was changed" if self._number(observation, True) != next_state else None

    def _unmarked_end(self, state: int, action: Any) -> bool:
        """The model ends every move into an absorbing state. If P does not say so, `step` need not either."""
        label = self.mdp.state_names.label
        try:
            listed = getattr(self._owner, "P", {})[label(state)][action]
        except LookupError:
            return False
        return any(to == label(self._state) and not ends for _, to, _, ends in listed)

    def play(self, steps: int) -> None:
        """Take random legal actions from the environment's own starts."""
        for step in range(steps):
            draw = self._random.random()
            if self._over or step % LONGEST_EPISODE == 0:
                self._reset()
            if not self._over:
                legal = self.mdp.legal_actions(self._state)
                self._step(legal[int(draw * len(legal))], self.played)
            if not self._over and step < LONGEST_EPISODE:
                self._attributes = list(filter(self._holds_state, self._attributes))

    def _holds_state(self, attribute: str) -> bool:
        held = attributes(self._unwrapped).get(attribute)
        return isinstance(held, int | np.integer | tuple | str) and self._number(held, True) == self._state

    def place(self, pairs: list[tuple[int, int]], steps: int) -> None:
        """Spread the steps over these pairs, by setting the state before each. Call `play` first."""
        self._reset()
        attribute = next(filter(self._holds_state, self._attributes), None)
        if self._over or not pairs or attribute is None:
            return
        held = self._unwrapped.__dict__
        labelled = self._simulator.shows_keys or not isinstance(held[attribute], int | np.integer)
        for state, action in itertools.islice(self._schedule(pairs, steps), steps):
            if self._over:
                self._reset()
            held[attribute], self._state = self.mdp.state_names.label(state) if labelled else state, state
            self._step(action, self.placed)

    def _schedule(self, pairs: list[tuple[int, int]], steps: int) -> Iterator[tuple[int, int]]:
        """Every pair at least once, and most often those of a state with random outcomes."""
        rows = self.mdp.rows
        n_outcomes = run_sums(rows.first_pair, rows.by_pair(np.diff(rows.first_outcome)))
        is_random = n_outcomes > np.diff(rows.first_pair)
        shares = np.cumsum([SHARE_OF_A_RANDOM_PAIR if is_random[state] else 1 for state, _ in pairs])
        extra = np.diff(shares * max(steps - len(pairs), 0) // shares[-1], prepend=0)
        for pair, more in zip(pairs, extra.tolist(), strict=True):
            yield from itertools.repeat(pair, 1 + more)


def reachable_pairs(mdp: MDP, most: int, random: np.random.Generator) -> list[tuple[int, int]]:
    """The states that an episode can be in, with each of their legal actions; just over `most` at most."""
    starts = random.permutation(np.flatnonzero((mdp.start > 0) & ~mdp.terminal))
    waiting: list[int] = starts[: most + 1].tolist()
    met, rows = set(waiting), mdp.rows
    pairs: list[tuple[int, int]] = []
    for state in waiting:
        pairs += [(state, action) for action in mdp.legal_actions(state)]
        if len(pairs) > most:
            break
        own_rows = rows.rows_of(np.arange(*rows.first_pair[state : state + 2]))
        _, outcomes = items_of(rows.first_outcome, own_rows)
        successors = rows.successor[outcomes]
        fresh = set(successors[successors < mdp.n_states].tolist()) - met
        met |= fresh
        waiting += sorted(fresh)
    return pairs
