"""The colours and signs of a policy, for states that are indexed by two quantities."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import TableLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Flags, Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scene, name_of, shortened


def action_styles(mdp: MDP, layout: TableLayout) -> tuple[NDArray[Any], list[str]]:
    """A colour and a short sign for each action."""
    if amounts := layout.action_amounts:
        most = max(map(abs, amounts))
        return style.shade(amounts, -most, most, style.SIGNED), [style.number(one) for one in amounts]
    names = [name_of(mdp.action_names, action) for action in range(mdp.n_actions)]
    initials = [name[:1].upper() for name in names]
    colours = (np.resize(style.SERIES, (len(names), 3)) + np.array(style.PAPER)) // 2
    return colours, initials if len(set(initials)) == len(names) else [name[:5] for name in names]


def policy_table(
    scene: Scene, layout: TableLayout, states: Integers
) -> tuple[Flags, NDArray[Any], NDArray[Any]]:
    """Which cells have an action, and each cell's colour and sign. A choice among several is a white "?"."""
    chosen = scene.chosen(np.maximum(states, 0).ravel()).reshape(*states.shape, scene.mdp.n_actions)
    acts = chosen.any(axis=2) & (states >= 0)
    if scene.policy is not None and scene.policy.ndim == 1:
        actions, mixed = scene.policy[states], np.zeros_like(acts)
    else:
        actions, mixed = chosen.argmax(axis=2), chosen.sum(axis=2) > 1
    palette, signs = action_styles(scene.mdp, layout)
    colours = np.where((acts & ~mixed)[..., None], palette[actions], style.PAPER)
    return acts, colours, np.where(mixed, "?", np.array(signs)[actions])


def policy_key(mdp: MDP, layout: TableLayout) -> list[tuple[str, style.Colour]]:
    """The names and colours of a few actions, from the first to the last."""
    (palette, signs), amounts = action_styles(mdp, layout), layout.action_amounts
    shown = np.unique(np.linspace(0, mdp.n_actions - 1, 3 if amounts else 6).astype(int)).tolist()
    names = [
        signs[action] if amounts else shortened(name_of(mdp.action_names, action), 12) for action in shown
    ]
    return list(zip(names, map(tuple, palette[shown].tolist()), strict=True))
