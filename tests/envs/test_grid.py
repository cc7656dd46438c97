"""The gridworlds against published values, Gymnasium's own grids and a cell-by-cell reading of the rules."""

import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import CliffWalkingEnv
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

import gym_dp as dp
from gym_dp.envs.grid import LAYOUTS, Grid, dynamics
from gym_dp.model.layout import Cell

UP, RIGHT, DOWN, LEFT = range(4)


def make(**options):
    return gym.make("DPGrid-v0", **options)


def numbers(text):
    """Values written as rows between slashes, with # for a wall."""
    return np.array(text.replace("/", " ").replace("#", "0").split(), float)


def mirrored(upper_half):
    return np.concatenate([numbers(upper_half), numbers(upper_half)[::-1]])


def after_sweeps(env, sweeps):
    return dp.evaluate_policy(env, dp.uniform_policy(env), method="two-array", max_sweeps=sweeps)


@pytest.mark.parametrize(
    ("sweeps", "upper_half", "precision"),
    [
        (1, "0 -1 -1 -1 / -1 -1 -1 -1", 0),
        (2, "0 -1.75 -2 -2 / -1.75 -2 -2 -2", 0),
        (3, "0 -2.4 -2.9 -3.0 / -2.4 -2.9 -3.0 -2.9", 0.05),
        (10, "0 -6.1 -8.4 -9.0 / -6.1 -7.7 -8.4 -8.4", 0.05),
        (None, "0 -14 -20 -22 / -14 -18 -20 -20", 1e-6),
    ],
)
def test_figure_4_1(sweeps, upper_half, precision):
    assert_allclose(after_sweeps(make(), sweeps).values, mirrored(upper_half), rtol=0, atol=precision)


def test_greedy_is_optimal_from_the_third_sweep():
    env = make()
    optimal = dp.solve(env)
    assert_allclose(optimal.values, mirrored("0 -1 -2 -3 / -1 -2 -3 -2"), atol=1e-6)
    for sweeps, is_optimal in (2, False), (3, True), (10, True):
        assert (after_sweeps(env, sweeps).greedy_actions <= optimal.greedy_actions).all() == is_optimal


@pytest.mark.parametrize("joined", [False, True])
def test_exercise_4_2(joined):
    P = {state: dict(row) for state, row in make().P.items()}
    P[16] = {
        action: [(1.0, to, -1.0, False)] for action, to in {LEFT: 12, UP: 13, RIGHT: 14, DOWN: 16}.items()
    }
    if joined:
        P[13][DOWN] = [(1.0, 16, -1.0, False)]
    assert dp.evaluate_policy(P, dp.uniform_policy(P)).values[16] == pytest.approx(-20)


def test_penalty_grid_under_the_uniform_policy():
    env = make(layout="penalty")
    expected = """0 -137.5179 -209.5536 -239.4286 / -129.4821 -181 -220.7143 -238.3036 /
        -194.4464 -214.2857 -232 -241.7679 / -217.5714 -227.6964 -238.2321 -242"""
    assert_allclose(dp.evaluate_policy(env, dp.uniform_policy(env)).values, numbers(expected), atol=1e-4)


def test_penalty_grid_round_by_round():
    env = make(layout="penalty")
    history = dp.policy_iteration(env, record=True).history
    rounds = [dp.evaluate_policy(env, step.policy).values for step in history if step.phase == "improvement"]
    assert_allclose(rounds[0][:4], [0, -1, -11, -21], atol=1e-6)
    bottom_rows = "-12 -13 -14 -15 / -12 -13 -14 -6 / -12 -13 -7 -6 / -12 -8 -7 -6 / -9 -8 -7 -6"
    assert_allclose(np.ravel([values[12:] for values in rounds[:5]]), numbers(bottom_rows), atol=1e-6)
    assert_allclose(rounds[-1], numbers("0 -1 -4 -5 / -1 -2 -3 -4 / -2 -3 -4 -5 / -9 -8 -7 -6"), atol=1e-6)


def test_figures_3_2_and_3_5():
    env = make(layout="jumps")
    uniform = dp.evaluate_policy(env, dp.uniform_policy(env))
    assert_allclose(uniform.values[:5], [3.3, 8.8, 4.4, 5.3, 1.5], atol=0.05)
    assert_allclose(dp.solve(env).values[:5], [22.0, 24.4, 22.0, 19.4, 17.5], atol=0.05)


@pytest.mark.parametrize(
    ("layout", "expected", "precision"),
    [
        ("4x3", "0.812 0.868 0.918 1 / 0.762 # 0.660 -1 / 0.705 0.655 0.611 0.388", 5e-4),
        ("4x3-cs188", "0.6450 0.7444 0.8478 1 / 0.5663 # 0.5719 -1 / 0.4907 0.4308 0.4755 0.2773", 5e-5),
    ],
)
def test_the_4x3_world(layout, expected, precision):
    assert_allclose(dp.solve(make(layout=layout)).values, numbers(expected), atol=precision)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"layout": "cliff"}, -13),
        ({"layout": "windy"}, -15),
        ({"layout": "dyna-maze"}, 0.95**13),
        ({"layout": "four-rooms"}, -20),
        ({"layout": "bridge", "slip": 0}, 10 * 0.9**5),
        ({"layout": "discount", "slip": 0}, 10 * 0.9**5),
        ({"layout": "discount", "slip": 0, "gamma": 0.1}, 0.1**3),
    ],
)
def test_shortest_routes_counted_on_the_map(options, expected):
    assert dp.solve(make(**options)).start_value == pytest.approx(expected, abs=1e-6)


def test_a_slippery_bridge_is_not_crossed():
    assert dp.solve(make(layout="bridge")).action_of(8) == "left"


def test_the_cliff_is_gymnasiums():
    ours, theirs = make(layout="cliff").P, CliffWalkingEnv().P
    assert [ours[state] for state in range(37)] == [theirs[state] for state in range(37)]


def test_a_legend_rebuilds_frozen_lake():
    lake = gym.make("FrozenLake8x8-v1")
    env = make(map=lake.unwrapped.desc, legend={"F": ".", "H": "T", "G": "T+1"}, slip=2 / 3, step_reward=0)
    assert dp.solve(env, gamma=0.99).start_value == pytest.approx(0.4146404, abs=1e-6)


def test_the_wind_is_the_books():
    env, wind = make(layout="windy"), [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
    for row, column in set(np.ndindex(7, 10)) - {(3, 7)}:
        for action, (down, right) in enumerate(STEPS[:4]):
            landing = np.clip(row + down - wind[column], 0, 6) * 10 + np.clip(column + right, 0, 9)
            assert env.P[row * 10 + column][action] == [(1.0, landing, -1.0, landing == 37)]


def test_a_wall_stops_the_wind():
    env = make(map=["T.", "#.", "..", "S."], wind=[3, -3])
    assert env.P[6][LEFT] == [(1.0, 4, -1.0, False)]
    assert env.P[1][RIGHT] == [(1.0, 7, -1.0, False)]


STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]


def by_the_rules(rows, row, column, action, slip, step, bump):
    """{(next state, reward, terminated): probability}, worked out for one cell."""
    width = len(rows[0])
    here, symbol = row * width + column, rows[row][column]
    if symbol in ("#", "T", "T+3", "C", "+0"):
        return {(here, 0.0, True): 1.0}
    if symbol in ("+2", "J0:0-4"):
        return {(here, 2.0, True) if symbol == "+2" else (0, -4.0, False): 1.0}
    outcomes = {}
    a, b = STEPS[action]
    for (down, right), chance in ((a, b), 1 - slip), ((b, -a), slip / 2), ((-b, a), slip / 2):
        touched = (row + down, column + right), (row + down, column), (row, column + right)
        free = all(0 <= y < len(rows) and 0 <= x < width and rows[y][x] != "#" for y, x in touched)
        y, x = touched[0] if free else (row, column)
        usual = step * math.hypot(down, right) if free or bump is None else bump
        reward = {"P": -10.0, "P+0.5": 0.5, "T+3": 3.0, "C": -100.0}.get(rows[y][x], usual)
        key = 0 if rows[y][x] == "C" else y * width + x, reward, rows[y][x] in ("T", "T+3", "+0")
        if chance:
            outcomes[key] = outcomes.get(key, 0) + chance
    return outcomes


CELLS = st.sampled_from([".", ".", ".", "#", "T", "T+3", "P", "P+0.5", "C", "+2", "+0", "J0:0-4"])
MAPS = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=4)
)


@settings(max_examples=150)
@given(
    MAPS,
    st.sampled_from([0, 0.2, 1]),
    st.sampled_from([-1, 0.25]),
    st.sampled_from([None, -7]),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore:the map has no goal")
def test_any_map_follows_the_rules_and_survives_being_written(rows, slip, step, bump, diagonals):
    rows = [["S", *rows[0][1:]], *rows[1:]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dynamics, "STATES_PER_BLOCK", 3)
        env = make(map=rows, slip=slip, step_reward=step, bump_reward=bump, moves=8 if diagonals else 4)
    expected_rewards = dp.q_values(env, np.zeros(env.mdp.n_states))
    for state, row in env.P.items():
        for action, outcomes in row.items():
            expected = by_the_rules(rows, *divmod(state, len(rows[0])), action, slip, step, bump)
            assert {outcome[1:]: outcome[0] for outcome in outcomes} == pytest.approx(expected)
            mean = sum(chance * reward for (_, reward, _), chance in expected.items())
            assert expected_rewards[state, action] == pytest.approx(mean, abs=1e-12)
    assert make(map=env.grid.to_text()).P == env.P


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_saved_layout_loads_as_the_same_model(layout, tmp_path):
    env = make(layout=layout)
    (tmp_path / "saved.txt").write_text(env.grid.to_text())
    for mdp in dp.load(tmp_path / "saved.txt"), make(map=str(tmp_path / "saved.txt")).mdp:
        assert (mdp.P, mdp.gamma, mdp.start.tolist()) == (env.P, env.mdp.gamma, env.mdp.start.tolist())


def test_the_store_holds_no_more_than_it_must():
    mdp = make(map=["S#.", "..T"], slip=0.2).mdp
    assert np.diff(mdp.rows.first_pair).tolist() == [4, 0, 4, 4, 4, 0]
    assert mdp.outcome_reward.size == 0
    assert make(map=["S.T"], slip=1).mdp.rows.probability.min() == 0.5


def test_which_cells_start():
    assert make(map=[". P # T +1"]).mdp.start.tolist() == [0.5, 0.5, 0, 0, 0]
    assert make(map=["S.ST"]).mdp.start.tolist() == [0.5, 0, 0.5, 0]
    assert make(map=["S.ST"], start=(0, 1)).mdp.start.tolist() == [0, 1, 0, 0]


def test_marking_a_goal_again_keeps_its_reward():
    assert make(map=["S T+5"], goal=(0, 1)).P[0][RIGHT] == [(1.0, 1, 5.0, True)]


def test_a_walled_off_cell_is_hopeless():
    values = dp.solve(make(map=["T.#.", "..#."])).values
    assert_allclose(values, [0, -1, 0, -np.inf, -1, -2, 0, -np.inf], atol=1e-6)


def test_painting_returns_a_copy():
    grid = Grid.read(["S . J1:0+2", ". P-3 T"])
    assert grid.with_cell(0, 1, "start").to_text().split() == [".", "S", "J1:0+2", ".", "P-3", "T"]
    assert grid.with_cell(1, 1, Cell.TERMINAL).to_text().split() == ["S", ".", "J1:0+2", ".", "T+202", "T"]
    assert grid.with_cell(1, 0, "wall").with_cell(1, 1, "penalty").to_text() == "S..\n#PT\n"
    assert grid.to_text().split() == ["S", ".", "J1:0+2", ".", "P-3", "T"]
    assert not pickle.loads(pickle.dumps(grid)).cells.flags.writeable


@pytest.mark.parametrize(
    ("options", "goal", "pays"),
    [
        ({"layout": "4x3-cs188"}, (2, 1), 1),
        ({"layout": "4x3"}, (2, 1), 1),
        ({"layout": "discount"}, (3, 1), 10),
        ({"layout": "dyna-maze"}, (2, 1), 1),
        ({"layout": "jumps"}, (1, 1), 110),
        ({"layout": "cliff"}, (2, 1), -1),
        ({"map": ["...", "..."], "step_reward": 0, "gamma": 0.9}, (1, 1), 1),
        ({"map": ["...", "..."], "step_reward": 1, "gamma": 0.9}, (1, 1), 101),
    ],
)
def test_a_painted_goal_attracts(options, goal, pays):
    env = make(**options, goal=goal)
    beside, right = goal[0] * env.grid.cells.shape[1] + goal[1] - 1, 1
    assert env.P[beside][right][0][1:] == (beside + 1, pays, True)
    assert np.flatnonzero(dp.solve(env).greedy_actions[beside]).tolist() == [right]


def test_a_painted_goal_pays_the_same_however_the_discount_is_given():
    assert make(layout="jumps", goal=(1, 1), gamma=0.5).P == make(layout="jumps", goal=(1, 1)).P


@pytest.mark.parametrize("step", [0, -1, -10, -50])
def test_a_painted_penalty_repels(step):
    grid = make(map=["S.", ".T"], step_reward=step, gamma=0.9).grid.with_cell(0, 1, "penalty")
    right, down = dp.solve(grid.to_mdp()).q_values[0, 1:3]
    assert right < down


@pytest.mark.parametrize("size", [(1, 2), (7, 1), (3, 3), (21, 35), (10, 16)])
def test_a_maze_joins_every_cell(size):
    free = make(layout="maze", size=size).grid.cells != Cell.WALL
    assert free.shape == size
    assert ndimage.label(free)[1] == 1
    if size[0] % 2 and size[1] % 2:
        passages = (free[1:] & free[:-1]).sum() + (free[:, 1:] & free[:, :-1]).sum()
        assert passages == free.sum() - 1


@pytest.mark.parametrize("layout", ["maze", "random"])
def test_the_seed_decides_a_random_map(layout):
    first, again, other = (make(layout=layout, seed=seed).grid.to_text() for seed in (1, 1, 2))
    assert first == again != other


def test_scattered_walls_leave_a_way_through():
    assert dp.solve(make(layout="random", size=(6, 9), walls=1)).start_value == pytest.approx(-13)
    assert np.mean(make(layout="random", size=200).grid.cells == Cell.WALL) == pytest.approx(0.15, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slip": 1.5}, "slip is 1.5, but must be from 0 to 1"),
        ({"step_reward": math.nan}, "step_reward is nan"),
        ({"step_reward": 1.7e308, "moves": 8}, "step_reward is 1.7e.308"),
        ({"gamma": 1.5}, "gamma is 1.5"),
        ({"moves": 6}, "moves is 6, but must be 4 or 8"),
        ({"wind": [1, 2]}, "each of the 4 columns"),
        ({"layout": "clif"}, 'did you mean "cliff"'),
        ({"layout": "cliff", "map": ["ST"]}, "not both"),
        ({"size": 9}, 'size= belongs to layout="maze"'),
        ({"layout": "maze", "walls": 0.1}, 'layout="random"'),
        ({"layout": "maze", "size": 10**5}, "16,777,216 cells"),
        ({"map": 5}, "map is 5, but must be a path, text, or a list of rows"),
        ({"map": ["#T"]}, "no cell to start in"),
        ({"map": [".CT"]}, "a cliff needs one S"),
        ({"map": ["S#T"], "goal": (0, 1)}, "goal: row 0, column 1 must be floor, but is wall"),
        ({"start": (0, 0)}, "start: row 0, column 0 must be floor, but is terminal"),
        ({"start": (-1, 0)}, "start: the row is -1"),
        ({"start": (1, 1), "goal": (1, 1)}, "goal: row 1, column 1 must be floor, but is start"),
        ({"legend": {"G": "goal"}}, 'legend: "G" stands for "goal"'),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(dp.ModelError, match=message):
        make(**options)
