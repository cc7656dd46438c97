"""The contests on the PRISM models that may lie beside the checkout. Storm gets its own model and query."""

from __future__ import annotations

import csv
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .contests import Bench, Result
from .planning import STORM_METHODS
from .processes import Job, Timing
from .tasks import TOLERANCE, load_model


class Query(NamedTuple):
    file: Path
    constants: str
    query: str
    value: float
    """The published answer for the first state."""

    @property
    def name(self) -> str:
        words = self.query.partition("=?")[0].replace('R{"', "").replace('"}', "-").replace("P", "chance-")
        return f"{self.file.name.partition('.')[0]}-{words}"


def queries(folder: Path) -> list[Query]:
    if not (folder / "index.csv").exists():
        return []
    with (folder / "index.csv").open(newline="") as index:
        rows = list(csv.reader(index))[1:]
    return [Query(folder / file, constants, query, float(value)) for file, constants, query, value in rows]


def solve(bench: Bench, case: Query) -> Result:
    options = {"file": str(case.file), "constants": case.constants, "query": case.query}
    path, ours = str(bench.runner.folder / "published.pickle"), Job("gym_dp", "ours:plan")
    if (
        not bench.with_peers
        or bench.runner.run(Job("Storm", "prism:export", options | {"path": path}, None)).failure
    ):
        return Result(case.name, Timing(ours, failure="it takes stormpy to build this model"))
    model = load_model(path)
    peers = [
        Job(f"Storm, {label}", "prism:storm", options | method, None)
        for label, method in STORM_METHODS.items()
    ]
    work = f"{case.name.replace('-', ', ', 1).replace('-', ' ')}, {len(model.R):,} states"
    result = bench.race(work, model, replace(ours, options={"model": path}), peers.copy)
    if not result.ours.failure and abs(abs(result.ours.first_value) - case.value) > TOLERANCE:
        result.ours.failure = f"{result.ours.first_value} is not the published {case.value}"
    return result
