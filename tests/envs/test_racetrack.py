"""Racetracks against ZMDP's files, and against a car-by-car reading of its rules."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

BEND = ["@@@@@@@@", "@@@    f", "@@  @  f", "@   @@@@", "@ss@@@@@"]


@pytest.mark.parametrize(
    ("name", "options", "states", "cost"),
    [
        ("small-b", {}, 9_276, 13.266056196),
        ("small-b", {"error": 0.3}, 9_276, 18.122592685),
        ("large-b", {}, 21_615, 23.251182494),
        ("large-b-3", {}, 21_615, 30.447783068),
        ("large-b-w", {}, 36_914, 24.444463754),
    ],
)
def test_the_benchmark_tracks(shared_data, name, options, states, cost):
    mdp = dp.load(shared_data / "racetrack" / f"{name}.racetrack", **options)
    assert mdp.n_states == states
    assert dp.solve(mdp).start_value == pytest.approx(-cost, abs=1e-6)


def drive(x, y, u, v):
    n, m = abs(u), abs(v)
    crossed = [(i, j) for i in range(n + 1) for j in range(m + 1) if 2 * abs(i * m - j * n) < n + m]
    for i, j in sorted(crossed, key=sum):
        column, row = x + i * np.sign(u), y + j * np.sign(v)
        symbol = BEND[row][column] if 0 <= row < len(BEND) and 0 <= column < len(BEND[0]) else "@"
        if symbol in "@f":
            return "start" if symbol == "@" else "finish"
    return x + u, y + v, u, v


@pytest.mark.parametrize(("wind", "error"), [(False, 0.25), (True, 0.25), (True, 0), (False, 1), (True, 1)])
def test_every_move_follows_the_rules(wind, error):
    env = gym.make("Racetrack-v0", track=BEND, wind=wind, error=error)
    labels = env.mdp.state_labels
    assert [(chance, labels[to], pay) for chance, to, pay, _ in env.P[0][4]] == [
        (0.5, (1, 4, 0, 0), 0.0),
        (0.5, (2, 4, 0, 0), 0.0),
    ]
    for (state, (x, y, vx, vy)), action in product(enumerate(labels[2:], 2), range(9)):
        ax, ay = action // 3 - 1, action % 3 - 1
        gusts = [(ax + ex, ay + ey, error / 8) for ex, ey in product((-1, 0, 1), repeat=2) if ex or ey]
        expected = {}
        for dx, dy, chance in [(ax, ay, 1 - error), *(gusts if wind else [(0, 0, error)])]:
            if chance:
                to = drive(x, y, vx + dx, vy + dy)
                expected[to, -1, to == "finish"] = expected.get((to, -1, to == "finish"), 0) + chance
        found = {(labels[to], pay, ends): chance for chance, to, pay, ends in env.P[state][action]}
        assert found == pytest.approx(expected)
        assert env.mdp.layout.cars[state].tolist() == [x, y, vx, vy]


def test_under_a_discount_a_crash_does_not_pay(tmp_path):
    (tmp_path / "bend.racetrack").write_text("\n".join(BEND))
    assert dp.load(tmp_path / "bend.racetrack", gamma=0.5).P[0][0][0][2] == -1


@pytest.mark.parametrize(("built", "planned"), [(1, 0.95), (0.95, 1), (0.5, 0.95)])
def test_it_makes_no_difference_how_the_discount_is_given(built, planned, tmp_path):
    one, other = (gym.make("Racetrack-v0", track=BEND, gamma=gamma) for gamma in (built, planned))
    assert other.P[0][0][0][2] == (0 if planned == 1 else -1)
    assert one.mdp.replace(gamma=planned).P == other.P
    assert dp.min_min_heuristic(one, gamma=planned) == pytest.approx(dp.min_min_heuristic(other))
    for path in tmp_path / "bend.npz", tmp_path / "bend.csv":
        one.mdp.save(path)
        assert (dp.load(path).P, dp.load(path, gamma=planned).P) == (one.P, other.P)


@pytest.mark.parametrize(("built", "planned"), [(1, 0.95), (0.95, 1)])
def test_a_planner_follows_the_rules_of_its_own_discount(built, planned):
    one, other = (gym.make("Racetrack-v0", track=BEND, gamma=gamma) for gamma in (built, planned))
    assert dp.solve(one, gamma=planned).values == pytest.approx(dp.solve(other).values, abs=2e-6)


def test_a_track_with_too_many_cars_is_refused(monkeypatch):
    monkeypatch.setattr("gym_dp.envs.arguments.MAX_TRANSITIONS", 10_000)
    with pytest.raises(dp.ModelError, match="this track needs more than the limit of 10,000 transitions"):
        gym.make("Racetrack-v0")


def test_min_min_is_optimistic_and_exact_when_nothing_is_left_to_chance():
    one_start = [*BEND[:-1], "@s@@@@@@"]
    certain = dp.solve(gym.make("Racetrack-v0", track=one_start, error=0)).values
    skidding = gym.make("Racetrack-v0", track=one_start, error=0.3)
    bound = dp.min_min_heuristic(skidding)
    assert bound == pytest.approx(certain, abs=3e-6)
    assert (bound >= dp.solve(skidding, tol=1e-10).values - 1e-10).all()


@pytest.mark.parametrize("env_id", ["RecyclingRobot-v0", "Gambler-v0", "Inventory-v0", "DPBlackjack-v0"])
def test_min_min_never_underestimates(env_id):
    env = gym.make(env_id, gamma=0.9)
    assert (dp.min_min_heuristic(env) >= dp.solve(env, tol=1e-10).values - 1e-10).all()


@pytest.mark.parametrize(("name", "cost"), [("small-b", 13.266056196), ("large-b", 23.251182494)])
def test_rtdp_with_min_min_leaves_most_states_alone(shared_data, name, cost):
    mdp = dp.load(shared_data / "racetrack" / f"{name}.racetrack")
    solution = dp.rtdp(mdp, heuristic=dp.min_min_heuristic(mdp), seed=0)
    assert solution.start_value == pytest.approx(-cost, abs=solution.error_bound + 1e-9)
    assert solution.error_bound <= 1e-6
    assert np.mean(solution.backup_counts == 0) >= 0.6
    # A run that had to be finished by solving the whole model would cover every state.
    assert np.mean(solution.covered) <= 0.4
