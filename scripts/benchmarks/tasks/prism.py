# mypy: disable-error-code="import-not-found"
"""PRISM models as Storm builds them: for Storm to check, and as arrays for gym_dp."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from . import Work, save_model
from .peers import storm_environment


def built(file: str, constants: str, query: str) -> tuple[Any, Any, Any]:
    """The model, the property, and whether each state is a goal."""
    import stormpy

    program = stormpy.parse_prism_program(file)
    program, (asked,) = stormpy.instantiate_constants(
        program, constants, stormpy.parse_properties(query, program)
    )
    mdp = stormpy.build_model(program, [asked])
    target = stormpy.parse_property(re.findall(r"\[F (.*)\]", query)[0], program)
    holds = stormpy.model_checking(mdp, target)
    is_goal = np.array([holds[state] for state in range(mdp.nr_states)])
    return mdp, asked, is_goal


def export(file: str, constants: str, query: str, path: str) -> Work:
    """A goal is terminal, a probability is a reward of 1 for entering one, and a minimum is negated."""
    from scipy import sparse

    mdp, _, is_goal = built(file, constants, query)
    matrix, n_states = mdp.transition_matrix, mdp.nr_states
    first_pair = np.array([*map(matrix.get_row_group_start, range(n_states)), matrix.nr_rows])
    state = np.repeat(np.arange(n_states), np.diff(first_pair))
    entries = [(row, one.column, one.value) for row in range(len(state)) for one in matrix.get_row(row)]
    row, successor, chance = map(np.array, zip(*entries, strict=True))
    if query.startswith("P"):
        reward: Any = np.bincount(row, chance * is_goal[successor])
    else:
        (paid,), reward = mdp.reward_models.values(), np.zeros(len(state))
        reward += np.array(paid.state_rewards)[state] if paid.has_state_rewards else 0.0
        reward += paid.state_action_rewards if paid.has_state_action_rewards else 0.0
    reward[is_goal[state]], successor = 0.0, np.where(is_goal[state[row]], state[row], successor)
    R = np.full((n_states, np.diff(first_pair).max()), -np.inf)
    pair = state * R.shape[1] + np.arange(len(state)) - first_pair[state]
    R.flat[pair] = sign_of(query) * reward + 0.0
    save_model(Path(path), sparse.csr_array((chance, (pair[row], successor)), (R.size, n_states)), R, 1.0)
    return Work(lambda: None, lambda _: None)


def sign_of(query: str) -> int:
    return -1 if "min=?" in query else 1


def storm(file: str, constants: str, query: str, tolerance: float, **method: Any) -> Work:
    import stormpy

    mdp, asked, is_goal = built(file, constants, query)
    environment = storm_environment(tolerance, **method)
    # Storm keeps nothing from one check to the next, so one model serves every run.
    return Work(
        lambda: mdp,
        lambda mdp: stormpy.model_checking(mdp, asked, environment=environment),
        lambda result: {"values": sign_of(query) * np.where(is_goal, 0.0, result.get_value_vector())},
    )
