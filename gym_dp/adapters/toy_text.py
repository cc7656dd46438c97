"""What is known of Gymnasium's own environments beyond their tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gym_dp.model.layout import Cell, GridLayout, TaxiLayout
from gym_dp.model.mdp import MDP

_STEPS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
_ACTIONS = {
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
    "TaxiEnv": ("south", "north", "east", "west", "pick up", "drop off"),
}
_PACKAGES = ("gymnasium.envs.toy_text.", "gym.envs.toy_text.")
CLIFF_REWARD = -100.0


def _name(env: Any) -> str:
    """The toy_text class that an environment derives from, told without importing that package."""
    own = (kind for kind in type(env).__mro__ if kind.__module__.startswith(_PACKAGES))
    return next((kind.__name__ for kind in own), "")


def action_labels(env: Any) -> tuple[str, ...] | None:
    labels = _ACTIONS.get(_name(env))
    return labels if labels and len(labels) == env.action_space.n else None


def layout(env: Any, mdp: MDP) -> GridLayout | TaxiLayout | None:
    labels, name = action_labels(env), _name(env)
    if labels is None:
        return None
    if name == "TaxiEnv":
        return _taxi_map(env, mdp)
    rewards = None
    if name == "FrozenLakeEnv":
        kinds = {b"S": Cell.START, b"G": Cell.TERMINAL, b"H": Cell.HOLE}
        cells = np.select([env.desc == letter for letter in kinds], list(kinds.values()), Cell.FLOOR)
    else:
        # No move ends on the cliff, because a fall leads back to the start.
        cliff = ~np.isin(np.arange(np.prod(env.shape)), mdp.rows.successor % mdp.n_states).reshape(env.shape)
        cells = np.where(cliff, Cell.CLIFF, Cell.FLOOR)
        cells.flat[[env.start_state_index, -1]] = Cell.START, Cell.TERMINAL
        rewards = np.where(cells == Cell.CLIFF, CLIFF_REWARD, np.nan)
    if cells.size != mdp.n_states:
        return None
    return GridLayout(cells.astype(np.uint8), tuple(_STEPS[label] for label in labels), rewards)


def _taxi_map(env: Any, mdp: MDP) -> TaxiLayout | None:
    """In `desc`, a border surrounds the map, and a bar or a colon follows each cell."""
    walls = env.desc[1:-1, 2::2] == b"|"
    walls[:, -1] = False
    stands = tuple(
        (env.desc[row + 1, 2 * column + 1].decode(), int(row), int(column)) for row, column in env.locs
    )
    return TaxiLayout(walls, stands) if walls.size * len(stands) * (len(stands) + 1) == mdp.n_states else None


def state_label_reader(env: Any) -> Callable[[Any], Any]:
    """From an observation to the present state. Blackjack shows a natural like any other 21."""

    def blackjack(observation: Any) -> Any:
        natural = sorted(env.player) == [1, 10] and observation == (21, env.dealer[0], 1)
        return (21, env.dealer[0], "natural") if natural else observation

    return blackjack if _name(env) == "BlackjackEnv" and (env.sab or env.natural) else lambda shown: shown


def known_flaw(env: Any) -> str | None:
    """Why this environment's table does not describe it, and what to do."""
    if _name(env) == "TaxiEnv" and getattr(env, "fickle_passenger", False):
        return (
            "Taxi's P leaves out the fickle passenger, whose change of mind is no part of the state. "
            "Plan on one made with fickle_passenger=False, or learn on this one with dp.q_learning(env)"
        )
    return None
