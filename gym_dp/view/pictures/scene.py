"""What a picture shows, as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.options import objectives_in
from gym_dp.model.layout import Cell, GridLayout, TableLayout, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats, Integers, items_of, owners, run_sums
from gym_dp.view.pictures import style

if TYPE_CHECKING:
    from gym_dp.engine.driver.listeners import Step
    from gym_dp.engine.solution import Solution

View: TypeAlias = Literal["values", "q", "backups", "visits"]
VIEWS: dict[View, str] = {"values": "Values", "q": "Q-values", "backups": "Backups", "visits": "Visits"}

QUANTITIES = {"values": "value", "q": "Q-value", "backups": "backups", "visits": "expected visits"}


class Scale(NamedTuple):
    """What the colours of a picture mean."""

    name: str = ""
    ends: tuple[float, float] = 0.0, 0.0
    ramp: style.Ramp = style.VALUES
    has_hopeless: bool = False
    has_blanks: bool = False
    usual: tuple[float, float] = 0.0, 0.0
    """The range that decides the colour of a value, whatever the `ends` are just now."""
    of_costs: bool = False
    """A cost has the colour of a reward with the opposite sign."""

    @property
    def hopeless(self) -> str:
        return "∞" if self.of_costs else "−∞"

    def shade(self, numbers: Any) -> NDArray[np.uint8]:
        if self.of_costs:
            return style.signed_shade(np.negative(numbers), -self.usual[1], -self.usual[0])
        if self.ramp is style.VALUES:
            return style.signed_shade(numbers, *self.usual)
        return style.shade(numbers, *self.ends, self.ramp)


NO_SCALE = Scale()


class Pairs(NamedTuple):
    """Actions of some states, ordered by state and then by action."""

    row: Integers
    """The place of each one's state among the states that were asked about."""
    action: Integers


@dataclass(frozen=True, eq=False)
class Scene:
    """A model with whatever is known about it. Without values it is the bare model."""

    mdp: Outline
    """At the discount that the values are for."""
    values: Floats | None = None
    """Costs, like the Q-values, if the model has those."""
    policy: NDArray[Any] | None = None
    tie: float | None = None
    """Actions this close to the best are drawn beside the policy's own. None draws the policy alone."""
    backup_counts: Integers | None = None
    blank: Flags | None = None
    """The states that a search has not visited."""
    known_q_values: Floats | None = None
    is_evaluation: bool = False
    """Whether the values are the policy's own, so that a backup averages over it."""
    pair_q_values: Floats | None = None
    """Where they do not follow from the values, as under a horizon."""
    table: TableLayout | None = None
    """The states to draw, if axes were chosen."""
    objective: str = ""
    """The option that set one other than the sum of the rewards. The usual backup does not hold there."""
    quantity: str = ""
    """What the values are, if they are neither plain values nor costs."""
    view: View = "values"
    numbers: Floats | None = None
    """What the view shows for each state, NaN where there is nothing. `showing` sets this and the rest."""
    cell_numbers: Floats | None = None
    """The same for each cell of a map."""
    scale: Scale = NO_SCALE

    @staticmethod
    def of(solution: Solution) -> Scene:
        """The scene of a finished run."""
        optimal = solution.converged and not solution.is_evaluation
        optimal &= bool(solution.covered.all())  # A tie with an unproven, optimistic value is no tie.
        unproven = ~solution.covered | (solution.learning_curve is not None)
        unvisited = unproven & (solution.backup_counts == 0) & ~solution.mdp.terminal
        objective = objective_in(solution.objective)
        optimal &= objective in ("", "criterion")
        values, quantity = solution.values, solution.value_name * (objective == "criterion")
        gains = values[~solution.mdp.terminal]
        if quantity and np.ptp(gains if len(gains) else 0) <= 2 * max(solution.tol, solution.error_bound):
            # Where every state has the same average, it is the bias that tells them apart.
            assert solution.relative_values is not None
            values = solution.relative_values
            quantity = "relative cost" if solution.mdp.minimize else "relative value"
        has_own_q = objective in ("criterion", "temperature") and isinstance(solution.mdp, MDP)
        return Scene(
            solution.mdp.replace(gamma=solution.gamma),
            values,
            policy_to_draw(solution.policy, objective),
            tie=solution.tol if optimal else None,
            backup_counts=solution.backup_counts,
            blank=unvisited if unvisited.any() else None,
            known_q_values=solution.known_q_values,
            is_evaluation=solution.is_evaluation,
            pair_q_values=solution.q_by_pair if has_own_q else solution.pair_q_values,
            objective=objective,
            quantity=quantity,
        )

    @staticmethod
    def at_step(mdp: Outline, step: Step, tie: float | None, *, searches: bool, objective: str) -> Scene:
        """A run under way. One that `searches` knows nothing of the states that it has not backed up."""
        blank = (step.backup_counts == 0) & ~mdp.terminal if searches else None
        quantity = ("average cost" if mdp.minimize else "average") * (objective == "criterion")
        return Scene(
            mdp,
            step.values,
            policy_to_draw(step.policy, objective),
            tie=None if objective else tie,
            backup_counts=step.backup_counts,
            blank=blank,
            known_q_values=step.q_values,
            objective=objective,
            quantity=quantity,
        )

    @property
    def has_actions(self) -> bool:
        return self.policy is not None or self.tie is not None

    @property
    def value_name(self) -> str:
        return self.quantity or ("cost" if self.mdp.minimize else "value")

    @property
    def counts(self) -> bool:
        """Whether the numbers count something, and are no values."""
        return self.view in ("backups", "visits")

    def showing(
        self,
        view: View,
        visits: Floats | None = None,
        ends: tuple[float, float] | None = None,
        usual: tuple[float, float] | None = None,
    ) -> Scene:
        """The scene with the numbers of a view, on a scale that spans them unless its `ends` are given.

        Scenes with the same `usual` range give a value the same colour.
        """
        shown = {"backups": self.backup_counts, "visits": visits}.get(view, self.values)
        scene = replace(self, view=view)
        if shown is None:
            return scene
        numbers, layout, by_cell = shown.astype(np.float64), self.mdp.layout, None
        if self.blank is not None:
            numbers[self.blank] = np.nan
        if isinstance(layout, GridLayout):
            layout = layout.holding(len(numbers))
            fits = len(numbers) == layout.cells.size
            by_cell = (numbers if fits else np.resize(numbers, layout.cells.size)).reshape(layout.cells.shape)
            by_cell[(layout.cells == Cell.WALL) | (layout.cells == Cell.CLIFF)] = np.nan
        elif isinstance(layout, TrackLayout):
            by_cell = _over_velocities(layout, numbers, scene.counts)
        low, high = style.finite_range(numbers if by_cell is None else by_cell)
        of_costs = self.mdp.minimize and not scene.counts
        scale = Scale(
            name=self.value_name if view == "values" else "Q-cost" if of_costs else QUANTITIES[view],
            ends=ends or (0.0 if scene.counts else low, high),
            ramp=style.COUNTS if scene.counts else style.VALUES,
            has_hopeless=bool((numbers == (np.inf if of_costs else -np.inf)).any()),
            has_blanks=self.blank is not None and bool(self.blank.any()),
            usual=usual or ends or (low, high),
            of_costs=of_costs,
        )
        return replace(scene, numbers=numbers, cell_numbers=by_cell, scale=scale)

    def q_values(self, states: Integers) -> tuple[Pairs, Floats]:
        """The legal actions of these states alone, so that a frame costs what is on screen, and their Q."""
        mdp = self.mdp
        first_pair, numbers = items_of(mdp.first_pair, states)
        pairs = Pairs(owners(first_pair).astype(np.int64), mdp.pair_action[numbers].astype(np.int64))
        if self.known_q_values is not None:
            if not len(mdp.pair_action):  # A learner under way has only its table to say what is legal.
                pairs = Pairs(*np.nonzero(np.isfinite(self.known_q_values[states])))
            return pairs, self.known_q_values[states[pairs.row], pairs.action]
        if self.pair_q_values is not None:
            return pairs, self.pair_q_values[numbers]
        if self.values is None or self.objective or not isinstance(mdp, MDP):
            return pairs, np.full(len(numbers), np.nan)
        rows = mdp.rows
        first_outcome, outcomes = items_of(rows.first_outcome, rows.rows_of(numbers))
        successor = rows.successor[outcomes]
        goes_on = (successor < mdp.n_states) & (mdp.gamma > 0)
        ahead = np.where(goes_on, self.values[successor % mdp.n_states], 0.0)
        future = run_sums(first_outcome, rows.probability[outcomes] * ahead)
        return pairs, mdp.signed(rows.reward[numbers]) + mdp.gamma * future

    def chosen(self, states: Integers) -> Pairs:
        """For these states, the actions to mark: the policy's, and any that tie for the best."""
        n_actions, codes = self.mdp.n_actions, [np.empty(0, np.int64)]
        if self.policy is not None:
            own = self.policy[states]
            codes.append(np.flatnonzero(own) if own.ndim == 2 else np.arange(len(states)) * n_actions + own)
        if self.tie is not None:
            (row, action), q_values = self.q_values(states)
            best, q_values = np.full(len(states), -np.inf), self.mdp.signed(q_values)
            np.fmax.at(best, row, q_values)
            codes.append(
                (row * n_actions + action)[q_values >= (best - self.tie - 1e-14 * np.abs(best))[row]]
            )
        acts = ~self.mdp.terminal[states]
        if self.values is not None:
            acts &= self.mdp.signed(self.values[states]) != -np.inf
        if self.blank is not None:
            acts &= ~self.blank[states]
        row, action = np.divmod(np.unique(np.concatenate(codes)), n_actions)
        return Pairs(row[acts[row]], action[acts[row]])

    def chosen_in(self, state: int) -> list[int]:
        return list(self.chosen(np.array([state])).action.tolist())

    def q_values_in(self, state: int) -> dict[int, float]:
        pairs, q_values = self.q_values(np.array([state]))
        return dict(zip(pairs.action.tolist(), q_values.tolist(), strict=True))


def objective_in(options: Mapping[str, Any]) -> str:
    return next(iter(objectives_in(options)), "")


def policy_to_draw(policy: NDArray[Any], objective: str) -> NDArray[Any]:
    """A softmax gives every action a chance, so a picture marks the likeliest."""
    return policy.argmax(axis=-1) if objective == "temperature" and policy.dtype.kind == "f" else policy


def _over_velocities(layout: TrackLayout, numbers: Floats, counts: bool) -> Floats:
    """For each cell of a racetrack, its best value, or the sum of its counts."""
    by_cell = np.full(layout.cells.shape, np.nan)
    known = (layout.cars[:, 0] >= 0) & ~np.isnan(numbers)
    places = layout.cars[known, 1], layout.cars[known, 0]
    if counts:
        by_cell[places] = 0
    (np.add if counts else np.fmax).at(by_cell, places, numbers[known])
    return by_cell


class Walk(NamedTuple):
    """An agent on its way."""

    trail: Sequence[int]
    """The states so far. The last is where the agent is, or is about to be."""
    action: int | None = None
    progress: float = 1.0
    """How much of the last move has been made, from 0 to 1."""
