"""Every row of the benchmark, by section, with its target."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from . import average, cliffs, everyday, families, from_rules, planning, published, small
from .contests import Bench, Result
from .data_files import model_files
from .planning import Case
from .processes import ROOT

DATA = ROOT.parent / "shared" / "data"


@dataclass(frozen=True)
class Row:
    name: str
    measure: Callable[[Bench], Result]
    ratio: float = 0.0
    """How many times faster than the best peer gym_dp should be."""
    seconds: float = math.inf
    gigabytes: float = math.inf


MAZE = Case(families.maze, 76_000, 0.999)
TUNED = {
    "maze": (Case(families.maze, 8_000, 0.99), 10),
    "maze-76k": (MAZE, 20),
    "maze-1m": (replace(MAZE, size=1_000_000), 100),
    "maze-undiscounted": (replace(MAZE, gamma=1.0), 5),
    "garnet": (Case(families.garnet, 50_000, 0.99), 2),
    "forest": (Case(families.forest, 1_000_000, 0.99), 5),
    "queues": (Case(families.queues, 40_000, 0.999), 4),
    "inventory": (Case(families.inventory, 1_000, 0.99), 2),
}
FAMILIES = {name: TUNED[name][0] for name in ("maze", "garnet", "forest", "queues", "inventory")}
# The textbook's methods need thousands of sweeps, so they get smaller models.
SMALLER = {
    name: case if name == "maze" else replace(case, size=max(200, case.size // 10))
    for name, case in FAMILIES.items()
}
UNTUNED = {
    "shuffled": replace(MAZE, family=families.shuffled_maze),
    "several-goals": replace(MAZE, family=families.several_goals),
    "deterministic": replace(MAZE, family=families.deterministic_maze),
    "lake-0.99": Case(families.lake, 10_000, 0.99),
    "lake-0.999": Case(families.lake, 10_000, 0.999),
    "lake-1": Case(families.lake, 2_500, 1.0),
    "acyclic": Case(families.acyclic, 100_000, 0.999),
    "acyclic-1": Case(families.acyclic, 100_000, 1.0),
    "dense": Case(families.dense, 1_000, 0.99),
}
CLIFFS = {
    "river": Case(cliffs.river, 20_000, 0.999999),
    "corridor": Case(cliffs.corridor, 100_000, 0.999),
    "stopping-walk": Case(cliffs.stopping_walk, 30_000, 1.0),
    "long-queue": Case(cliffs.long_queue, 100_000, 0.999999),
    "long-queue-1m": Case(cliffs.long_queue, 1_000_000, 0.999999),
    "clusters": Case(cliffs.clusters, 30_000, 0.99999),
    "ring": Case(cliffs.ring, 100_000, 0.99999),
    "ladder": Case(cliffs.ladder, 100_000, 1.0),
}
CHANGED = {
    f"{name}-{change}": changed
    for name, case in FAMILIES.items()
    for change, changed in {
        "seed-1": replace(case, seed=1),
        "tenth": replace(case, size=case.size // 10),
        "tenfold": replace(case, size=case.size * 10),
        "0.9": replace(case, gamma=0.9),
        "0.9999": replace(case, gamma=0.9999),
    }.items()
}


def beating_every_peer(cases: dict[str, Case]) -> list[Row]:
    return [Row(name, partial(planning.solve, source=case), ratio=1) for name, case in cases.items()]


SECTIONS = {
    "planning": [
        Row(name, partial(planning.solve, source=case), ratio) for name, (case, ratio) in TUNED.items()
    ],
    "published": [
        Row(case.name, partial(published.solve, case=case), 2) for case in published.queries(DATA / "prism")
    ],
    "average": [Row(name, partial(average.solve, case=case), 5) for name, case in average.CASES.items()],
    "rules": [
        *(
            Row(f"perishable-{ages}", partial(from_rules.perishable, ages=ages), 10, gigabytes=2)
            for ages in (4, 5)
        ),
        Row("savings", from_rules.savings, 2, gigabytes=1),
    ],
    "cliffs": [
        Row(name, partial(planning.alone, case=case, function="solve"), seconds=3)
        for name, case in CLIFFS.items()
    ],
    "small": [
        *(Row(env_id, partial(small.solve, env_id=env_id), 2) for env_id in small.IDS),
        Row(
            "many-models",
            partial(small.many, task="many_models", work="1,000 tiny models, built and solved"),
            2,
        ),
        Row(
            "many-rewards",
            partial(small.many, task="many_rewards", work="one tiny model, 1,000 reward tables"),
            2,
        ),
    ],
    "methods": [
        Row(f"{planner}-{name}", partial(planning.same_method, case=case, planner=planner), ratio=2)
        for planner in ("value_iteration", "policy_iteration")
        for name, case in SMALLER.items()
    ],
    "everyday": [
        Row("frozen-lake", partial(everyday.frozen_lake, task="solve_lake"), ratio=10),
        Row("step", everyday.step, ratio=3),
        Row("vector", everyday.step_vector, ratio=100),
        Row("q_learning", everyday.q_learning, ratio=200),
        Row("make", everyday.make, ratio=30),
        Row("import", everyday.start_up, ratio=0.5),
        Row("command-first", partial(everyday.command_line, first=True), seconds=5),
        Row("command-later", partial(everyday.command_line, first=False), seconds=1.5),
    ],
    "scaling": [
        Row("grid-100k", partial(everyday.large_grid, size=10**5)),
        Row("grid-1m", partial(everyday.large_grid, size=10**6)),
        Row("grid-10m", partial(everyday.large_grid, size=10**7), seconds=30, gigabytes=6),
    ],
    "alone": [
        *(
            Row(f"{function}-{name}", partial(planning.alone, case=case, function=function))
            for function, name, case in [
                ("evaluate_policy", "maze", MAZE),
                ("evaluate_policy", "garnet", FAMILIES["garnet"]),
                ("rtdp", "maze", FAMILIES["maze"]),
                ("linear_program", "garnet", SMALLER["garnet"]),
                ("prioritized_sweeping", "maze", FAMILIES["maze"]),
                ("from_arrays", "garnet", FAMILIES["garnet"]),
            ]
        ),
        Row("from_P-lake", partial(everyday.frozen_lake, task="from_P")),
    ],
    "shapes": beating_every_peer(UNTUNED),
    "variations": beating_every_peer(CHANGED),
    "files": [Row(path.stem, partial(planning.solve, source=path), ratio=1) for path in model_files(DATA)],
}
DEFAULT_SECTIONS = ["planning", "published", "methods", "everyday", "scaling", "alone"]
