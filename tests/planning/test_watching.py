"""History, callbacks, progress bars, budgets and printing."""

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.engine.driver import listeners as steps
from gym_dp.engine.options import Options
from gym_dp.planning import PLANNERS
from tests.planning.planners import VARIANTS


@pytest.fixture
def grid():
    return gym.make("DPGrid-v0", map=["T..", ".#.", "..S"], slip=0.2)


@pytest.mark.parametrize("every", ["sweep", "backup"])
@pytest.mark.parametrize("name", VARIANTS)
def test_watching_changes_nothing(grid, name, every):
    seen = []
    plain, watched = (
        VARIANTS[name](grid),
        VARIANTS[name](grid, record=True, callback=seen.append, every=every),
    )
    assert np.array_equal(plain.values, watched.values)
    assert (plain.backups, plain.history) == (watched.backups, [])
    assert seen == watched.history
    assert [step.index for step in seen] == list(range(len(seen)))
    assert (seen[0].phase, seen[0].backups) == ("start", 0)
    assert np.array_equal(seen[-1].values, watched.values)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_callback_can_stop_the_run(grid, name):
    solution = VARIANTS[name](grid, callback=lambda step: True)
    assert (solution.converged, solution.backups) == (False, 0)
    assert "NOT CONVERGED" in str(solution)


def test_a_long_history_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(steps, "HISTORY_BYTES", 20_000)
    solution = dp.value_iteration(gym.make("RecyclingRobot-v0"), record=True)
    indices = [step.index for step in solution.history]
    assert 10 <= len(indices) <= 21
    assert (indices[0], indices[-1]) == (0, solution.sweeps)
    assert len(set(np.diff(indices[:-1]))) == 1


def test_the_progress_bar_goes_to_stderr_when_asked_for(grid, capsys):
    dp.value_iteration(grid)
    assert capsys.readouterr() == ("", "")
    dp.value_iteration(grid, progress=True)
    out, err = capsys.readouterr()
    assert out == "" and "value iteration" in err


def test_initial_values_are_used_and_left_unchanged(grid):
    warm = dp.solve(grid).values
    given = warm.copy()
    assert dp.value_iteration(grid, initial_values=given).sweeps == 1
    assert np.array_equal(given, warm)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"gama": 0.9}, TypeError, 'did you mean "gamma"'),
        ({"gamma": 1.5}, dp.ModelError, "gamma is 1.5"),
        ({"tol": -1}, ValueError, "tol is -1"),
        ({"tol": 0.1, "theta": 0.1}, ValueError, "only one"),
        ({"max_sweeps": 2.5}, ValueError, "max_sweeps is 2.5"),
        ({"initial_values": [0, 1]}, ValueError, "has 9 states"),
        ({"initial_values": [0, np.nan] + [0] * 7}, ValueError, "nan for state 1"),
        ({"method": "inplace"}, ValueError, "'in-place', 'two-array'"),
    ],
)
def test_bad_options(grid, options, error, message):
    with pytest.raises(error, match=message):
        dp.value_iteration(grid, **options)


def test_a_grid_prints_its_values_and_every_tied_arrow():
    lines = [line.split() for line in str(dp.solve(gym.make("DPGrid-v0"))).splitlines()]
    assert ["0", "-1", "-2", "-3"] in lines
    assert ["T", "←", "←", "↓←"] in lines
    assert ["↑", "↑←", "↑→↓←", "↓"] in lines


def test_a_table_prints_labels_as_plain_text():
    text = str(dp.solve({"a\x1b[31m": {"go": [(1.0, "end", 2.5, True)]}}))
    assert ["a\\x1b[31m", "2.500", "go"] in [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("env", [("Taxi-v4", {}), ("DPGrid-v0", {"map": ["T" + "." * 199] * 200})])
def test_a_large_solution_prints_briefly(env):
    lines = str(dp.solve(gym.make(env[0], **env[1]))).splitlines()
    assert len(lines) < 100 and max(map(len, lines)) <= 110


@pytest.mark.parametrize("planner", [*PLANNERS.values(), dp.evaluate_policy])
def test_help_lists_the_common_options(planner):
    for option in Options.__annotations__:
        assert f"\n{option}: " in planner.__doc__


def test_a_count_may_be_written_as_a_whole_float(grid):
    assert dp.value_iteration(grid, max_sweeps=2e0, every=None).sweeps == 2
    assert dp.solve(grid, horizon=1e1).horizon == 10
