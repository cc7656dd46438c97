"""Taxi's map, against Gymnasium's own decoding and moves."""

import gymnasium as gym
import numpy as np

import gym_dp as dp
from gym_dp.view.pictures.cutting import scene_of
from gym_dp.view.pictures.pages import Cut


def test_the_map_has_gymnasiums_walls_and_states_after_saving(tmp_path):
    taxi = gym.make("Taxi-v4").unwrapped
    dp.solve(taxi).save(tmp_path / "taxi.npz")
    solution = dp.load(tmp_path / "taxi.npz")
    (states,) = scene_of(solution, Cut(at={"passenger": "in the taxi", "destination": "G"})).table.states
    for (row, column), state in np.ndenumerate(states):
        assert state == taxi.encode(row, column, 4, 1)
        assert solution.mdp.layout.walls[row, column] == (column < 4 and taxi.P[state][2][0][1] == state)


def test_the_window_follows_the_passenger(viewer):
    view = viewer(gym.make("Taxi-v4"))
    _, _, passenger, destination = view.player.subject.env.unwrapped.decode(view.player.plays.state)
    assert f"passenger: {'RGYB'[passenger]}, destination: {'RGYB'[destination]}" in view.texts()
