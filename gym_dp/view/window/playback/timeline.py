"""A real planner, run in a thread and held at whichever step is being looked at."""

from __future__ import annotations

import math
import threading
import time
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from gym_dp.engine.driver.listeners import HISTORY_BYTES, Step
from gym_dp.engine.solution import Solution
from gym_dp.view.window.playback.interrupting import Interrupted, interrupt

Plan = Callable[[Callable[[Step], bool]], Solution]
"""Runs a planner with the given callback. It must give the same steps each time."""

MOST_READINGS = 1024


class Reading(NamedTuple):
    """A point of the convergence curve."""

    step: int
    change: float
    error_bound: float

    @staticmethod
    def of(position: int, step: Step) -> Reading:
        """The start and an improvement change no value, which says nothing about convergence."""
        idle = step.phase in ("start", "improvement")
        return Reading(position, math.nan if idle else step.change, step.error_bound)


class _Run:
    """One pass through the steps. It keeps the latest that fit in memory, and stays one ahead of `wanted`."""

    def __init__(self, plan: Plan, wanted: float, room: int) -> None:
        self.wanted, self.room = wanted, room
        self.awaited_round = 0.0
        """If it is not 0, the run goes on until so many rounds are over."""
        self.resumed_at = time.monotonic()
        self.returns: list[tuple[int, float]] = []
        self.steps: dict[int, Step] = {}
        self.newest = -1
        self.readings: list[Reading] = []
        self.phases: frozenset[str] = frozenset()
        self.solution: Solution | None = None
        self.error: BaseException | None = None
        self.stopped = self.done = False
        self.changed = threading.Condition()
        self._stride, self._held = 1, 0
        self.thread = threading.Thread(target=self._work, args=(plan,), name="gym_dp planner", daemon=True)
        self.thread.start()

    def _work(self, plan: Plan) -> None:
        with suppress(Interrupted):
            try:
                self.solution = plan(self._receive)
            except (Exception, SystemExit) as error:
                self.error = error
            with self.changed:
                self.done, self.awaited_round = True, 0
                self.changed.notify_all()

    def _receive(self, step: Step) -> bool:
        with self.changed:
            self.newest += 1
            self.steps[self.newest] = step
            self.phases |= {step.phase}
            if step.episode_return is not None:
                self.returns.append((step.sweeps, step.episode_return))
            if 0 < self.awaited_round <= step.sweeps:
                self.wanted, self.awaited_round = self.newest, 0
            self._held += step.nbytes
            while self._held > self.room and len(self.steps) > 3:
                self._held -= self.steps.pop(self.newest + 1 - len(self.steps)).nbytes
            if self.newest % self._stride == 0:
                self.readings.append(Reading.of(self.newest, step))
                if len(self.readings) > MOST_READINGS:
                    self.readings, self._stride = self.readings[::2], self._stride * 2
            self.changed.notify_all()
            self.changed.wait_for(lambda: self.stopped or self.newest <= self.wanted)
            self.resumed_at = time.monotonic()
            return self.stopped


class Timeline:
    """Any step can be sought. One that is no longer in memory is reached by running the planner again."""

    def __init__(
        self, plan: Plan, wanted: float = 0, room: int = HISTORY_BYTES, may_hang: bool = False
    ) -> None:
        self._plan, self._may_hang = plan, may_hang
        self._run = _Run(plan, wanted, room)

    @property
    def position(self) -> int:
        """The step on show, which lags behind `wanted` while the planner works."""
        return int(max(0, min(self._run.wanted, self._run.newest)))

    @property
    def wanted(self) -> float:
        return self.position if self._run.done else self._run.wanted

    @property
    def step(self) -> Step | None:
        with self._run.changed:
            return self._run.steps.get(self.position)

    def before(self, count: int) -> list[Step]:
        """Up to so many steps, going back from the one on show."""
        with self._run.changed:
            steps = (self._run.steps.get(self.position - back) for back in range(1, count + 1))
            return [step for step in steps if step is not None]

    @property
    def returns(self) -> list[tuple[int, float]]:
        """The number and the return of each episode up to the step on show."""
        returns, episodes = self._run.returns, getattr(self.step, "sweeps", 0)
        return returns[: bisect_right(returns, (episodes, math.inf))]

    @property
    def awaited_round(self) -> float:
        return self._run.awaited_round

    @property
    def seconds_overdue(self) -> float:
        """For how long the planner has worked on a step that is being waited for."""
        run = self._run
        return 0.0 if run.done or run.newest >= run.wanted else time.monotonic() - run.resumed_at

    @property
    def phases(self) -> frozenset[str]:
        """The kinds of step that the planner has taken so far."""
        return self._run.phases

    @property
    def at_end(self) -> bool:
        return self._run.done and self._run.wanted >= self._run.newest

    @property
    def solution(self) -> Solution | None:
        """The planner's answer, once the last step is on show."""
        return self._run.solution if self.at_end else None

    @property
    def error(self) -> BaseException | None:
        return self._run.error if self.at_end else None

    @property
    def readings(self) -> list[Reading]:
        """The curve up to the step on show."""
        position, step = self.position, self.step
        earlier = [reading for reading in self._run.readings if reading.step < position]
        return earlier if step is None else [*earlier, Reading.of(position, step)]

    def seek(self, position: float) -> None:
        """Go to a step; `math.inf` is the last."""
        run, position = self._run, max(0, position)
        with run.changed:
            forgotten = position < run.newest and int(position) not in run.steps
            if not forgotten:
                run.wanted, run.awaited_round = position, 0
                run.changed.notify_all()
        if forgotten:
            self.close()
            self._run = _Run(self._plan, position, run.room)

    def seek_round(self, rounds: float) -> None:
        """Go on to the first step at which so many rounds are over. Call it before any other seeking."""
        with self._run.changed:
            ahead = [at for at, step in self._run.steps.items() if step.sweeps >= rounds]
            self.seek(ahead[0] if ahead else math.inf if rounds else 0)
            if not (ahead or self._run.done or math.isinf(rounds)):
                self._run.awaited_round = rounds

    def wait(self) -> None:
        """Until the wanted step is on show, and it is known whether that is the last."""
        run = self._run
        with run.changed:
            # In short waits, because on Windows a long one would ignore Ctrl-C.
            while not run.changed.wait_for(lambda: run.done or run.newest > run.wanted, 0.2):
                pass

    def finish(self) -> None:
        self.seek(math.inf)

    def close(self, patience: float = 0.0) -> None:
        """Tell the planner to stop, and wait up to `patience` seconds for it."""
        with self._run.changed:
            self._run.stopped = True
            self._run.changed.notify_all()
        if self._may_hang:
            interrupt(self._run.thread, patience)
        else:
            self._run.thread.join(patience)
