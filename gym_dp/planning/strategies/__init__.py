"""What `solve` chooses among."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import TypeAlias

from gym_dp.engine import Task
from gym_dp.engine.steps import Method, Update

Attempt: TypeAlias = Generator[Update | Method, None, bool]
"""Steps, and then whether the strategy came to its end. One that gives up leaves its values in the task."""
Strategy: TypeAlias = Callable[[Task], Attempt]
