"""The benchmark must catch wrong answers and report ratios the right way round."""

import csv
import itertools

import numpy as np
import pytest

from scripts.benchmarks import data_files, families, reference, report
from scripts.benchmarks.contests import Result, judge
from scripts.benchmarks.processes import Job, Runner, Timing
from scripts.benchmarks.rows import Row

JOB = Job("solver", "ours:plan")


def solved_from_nothing(model):
    discounted = model._replace(gamma=min(model.gamma, 0.99))
    guess = reference.true_values(discounted, np.zeros(len(model.R)), None).values
    return reference.true_values(model, guess, reference.advantages(discounted, guess)[0].argmax(axis=1))


@pytest.mark.parametrize("family", [families.garnet, families.forest, families.acyclic])
def test_the_reference_is_the_best_of_all_policies(family):
    T, R, gamma = model = family(3, 0.95, 1)
    T, states = T.toarray().reshape(*R.shape, -1), np.arange(3)
    values = [
        np.linalg.solve(np.eye(3) - gamma * T[states, policy], R[states, policy])
        for policy in itertools.product(range(R.shape[1]), repeat=3)
    ]
    truth = solved_from_nothing(model)
    assert np.abs(truth.values - np.max(values, axis=0)).max() <= truth.radius + 1e-13 < 1e-9


def test_the_reference_finds_the_published_values(shared_data):
    with (shared_data / "qvbs" / "index.csv").open() as index:
        published = {f"qvbs/{row['file']}": float(row["value"]) for row in csv.DictReader(index)}
    for name, value in (published | {"racetrack/small-b.racetrack": -13.266056196}).items():
        path = shared_data / name
        assert solved_from_nothing(data_files.READERS[path.suffix](path)).values[0] == pytest.approx(
            value, 1e-9
        )


def test_the_residual_of_a_maze_shows_one_wrong_value():
    free = families.maze_floor(200, seed=0)
    values = np.zeros(free.size)
    values[free.ravel()] = solved_from_nothing(families.maze(200, 1.0, 0)).values
    assert reference.maze_residual(free, values, slip=0.2) < 1e-12
    values[0] += 1e-5
    assert reference.maze_residual(free, values, slip=0.2) > 1e-6


@pytest.mark.parametrize(
    ("error", "bound", "failure"),
    [(1e-7, 1e-6, ""), (1e-7, 1e-8, "false bound"), (2e-6, np.inf, "wrong"), (np.nan, np.inf, "wrong")],
)
def test_answers_are_judged(error, bound, failure):
    timing = Timing(JOB, values=np.array([0, error]), error_bound=bound)
    judge(timing, reference.Truth(np.zeros(2), 1e-10))
    assert timing.failure.partition(":")[0] == failure


def test_the_ratio_is_to_the_fastest_correct_peer():
    peers = [Timing(JOB, 9.0), Timing(JOB, 1.0, failure="wrong"), Timing(JOB, 6.0)]
    line = report.table_row(Row("row", print, ratio=4), Result("work", Timing(JOB, 2.0), peers))
    assert "| 3× | 4×: **missed** |" in line


def test_a_job_that_runs_too_long_is_stopped(tmp_path):
    job = Job("sleeper", "commands:python", {"arguments": ["-c", "import time; time.sleep(1)"]}, warm_up=None)
    assert Runner(tmp_path).run(job, cut_off=0.05).failure == "stopped after 0.05 s"
