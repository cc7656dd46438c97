"""The one mechanism behind history, callbacks, progress bars and the viewer."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

from numpy.typing import NDArray

from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.progress import ProgressBar

HISTORY_BYTES = 256 * 2**20


@dataclass(frozen=True, kw_only=True)
class Move:
    """One move of a learner, and the update `before + alpha * (target - before)` that it led to."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    before: float
    """The entry of the table for the state, and in control the action."""
    alpha: float
    """This and `target` are NaN where the move did not update that entry, as in Monte Carlo."""
    target: float

    def turned(self) -> Move:
        """With costs for rewards, or the other way round."""
        return replace(self, reward=0.0 - self.reward, before=0.0 - self.before, target=0.0 - self.target)


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """A planner or learner at one moment. The arrays are copies, safe to keep."""

    index: int
    """0 for the start. A long history is thinned, so this can exceed the position in it."""
    phase: str
    """Such as "start", "sweep", "backup", "evaluation", "improvement", "trial" or "episode"."""
    values: Floats
    policy: NDArray[Any]
    change: float
    """The largest change of a value in this step."""
    error_bound: float
    sweeps: int
    backups: int
    backup_counts: Integers
    state: int | None = None
    """The state that was backed up, if the step is a single backup."""
    q_values: Floats | None = None
    """(S, A): a learner's table of action values."""
    move: Move | None = None
    """A learner's latest move, if the step is a single one."""
    episode_return: float | None = None
    """The sum of the rewards of a learner's latest episode, if that has just ended."""

    def turned(self) -> Step:
        """With costs for rewards, or the other way round. `episode_return` is always what `step` paid."""
        q_values = None if self.q_values is None else 0.0 - self.q_values
        return replace(
            self, values=0.0 - self.values, q_values=q_values, move=self.move and self.move.turned()
        )

    @property
    def nbytes(self) -> int:
        """About how much memory it holds."""
        arrays = self.values, self.policy, self.backup_counts, self.q_values
        return 1000 + sum(array.nbytes for array in arrays if array is not None)


class Watching(TypedDict, total=False):
    """The options with which any planner or learner can be watched. None of them changes its answer."""

    record: bool
    """Keep the steps in `solution.history`."""
    callback: Callable[[Step], object] | None
    """Called with each step. If it returns `True`, the run stops."""
    every: Literal["sweep", "backup"]
    """How fine the steps are."""
    progress: bool | None
    """Show a progress bar. By default long runs do, on a terminal or in a notebook."""


class Listeners:
    """Whoever follows a run. Use it as a context manager, so that the progress bar is cleared."""

    def __init__(
        self,
        title: str,
        *,
        record: bool = False,
        callback: Callable[[Step], object] | None = None,
        every: str = "sweep",
        progress: bool | None = None,
    ) -> None:
        if every not in ("sweep", "backup"):
            raise ValueError(f'every is {every!r}, but must be "sweep" or "backup"')
        self.present = record or callback is not None
        self.wants_backups = self.present and every == "backup"
        self.asked_to_stop = False
        self.started = time.perf_counter()
        self._record, self._callback = record, callback
        self._kept: list[Step] = []
        self._latest: Step | None = None
        self._stride = 1
        self._bar = ProgressBar(title, progress)
        self.progress_is_due, self.progress = self._bar.is_due, self._bar.move

    def __enter__(self) -> Listeners:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.__exit__()

    def show(self, **fields: Any) -> None:
        """Publish a `Step`, given all its fields but `index`. Call it only if `present`."""
        step = self._latest = Step(index=0 if self._latest is None else self._latest.index + 1, **fields)
        if self._record and step.index % self._stride == 0:
            self._kept.append(step)
            if len(self._kept) * step.nbytes > HISTORY_BYTES and len(self._kept) > 2:
                self._kept, self._stride = self._kept[::2], self._stride * 2
        if self._callback is not None:
            answer = self._callback(step)
            # Only a real boolean counts: `file.write`, say, returns a number that means nothing here.
            self.asked_to_stop |= type(answer).__name__ == "bool" and bool(answer)

    @property
    def history(self) -> list[Step]:
        """Evenly spaced steps, always with the first and the last."""
        if self._kept and self._latest is not None and self._kept[-1] is not self._latest:
            return [*self._kept, self._latest]
        return self._kept
