"""The public benchmark files that may lie beside the checkout, read without gym_dp."""

from __future__ import annotations

import csv
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from .families import Model, largest_region, neighbours, slipping

Car = tuple[int, ...]
START, GOAL = (0,), (1,)
ACCELERATIONS = list(itertools.product((-1, 0, 1), repeat=2))


def transition_table(path: Path) -> Model:
    """A table of numbered states and actions, whose goals have no rows."""
    with path.open(newline="") as file:
        columns = np.array([row[:5] for row in csv.reader(file)][1:], dtype=float).T
    (state, action, next_state), (chance, reward) = columns[:3].astype(np.int32), columns[3:]
    n_states, n_actions = int(max(state.max(), next_state.max())) + 1, int(action.max()) + 1
    goals = np.setdiff1d(np.arange(n_states, dtype=np.int32), state)
    pair = np.append(state * n_actions + action, goals * n_actions)
    entries = np.append(chance, np.ones(len(goals))), (pair, np.append(next_state, goals))
    R = np.full((n_states, n_actions), -np.inf)
    R.flat[pair] = 0
    np.add.at(R, (state, action), chance * reward)
    return Model(sparse.csr_array(entries, shape=(R.size, n_states)), R, 1.0)


def game_map(path: Path) -> Model:
    """A Moving AI map, with the moves of `families.maze`."""
    free = np.array([list(row) for row in path.read_text().splitlines()[4:]]) == "."
    targets = neighbours(largest_region(free))
    return slipping(targets, np.array([len(targets) - 1]), 0.2, 1.0)


def racetrack(path: Path) -> Model:
    """A ZMDP racetrack, by the rules in the RULES.md beside it."""
    header, _, body = path.read_text().partition("\n-")
    settings = dict(line.split() for line in header.splitlines() if line and line[0] != "#")
    track = [line for line in body.splitlines()[1:] if not line.startswith("#")]
    error, wind = float(settings["errorProbability"]), settings["useErrorIsWind"] == "1"
    starts = [(x, y, 0, 0) for y, row in enumerate(track) for x, cell in enumerate(row) if cell == "s"]
    gusts = [gust for gust in ACCELERATIONS if any(gust)]

    @functools.cache
    def drive(x: int, y: int, u: int, v: int) -> Car:
        cells = (track[y + j][x + i] for i, j in crossed(u, v))
        return next((GOAL if cell == "f" else START for cell in cells if cell in "f@"), (x + u, y + v, u, v))

    def outcomes(car: Car, ax: int, ay: int) -> Iterator[tuple[Car, float]]:
        if car in (START, GOAL):
            yield from [(GOAL, 1.0)] if car == GOAL else [(start, 1 / len(starts)) for start in starts]
            return
        x, y, u, v = car
        yield drive(x, y, u + ax, v + ay), 1 - error
        disturbed = [(ax + ex, ay + ey) for ex, ey in gusts] if wind else [(0, 0)]
        yield from ((drive(x, y, u + du, v + dv), error / len(disturbed)) for du, dv in disturbed)

    cars: list[Car] = [START, GOAL]
    numbers = {car: number for number, car in enumerate(cars)}
    entries = []
    for state, car in enumerate(cars):
        for action, acceleration in enumerate(ACCELERATIONS):
            for successor, chance in outcomes(car, *acceleration):
                if numbers.setdefault(successor, len(cars)) == len(cars):
                    cars.append(successor)
                entries.append((chance, state * len(ACCELERATIONS) + action, numbers[successor]))
    R = np.full((len(cars), len(ACCELERATIONS)), -1.0)
    R[:2] = 0
    columns = np.array(entries).T
    return Model(sparse.csr_array((columns[0], columns[1:].astype(np.int32)), (R.size, len(R))), R, 1.0)


@functools.cache
def crossed(u: int, v: int) -> list[tuple[int, int]]:
    n, m = abs(u), abs(v)
    cells = [(i, j) for i in range(n + 1) for j in range(m + 1) if 2 * abs(i * m - j * n) < n + m]
    return [(i if u > 0 else -i, j if v > 0 else -j) for i, j in sorted(cells, key=sum)]


READERS = {".csv": transition_table, ".map": game_map, ".racetrack": racetrack}


def model_files(folder: Path) -> list[Path]:
    """CRAAM's tables are left out: they are tiny, and need a discount."""
    found = (path for path in folder.glob("*/*") if path.parent.name != "craam")
    return sorted(path for path in found if path.suffix in READERS and path.stem != "index")
