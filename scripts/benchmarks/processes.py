"""Running each job in a process of its own, under a time and a memory cap."""

from __future__ import annotations

import json
import math
import os
import pickle
import re
import signal
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .families import Array

ROOT = Path(__file__).resolve().parents[2]
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"


@dataclass(frozen=True)
class Job:
    label: str
    task: str
    """`module:function` in the tasks folder."""
    options: dict[str, Any] = field(default_factory=dict)
    warm_up: dict[str, Any] | None = field(default_factory=dict)
    """The options that differ in the untimed first run, or None for no such run."""

    @property
    def python(self) -> str:
        return str(PEERS_PYTHON) if self.task.startswith(("peers:", "prism:")) else sys.executable


@dataclass
class Timing:
    job: Job
    seconds: float = math.inf
    build_seconds: float = 0.0
    peak_bytes: int = 0
    failure: str = ""
    """Why this timing does not count."""
    cut_off: float = 0.0
    """If the run was stopped for being slow: after how many seconds."""
    steps: int = 0
    """For work that is compared by its rate: how much of it was done."""
    values: Array | None = None
    first_value: float = math.nan
    policy: Array | None = None
    error_bound: float = math.inf
    method: str = ""
    check: str = ""

    @property
    def cost(self) -> float:
        return self.seconds / (self.steps or 1)


@dataclass(frozen=True)
class Runner:
    folder: Path
    repeats: int = 5
    time_cap: float = 90.0
    memory_cap: int = 16 * 10**9

    def run(self, job: Job, cut_off: float = math.inf) -> Timing:
        answer_file = self.folder / "answer.pickle"
        cut_off = min(cut_off, self.time_cap)
        request = {
            "task": job.task,
            "options": job.options,
            "warm_up": job.warm_up,
            "repeats": self.repeats,
            "cut_off": cut_off,
            "time_cap": self.time_cap,
            "memory_cap": self.memory_cap,
            "answer_file": str(answer_file),
        }
        command = [job.python, "-m", f"{__package__}.worker", json.dumps(request)]
        # An installed package has its bytecode cached, so a checkout must be allowed to have it too.
        variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
        process = subprocess.run(
            command, cwd=ROOT, env=variables, capture_output=True, text=True, check=False
        )
        if process.returncode == 0:
            return Timing(job, **pickle.loads(answer_file.read_bytes()))
        if process.returncode == -signal.SIGALRM:
            return Timing(job, failure=f"stopped after {cut_off:.3g} s", cut_off=cut_off)
        print(process.stderr[-4000:], file=sys.stderr)
        errors = re.findall(r"^.*(?:error|exception):.*", process.stderr, re.MULTILINE | re.IGNORECASE)
        return Timing(job, failure=errors[-1][:200] if errors else f"exit status {process.returncode}")
