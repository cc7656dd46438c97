"""Pictures by axes, time among them, and pictures of costs."""

import itertools
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.figure import Figure

import gym_dp as dp
from gym_dp.view.pictures.backup import backup_lines
from gym_dp.view.pictures.cutting import scene_of
from gym_dp.view.pictures.pages import Cut
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.table import TablePicture


def boxes():
    """A state's value spells its place: 100 a + 10 b + c."""

    def decide(state, action):
        return state.a, 100.0 * state.a + 10 * state.b + state.c - action

    def chance(a):
        yield 1.0, (a, 0, 0), 0.0, True

    return dp.MDP.from_rules({"a": [3, 1, 2], "b": range(5), "c": range(4)}, [0, 1], decide, chance)


def written(solution, **options):
    """For each panel, its heading and the text in each (column label, row label)."""
    figure = Figure(figsize=(12, 6))
    solution.plot(figure.add_subplot(), title="", **options)
    found = {}
    for ax in figure.axes:
        columns, rows = (
            {
                place: tick.get_text()
                for place, tick in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
            }
            for axis in (ax.xaxis, ax.yaxis)
        )
        cells = {(columns[t.get_position()[0]], rows[t.get_position()[1]]): t.get_text() for t in ax.texts}
        found[ax.get_title()] = cells
    return found


def test_any_two_axes_with_the_third_fixed_or_listed():
    solution = dp.solve(boxes())
    found = written(solution, show="values", x="c", y=0, at={"b": [4, 2]})
    assert list(found) == ["b: 4", "b: 2"]
    for b, a, c in itertools.product((4, 2), (1, 2, 3), range(4)):
        assert found[f"b: {b}"][str(c), str(a)] == f"{a}{b}{c}"
    assert written(solution, show="values")["a: 3"]["1", "4"] == "341"


def test_tuple_labels_are_axes_too():
    days = itertools.product(range(4), "xyz")
    table = {(day, kind): {"go": [(1.0, "end", day + 10.0 * "xyz".index(kind), True)]} for day, kind in days}
    assert written(dp.solve(table), show="values")[""]["z", "3"] == "23"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"x": "d"}, 'the axes are "a", "b", "c"'),
        ({"x": "a", "y": 0}, "both the axis"),
        ({"at": {"b": 7}}, "its values are 0, 1, 2, 3, 4"),
        ({"at": {"a": 1, "b": 1, "c": 1}}, "nothing to draw"),
        ({"x": "steps left"}, "no axis"),
    ],
)
def test_a_mistaken_cut_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        written(dp.solve(boxes()), **options)


def test_time_is_an_axis_under_a_horizon():
    shop = gym.make("Inventory-v0", capacity=6)
    found = written(dp.solve(shop, horizon=3))
    for steps_left in (1, 2, 3):
        shorter = dp.solve(shop, horizon=steps_left)
        for stock in range(7):
            cell = str(steps_left), str(stock)
            assert found["policy"][cell] == str(shorter.policy[stock])
            assert float(found["value"][cell]) == pytest.approx(shorter.values[stock], abs=0.051)


@pytest.mark.parametrize("steps_left", [2, 5])
def test_a_grid_at_one_time_marks_the_ties_of_that_time(steps_left):
    lake = gym.make("FrozenLake-v1")
    scene = scene_of(dp.solve(lake, horizon=5), Cut(at={"steps_left": steps_left}))
    shorter = dp.solve(lake, horizon=steps_left)
    assert scene.values == pytest.approx(shorter.values)
    for state in np.flatnonzero(~shorter.mdp.terminal):
        assert scene.chosen_in(state) == shorter.tied_actions(state)


def test_bins_go_by_their_centres_and_the_window_turns_pages(viewer):
    cart = dp.Discretize(gym.make("CartPole-v1"), bins=(2, 2, 4, 5), low=-1, high=1)
    learned = dp.q_learning(cart, episodes=3, seed=0)
    table = TablePicture(learned.mdp).layout
    assert (table.row_name, table.row_labels) == ("pole angle", ("−0.75", "−0.25", "0.25", "0.75"))
    view, seen = viewer(cart, learned), set()
    for _ in range(4):
        seen |= {text for text in view.texts() if text.startswith("cart position")}
        view.press("]")
    assert len(seen) == 4


def test_costs_are_drawn_as_costs(viewer):
    moves = np.array([[[1.0, 0], [0, 1]], [[0, 1], [0, 1]]])
    mdp = dp.MDP.from_arrays(moves, [[1.0, 3], [0, 0]], gamma=0.9, minimize=True, axes="SAS", start=0)
    scene = Scene.of(dp.solve(mdp)).showing("values")
    assert scene.q_values_in(0) == pytest.approx({0: 3.7, 1: 3}) and scene.chosen_in(0) == [1]
    assert backup_lines(scene, 0, 20)[-1][:2] == ("V ← min Q", "3")
    as_reward = Scene.of(dp.solve(mdp.as_rewards())).showing("values")
    assert scene.scale.name == "cost" and (scene.scale.shade([3.0]) == as_reward.scale.shade([-3.0])).all()
    assert "<th>cost</th>" in dp.solve(mdp)._repr_html_() and "Cost so far" in viewer(mdp).texts()


def test_a_table_from_an_older_file_still_has_its_picture(tmp_path):
    from dataclasses import replace

    from gym_dp.model.layout import TableLayout

    layout = TableLayout(np.array([[[1, 0]]]), "row", ("only",), "charge", ("low", "high"))
    dp.solve(replace(gym.make("RecyclingRobot-v0").mdp, layout=layout)).save(Path(tmp_path, "old.npz"))
    assert written(dp.load(tmp_path / "old.npz"))["policy"] == {("low", "only"): "R", ("high", "only"): "S"}


def test_bins_take_the_names_given_and_none_that_a_wrapper_may_have_made_wrong():
    car = gym.make("MountainCar-v0")
    turned = gym.wrappers.TransformObservation(car, np.negative, car.observation_space)
    for names, column in (None, "observation[1]"), (["left", "drift"], "drift"):
        learned = dp.q_learning(dp.Discretize(turned, bins=3, names=names), steps=3, seed=0)
        assert TablePicture(learned.mdp).layout.column_name == column
    with pytest.raises(ValueError, match="must list 2 names"):
        dp.Discretize(car, bins=3, names=["left"])
