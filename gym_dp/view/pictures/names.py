"""What a picture calls states and actions."""

from __future__ import annotations

from gym_dp.model.coordinates import action_noun
from gym_dp.model.labels import Names, printable
from gym_dp.model.outline import Outline


def name_of(names: Names, number: int) -> str:
    """A state or an action in a picture."""
    return printable(names.label(number))[:80]


def state_name(mdp: Outline, state: int) -> str:
    """Like `name_of`, but a cell with no label goes by its row and column."""
    if width := mdp.state_names.grid_width:
        return str(divmod(int(state), width))
    return name_of(mdp.state_names, state)


def action_name(mdp: Outline, action: int) -> str:
    """Like `name_of`, but a bare number says what it counts, as in "stake 3"."""
    name = name_of(mdp.action_names, action)
    return f"{action_noun(mdp)} {name}" if name.lstrip("-").isdecimal() else name


def shortened(text: str, letters: int) -> str:
    """Cut in the middle, since labels often differ only at their end."""
    return text if len(text) <= letters else f"{text[: letters // 2]}…{text[letters // 2 + 1 - letters :]}"
