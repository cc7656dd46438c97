"""The contests on a model given as arrays, and the peers' configurations for them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import families
from .contests import Bench, Result
from .data_files import READERS
from .families import Family, Model
from .processes import Job
from .reference import under_uniform_policy
from .tasks import save_model

MOST_STATES_WITHOUT_HEAT = 200_000
STORM_METHODS: dict[str, dict[str, Any]] = {
    "topological": {"sound": False},
    "default (sound)": {},
    "VI": {"sound": False, "method": "VALUE_ITERATION"},
    "optimistic VI": {"method": "OPTIMISTIC_VALUE_ITERATION"},
    "sound VI": {"method": "SOUND_VALUE_ITERATION"},
    "interval iteration": {"method": "INTERVAL_ITERATION"},
    "PI": {"sound": False, "method": "POLICY_ITERATION"},
}


@dataclass(frozen=True)
class Case:
    family: Family
    size: int
    gamma: float
    seed: int = 0

    @property
    def kind(self) -> tuple[Family, float]:
        return self.family, self.gamma


def load(bench: Bench, source: Case | Path) -> tuple[str, Model, dict[str, Any]]:
    """A description, the model, and the options that hand it to a task."""
    if isinstance(source, Path):
        name, model = source.name, READERS[source.suffix](source)
    else:
        name = source.family.__name__.replace("_", " ")
        model = source.family(bench.size(source.size), source.gamma, source.seed)
    path = bench.runner.folder / f"model-{len(model.R)}.pickle"
    save_model(path, *model)
    return f"{name}, {len(model.R):,} states, γ = {model.gamma}", model, {"model": str(path)}


def peer(bench: Bench, label: str, task: str, **options: Any) -> Job:
    """Of the peers only QuantEcon compiles, and it does so by type, so a tiny model warms them."""
    tiny = bench.runner.folder / "tiny.pickle"
    save_model(tiny, *families.maze(20, 0.9, 0))
    return Job(label, f"peers:{task}", options, warm_up={"model": str(tiny)})


def configurations(bench: Bench, model: Model) -> list[Job]:
    """Likely winners come first, so that the others are stopped early."""

    def storm(label: str, **options: Any) -> Job:
        return peer(bench, f"Storm, {label}", "storm", **options)

    if model.gamma == 1:  # QuantEcon and mdpsolver refuse it.
        return [storm(label, **method) for label, method in STORM_METHODS.items()]
    is_dense = model.T.nnz > model.R.size * len(model.R) / 4

    def quantecon(label: str, **options: Any) -> Job:
        return peer(bench, f"QuantEcon, {label}", "quantecon", dense=is_dense, **options)

    modified = [quantecon(f"modified PI, k = {k}", method="mpi", k=k) for k in (20, 100, 5, 500)]
    others = [
        quantecon("PI", method="pi"),
        quantecon("VI", method="vi"),
        peer(bench, "mdpsolver, modified PI", "mdpsolver"),
        peer(bench, "mdpsolver, modified PI in place", "mdpsolver", update="gs", parIterLim=20),
    ]
    # Storm has one discounted method, which sweeps in place.
    discounted = storm("discounted VI")
    return [discounted, *modified, *others] if model.terminal().any() else [*modified, *others, discounted]


def finalists(bench: Bench, case: Case) -> list[Job]:
    """Up to three of the fastest configurations on a smaller model of the same kind."""
    if case.kind not in bench.rankings:
        solve(bench, replace(case, size=case.size // 20))
    return bench.rankings[case.kind][:3]


def solve(bench: Bench, source: Case | Path) -> Result:
    work, model, options = load(bench, source)

    def peers() -> list[Job]:
        if isinstance(source, Case) and len(model.R) > MOST_STATES_WITHOUT_HEAT:
            jobs = finalists(bench, source)
        else:
            jobs = configurations(bench, model)
        return [replace(job, options=job.options | options) for job in jobs]

    result = bench.race(work, model, Job("gym_dp", "ours:plan", options), peers)
    if isinstance(source, Case):
        correct = sorted((peer for peer in result.peers if not peer.failure), key=lambda peer: peer.seconds)
        bench.rankings[source.kind] = [
            peer.job for peer in correct if peer.seconds <= 1.5 * correct[0].seconds
        ]
    return result


def same_method(bench: Bench, case: Case, planner: str) -> Result:
    work, model, options = load(bench, case)
    ours = Job(f"gym_dp {planner}", "ours:plan", options | {"planner": planner})
    theirs = peer(bench, f"QuantEcon, {planner}", "quantecon", method=planner, **options)
    return bench.race(work, model, ours, lambda: [theirs], lead=10)


def alone(bench: Bench, case: Case, function: str) -> Result:
    work, model, options = load(bench, case)
    if function == "evaluate_policy":
        task, model = "evaluate_uniform_policy", under_uniform_policy(model)
    elif function == "from_arrays":
        task = function
    else:
        task, options = "plan", options | {"planner": function}
    return bench.race(work, model, Job(f"gym_dp {function}", f"ours:{task}", options))
