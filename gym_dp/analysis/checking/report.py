"""The verdict on a student's work."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from gym_dp.model.labels import for_output


@dataclass(frozen=True, repr=False)
class Report:
    """True if the work is right. Printed, it shows the first mistake."""

    ok: bool
    summary: str
    """One line."""
    details: str = ""
    """The model, and the arithmetic for the first wrong state."""
    state: Hashable = None
    """The label of that state."""
    slip: str | None = None
    """The likely cause, if one fits."""

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        parts = self.summary, self.details, self.slip and f"Likely slip: {self.slip}"
        return for_output("\n\n".join(filter(None, parts)))
