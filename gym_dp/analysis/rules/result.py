"""What `rules` returns, and how it reads."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from gym_dp.model.labels import for_output


class Rule(NamedTuple):
    where: dict[str, tuple[Hashable, ...]]
    """The values for which it holds, on each axis that it restricts."""
    advice: str
    """What to do there, as in "replace" or "order up to 11"."""
    condition: str
    """`where`, in words."""

    def __str__(self) -> str:
        return f"{self.condition}: {self.advice}"


@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """A policy as ranges that do not overlap. There are none if it has no short form."""

    rules: tuple[Rule, ...]
    policy: NDArray[Any] | None
    """What the rules do, shaped like `Solution.policy`, or under a horizon like `policies`."""
    note: str = ""

    @property
    def is_short(self) -> bool:
        return self.policy is not None

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __repr__(self) -> str:
        return for_output("\n".join(filter(None, [*map(str, self.rules), self.note])))
