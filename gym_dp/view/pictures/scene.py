"""What a picture shows, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.labels import Names, printable
from gym_dp.model.layout import Cell, GridLayout, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Flags, Floats, Integers, items_of, owners, run_sums
from gym_dp.view.pictures import style

if TYPE_CHECKING:
    from gym_dp.planning.solution import Solution
    from gym_dp.planning.steps import Step

View: TypeAlias = Literal["values", "q", "backups", "visits"]
VIEWS: dict[View, str] = {"values": "Values", "q": "Q-values", "backups": "Backups", "visits": "Visits"}


@dataclass(frozen=True, eq=False)
class Scene:
    """A model with whatever is known about it. Without values it is the bare model."""

    mdp: MDP
    """At the discount that the values are for."""
    values: Floats | None = None
    policy: NDArray[Any] | None = None
    tie: float | None = None
    """Actions this close to the best are drawn beside the policy's own. None draws the policy alone."""
    backup_counts: Integers | None = None
    blank: Flags | None = None
    """The states that a search has not visited."""
    known_q_values: Floats | None = None
    visits: Floats | None = None
    view: View = "values"

    @staticmethod
    def of(solution: Solution) -> Scene:
        """The scene of a finished run."""
        optimal = solution.converged and not solution.is_evaluation
        optimal &= bool(solution.covered.all())  # A tie with an unproven, optimistic value is no tie.
        unproven = ~solution.covered | (solution.learning_curve is not None)
        unvisited = unproven & (solution.backup_counts == 0) & ~solution.mdp.terminal
        return Scene(
            solution.mdp.replace(gamma=solution.gamma),
            solution.values,
            solution.policy,
            solution.tol if optimal else None,
            solution.backup_counts,
            unvisited if unvisited.any() else None,
            solution.known_q_values,
        )

    @staticmethod
    def at_step(mdp: MDP, step: Step, tie: float | None, *, searches: bool) -> Scene:
        """A run under way. One that `searches` knows nothing of the states that it has not backed up."""
        blank = (step.backup_counts == 0) & ~mdp.terminal if searches else None
        return Scene(mdp, step.values, step.policy, tie, step.backup_counts, blank, step.q_values)

    @property
    def has_actions(self) -> bool:
        return self.policy is not None or self.tie is not None

    @cached_property
    def numbers(self) -> Floats | None:
        """What this view shows for each state, NaN where there is nothing to show."""
        shown = {"backups": self.backup_counts, "visits": self.visits}.get(self.view, self.values)
        if shown is None:
            return None
        numbers = shown.astype(np.float64)
        if self.blank is not None:
            numbers[self.blank] = np.nan
        if isinstance(layout := self.mdp.layout, GridLayout):
            cells = layout.cells.ravel()
            numbers[(cells == Cell.WALL) | (cells == Cell.CLIFF)] = np.nan
        return numbers

    @cached_property
    def track_numbers(self) -> Floats:
        """For each cell of a racetrack, its best value over all velocities, or the sum of their counts."""
        layout = self.mdp.layout
        assert isinstance(layout, TrackLayout)
        by_cell = np.full(layout.cells.shape, np.nan)
        if self.numbers is not None:
            known = (layout.cars[:, 0] >= 0) & ~np.isnan(self.numbers)
            places = layout.cars[known, 1], layout.cars[known, 0]
            if counts := self.ramp is style.COUNTS:
                by_cell[places] = 0
            (np.add if counts else np.fmax).at(by_cell, places, self.numbers[known])
        return by_cell

    @cached_property
    def range(self) -> tuple[float, float]:
        """The two ends of the colour scale."""
        if self.numbers is None:
            return 0.0, 0.0
        on_track = isinstance(self.mdp.layout, TrackLayout)
        low, high = style.finite_range(self.track_numbers if on_track else self.numbers)
        return (low if self.ramp is style.VALUES else 0.0), high

    @cached_property
    def has_hopeless(self) -> bool:
        return self.numbers is not None and bool((self.numbers == -np.inf).any())

    @cached_property
    def has_blanks(self) -> bool:
        return self.blank is not None and bool(self.blank.any())

    @property
    def ramp(self) -> style.Ramp:
        return style.COUNTS if self.view in ("backups", "visits") else style.VALUES

    def shade(self, numbers: Any) -> NDArray[np.uint8]:
        return style.shade(numbers, *self.range, self.ramp)

    def q_values(self, states: Integers) -> Floats:
        """Q for these states alone, so that a frame costs what is on screen. NaN marks an illegal action."""
        if self.known_q_values is not None:
            return np.where(self.mdp.legal[states], self.known_q_values[states], np.nan)
        assert self.values is not None
        rows, n_states = self.mdp.rows, self.mdp.n_states
        first_pair, pairs = items_of(rows.first_pair, states)
        first_outcome, outcomes = items_of(rows.first_outcome, pairs)
        successor = rows.successor[outcomes]
        ahead = np.where(
            (successor < n_states) & (self.mdp.gamma > 0), self.values[successor % n_states], 0.0
        )
        table = np.full((len(states), self.mdp.n_actions), np.nan)
        future = run_sums(first_outcome, rows.probability[outcomes] * ahead)
        table[owners(first_pair), self.mdp.pair_action[pairs]] = rows.reward[pairs] + self.mdp.gamma * future
        return table

    def chosen(self, states: Integers) -> Flags:
        """For these states, the actions to mark: the policy's, and any that tie for the best."""
        marked: Flags = np.zeros((len(states), self.mdp.n_actions), bool)
        if self.policy is not None:
            own = self.policy[states]
            marked = own > 0 if own.ndim == 2 else own[:, None] == np.arange(self.mdp.n_actions)
        if self.tie is not None and self.values is not None:
            q_values = self.q_values(states)
            best = np.fmax.reduce(q_values, axis=1, keepdims=True)
            marked = marked | (q_values >= best - self.tie - 1e-14 * np.abs(best))
        marked[self.mdp.terminal[states]] = False
        if self.values is not None:
            marked[self.values[states] == -np.inf] = False
        if self.blank is not None:
            marked[self.blank[states]] = False
        return marked


class Walk(NamedTuple):
    """An agent on its way."""

    trail: Sequence[int]
    """The states so far. The last is where the agent is, or is about to be."""
    action: int | None = None
    progress: float = 1.0
    """How much of the last move has been made, from 0 to 1."""


def name_of(names: Names, number: int) -> str:
    """A state or an action in a picture."""
    return printable(names.label(number))[:80]


def state_name(mdp: MDP, state: int) -> str:
    """Like `name_of`, but a cell with no label goes by its row and column."""
    if isinstance(mdp.layout, GridLayout) and mdp.state_labels is None:
        return str(divmod(int(state), mdp.layout.cells.shape[1]))
    return name_of(mdp.state_names, state)


def action_name(mdp: MDP, action: int) -> str:
    """Like `name_of`, but a bare number says what it counts, as in "stake 3"."""
    name = name_of(mdp.action_names, action)
    return f"{getattr(mdp.layout, 'action_name', 'action')} {name}" if name.lstrip("-").isdecimal() else name


def shortened(text: str, letters: int) -> str:
    """Cut in the middle, since labels often differ only at their end."""
    return text if len(text) <= letters else f"{text[: letters // 2]}…{text[letters // 2 + 1 - letters :]}"
