"""`.P`: the store seen as Gymnasium's table of transitions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from gym_dp.model.mdp import MDP, Outcome

# Hand-written planners read each row thousands of times, so rows are kept, up to this many outcomes.
MOST_OUTCOMES_KEPT = 2_000_000


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError(
        "P is read-only: edit copy.deepcopy(env.P), then build a model from it with dp.MDP.from_P"
    )


class _Outcomes(list["Outcome"]):
    """A list that refuses edits, since they would never reach the model."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = sort = reverse = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _Actions(dict[int, list["Outcome"]]):
    """A dict that refuses edits, since they would never reach the model."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = pop = popitem = clear = update = setdefault = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class TableView(Mapping[int, Mapping[int, list["Outcome"]]]):
    """A read-only `P[state][action]`, built as it is read. `copy.deepcopy` gives plain dicts to edit."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self._kept: dict[int, _Actions] = {}
        self._room = MOST_OUTCOMES_KEPT

    def __getitem__(self, state: int) -> Mapping[int, list[Outcome]]:
        row = self._kept.get(state)
        if row is None:
            if state not in self:
                raise KeyError(state)
            actions = range(self.mdp.n_actions)
            row = _Actions({action: _Outcomes(self.mdp.outcomes(int(state), action)) for action in actions})
            if self._room > 0:
                self._room -= sum(map(len, row.values()))
                self._kept[state] = row
        return row

    __setitem__ = __delitem__ = _refuse

    def __contains__(self, state: object) -> bool:
        return isinstance(state, Integral) and 0 <= int(state) < self.mdp.n_states

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.mdp.n_states))

    def __len__(self) -> int:
        return self.mdp.n_states

    def __reduce__(self) -> tuple[Any, ...]:
        return TableView, (self.mdp,)

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[int, dict[int, list[Outcome]]]:
        return {state: {action: list(to) for action, to in row.items()} for state, row in self.items()}

    def __repr__(self) -> str:
        if self.mdp.rows.n_transitions <= 1000 and len(self) * self.mdp.n_actions <= 1000:
            return repr(dict(self))
        return f"<P of {self.mdp!r}>"
