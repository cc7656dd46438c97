"""Which column of a transition table each heading stands for."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from gym_dp.formats.tables.cells import bare
from gym_dp.model.errors import ModelError

Chosen: TypeAlias = Mapping[str, object]
"""The argument `columns=`: a column's heading in this table, or None if the table has no such column."""
Measures: TypeAlias = Sequence[str] | Mapping[str, str]
"""The argument `measures=`: headings, or a name for each."""

REQUIRED = ("state", "action", "next_state", "probability", "reward")
LOGGED = ("state", "action", "next_state", "reward")
"""What a log of moves needs."""
OTHER_REWARDS = ("reward_if_discounted", "reward_if_undiscounted")
OPTIONAL = ("terminated", "start_probability", "gamma", *OTHER_REWARDS)


def _by_heading(**headings: str) -> dict[str, str]:
    return {heading: name for name, listed in headings.items() for heading in listed.split()}


_NAMES = {bare(name): name for name in REQUIRED + OPTIONAL} | _by_heading(
    probability="prob",
    terminated="done terminal isterminal",
    start_probability="startprob initialprob initialprobability",
    gamma="discountfactor γ discountfactorγ discountγ",
)
# A column of notes may have such a name too, so these count only where none of the above does.
_OTHER_NAMES = _by_heading(
    state="s from fromstate statefrom idstatefrom currentstate source obs observation",
    action="a idaction actions",
    next_state="sp sprime stateprime snext next to tostate stateto idstateto newstate target "
    "nextobs nextobservation",
    probability="p pr probabilities transitionprobability",
    reward="r rewards",
)
_NOW_AND_THEN = {
    "(.+)": ("next{}", "new{}", "{}next", "{}after"),
    "current(.+)": ("next{}",),
    "(.+)before": ("{}after",),
    "from(.*)": ("to{}",),
}
_UNIT = re.compile(r"[(\[\uff08][^(\[\uff08]*$")
_PRIME = re.compile(r"^\s*(\w+)['′\u2019]")


def spelling_of(heading: object) -> str:
    """A heading such as "Next State", "s'" or "Reward (€)" without its case, spacing and unit."""
    return bare(_PRIME.sub(r"\1prime", _UNIT.sub("", str(heading))))


def column_name(heading: object) -> str | None:
    return _NAMES.get(spelling_of(heading))


def is_discount(heading: object) -> bool:
    """Such a name may stand for gamma, but as well for a cut in a price or a rate of interest."""
    return spelling_of(heading) in ("discount", "discountrate")


def positions(headings: Sequence[object], chosen: Chosen) -> dict[str, list[int]]:
    """For each column, the headings that stand for it. Beside a reward, a cost must be chosen."""
    if not isinstance(chosen, Mapping) or not set(chosen) <= {*REQUIRED, "cost", "count", *OPTIONAL}:
        raise ModelError(
            f'columns is {chosen!r:.80}, but must be like {{"state": "from"}}, with keys among '
            + ", ".join([*REQUIRED, "cost", *OPTIONAL, "count"])
        )
    spellings = list(map(spelling_of, headings))
    found: dict[str, list[int]] = {"reward": []} if chosen.get("cost") is not None else {}
    for name, wanted in chosen.items():
        exact = [at for at, heading in enumerate(headings) if str(heading).strip() == str(wanted).strip()]
        alike = [at for at, spelling in enumerate(spellings) if spelling and spelling == spelling_of(wanted)]
        found[name] = [] if wanted is None else exact or alike
    for names in _NAMES, _OTHER_NAMES:
        settled, taken = set(found), {at for ats in found.values() for at in ats}
        for at, spelling in enumerate(spellings):
            if spelling in names and names[spelling] not in settled and at not in taken:
                found.setdefault(names[spelling], []).append(at)
    if not found.get("reward") and "cost" not in chosen:
        found["cost"] = [at for at, spelling in enumerate(spellings) if spelling in ("cost", "costs")]
    if not {"state", "next_state"} <= found.keys() and "next_state" not in settled:
        taken = {at for name, ats in found.items() if name not in ("state", "next_state") for at in ats}
        pairs = before_and_after({at: heading for at, heading in enumerate(headings) if at not in taken})
        if "state" in settled:
            pairs = [pair for pair in pairs if [pair[0]] == found["state"]]
        if len(pairs) == 1:
            found["state"], found["next_state"] = ([at] for at in pairs[0])
    return {name: ats for name, ats in found.items() if ats}


def before_and_after(headings: Mapping[int, object]) -> list[tuple[int, int]]:
    """The headings that could call the state by a name of their own, such as "wear" and "next wear"."""
    places: dict[str, list[int]] = {}
    for at, heading in headings.items():
        places.setdefault(spelling_of(heading), []).append(at)
    return [
        (at, next_at)
        for spelling, ats in places.items()
        for now, forms in _NOW_AND_THEN.items()
        if (match := re.fullmatch(now, spelling))
        for then in forms
        for next_at in places.get(then.format(match[1]), ())
        for at in ats
    ]
