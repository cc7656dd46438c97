import gymnasium as gym
import pygame
import pytest

import gym_dp as dp


def click(view, point):
    view.draw()
    for kind in pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP:
        view.controls.handle(pygame.Event(kind, pos=point, button=1))


@pytest.fixture
def corridor(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["T..S"]), planner="value_iteration")
    view.press("E")
    return view


@pytest.mark.parametrize(
    ("key", "values"),
    [("2", [None, None, "−∞", "−∞"]), ("3", [None, "−1", "−11", "−12"]), ("4", [None, None, "−1", "−2"])],
)
def test_the_plan_follows_each_brush_and_a_second_click_erases(corridor, key, values):
    corridor.press(key)
    click(corridor, corridor.centre(0, 1))
    assert corridor.cell_texts() == [values]
    click(corridor, corridor.centre(0, 1))
    assert corridor.cell_texts() == [[None, "−1", "−2", "−3"]]


def test_a_brush_can_be_clicked_and_the_agent_begins_at_a_painted_start(viewer):
    env = gym.make("DPGrid-v0", map=["T..S"])
    view = viewer(env)
    click(view, next(place.center for text, place in view.draw().written if text == "start"))
    click(view, view.centre(0, 1))
    assert view.after("Predicted at the start") == "−1"
    assert env.mdp.start.tolist() == [0, 0, 0, 1]


def test_the_agent_reroutes_from_where_it_stands(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["T..S", "...."]))
    view.press("N", "2")
    click(view, view.centre(0, 1))
    assert "State (0, 2)" in view.texts() and view.after("Predicted at the start") == "−4"


def test_gamma_and_slip_change_the_values(corridor):
    corridor.press(*"GGGG")
    assert "γ 0.9" in corridor.texts() and corridor.cell_texts()[0][3] == "−2.71"
    corridor.press(*"HHHH", *"LLL")
    assert corridor.cell_texts()[0][3] == "−3.75"  # A move succeeds four times in five.


def test_an_edit_with_no_solution_is_taken_back_and_explained(viewer):
    view = viewer(gym.make("RecyclingRobot-v0", gamma=0.999))
    view.press("H")
    assert "γ 0.999" in view.texts() and any(text.startswith("Taken back") for text in view.texts())


def test_saving_a_map_never_overwrites(corridor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map.txt").write_text("mine")
    corridor.press("G", "S")
    assert (tmp_path / "map.txt").read_text() == "mine"
    assert dp.load(tmp_path / "map-2.txt").gamma == 0.999


def test_keys_change_the_step_reward_and_a_cells_reward(corridor, tmp_path, monkeypatch):
    corridor.press("Y")
    assert corridor.cell_texts() == [[None, "−0.50", "−1.00", "−1.50"]]
    corridor.press("U")
    assert any(text.startswith("First click") for text in corridor.texts())
    click(corridor, corridor.centre(0, 1))
    corridor.press("U", "U")
    assert corridor.cell_texts() == [[None, "−0.50", "−2.50", "−3.00"]]
    click(corridor, corridor.centre(0, 0))
    monkeypatch.chdir(tmp_path)
    corridor.press("I", "I", "S")
    assert dp.solve(dp.load("map.txt")).values.tolist() == pytest.approx([0, 1, -1, -1.5])


def test_a_screenshot_never_overwrites(corridor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "DPGrid-v0.png").write_text("mine")
    corridor.press("O")
    assert (tmp_path / "DPGrid-v0.png").read_text() == "mine"
    assert pygame.image.load(tmp_path / "DPGrid-v0-2.png").get_size() == corridor.size
