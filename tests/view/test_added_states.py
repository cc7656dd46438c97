import gymnasium as gym
import matplotlib.pyplot as plt
import pytest

import gym_dp as dp


@pytest.fixture
def edited():
    """Exercise 4.2, starting in the new state."""
    moves = {(16, action): [(1.0, to, -1.0, False)] for action, to in enumerate([13, 14, 16, 12])}
    return gym.make("DPGrid-v0").mdp.replace(transitions=moves, start=16)


def test_an_added_state_is_printed_and_plotted_below_the_map(edited):
    solution = dp.evaluate_policy(edited, dp.uniform_policy(edited))
    assert str(solution).splitlines()[5].split() == ["-20", "#", "#", "#"]
    solution.plot()
    assert [text.get_position() for text in plt.gcf().axes[0].texts if "20" in text.get_text()][-1] == (0, 4)
    plt.close()


def test_the_agent_is_shown_in_an_added_state(edited, tmp_path):
    env = dp.TabularEnv(edited, render_mode="ansi")
    env.reset(seed=0)
    assert env.render().splitlines()[4] == "@ # # #"
    for view in "values", "q":
        dp.watch(edited, view=view, save=tmp_path / f"{view}.png", seed=0)
        assert (tmp_path / f"{view}.png").stat().st_size
