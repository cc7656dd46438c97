"""Typing slips in the states of a table, which can leave every sum of probabilities right."""

from __future__ import annotations

import re

import numpy as np

from gym_dp.formats.tables.cells import bare, shortened
from gym_dp.formats.tables.table import Column
from gym_dp.model.labels import Names, quoted, suggestion
from gym_dp.numerics.arrays import Flags, Integers

SPELL_CHECKED_LENGTHS = range(3, 100)
_DIGIT = re.compile(r"\d")
_GAP = re.compile(r"(?<=[^\W\d])[ _]+")


def check_next_states(
    column: Column, states: Names, state: Integers, next_state: Integers, terminated: Flags
) -> None:
    known = np.zeros(states.count, bool)
    known[state] = known[next_state[terminated]] = True
    if known.all():
        return
    label = states.label(next_state[np.argmin(known[next_state])])
    others, spelling = [states.label(at) for at in np.flatnonzero(known).tolist()], _spelling(str(label))
    twins = [other for other in others if _spelling(str(other)) == spelling]
    hint = f"; did you mean {quoted(twins[0])}?" if twins else suggestion(label, others) or "."
    column.refuse(
        ~known[next_state],
        f", which has no rows of its own and is never marked terminated{hint} "
        "If episodes end there, put true in a column called terminated",
    )


def check_unreached_states(
    column: Column, states: Names, state: Integers, action: Integers, entered: Integers
) -> None:
    """Refuse a state that nothing leads to, if it is spelt like another and has none of its actions."""
    reached = np.bincount(entered, minlength=states.count) > 0
    if reached.all():
        return
    words = {at: _spelling(label) for at, label in enumerate(states.labels or ()) if isinstance(label, str)}
    strays = {at: word for at, word in words.items() if not reached[at] and len(str(states.label(at))) > 1}
    spelt = {word: at for at, word in words.items() if reached[at]}
    # The first state is usually the start, and one without rows can have lost no action.
    wanted = {key for at, word in strays.items() if at != state[0] for key in _slips(word)}
    acts = np.bincount(state, minlength=states.count) > 0
    near = {key: at for word, at in spelt.items() if wanted and acts[at] for key in _slips(word) & wanted}
    twin = np.full(states.count, -1)
    for at, word in strays.items():
        close = [near[key] for key in _slips(word) if key in near and at != state[0]]
        twin[at] = spelt.get(word, min(close, default=-1))
    n_actions = action.max() + 1
    twin[state[np.isin(twin[state] * n_actions + action, state * n_actions + action)]] = -1
    if (wrong := twin[state] >= 0).any():
        meant = states.show(twin[state[np.argmax(wrong)]])
        column.refuse(
            wrong,
            f", which nothing leads to; did you mean {meant}? If episodes start there, give it a "
            "start_probability; if not, delete its rows",
        )


def _slips(word: str) -> set[str]:
    """Words one slip apart share one of these. Numbered names, such as s1 and s2, are always that close."""
    if len(word) not in SPELL_CHECKED_LENGTHS or not word.isalpha():
        return set()
    return {key for key in shortened(word) if len(key) in SPELL_CHECKED_LENGTHS}


def _spelling(label: str) -> str:
    """Without case, spacing and punctuation, except the punctuation of digits, which means something."""
    return _GAP.sub("", label.casefold()) if _DIGIT.search(label) else bare(label) or label
