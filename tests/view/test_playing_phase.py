import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import gym_dp as dp


def test_the_agent_glides_and_leaves_a_trail(viewer, agent_x):
    view = viewer(gym.make("DPGrid-v0", map=["S..T"]))
    view.draw()
    first, second = view.centre(0, 0), view.centre(0, 1)
    border = first[1], (first[0] + second[0]) // 2 - 1
    before = view.draw().pixels()[border]
    view.player.tick(0.2)
    assert agent_x(view.draw().pixels()) == pytest.approx((first[0] + second[0]) / 2, abs=3)
    view.player.tick(0.6)
    assert agent_x(view.draw().pixels()) == pytest.approx(view.centre(0, 2)[0], abs=3)
    assert np.abs(view.draw().pixels()[border].astype(int) - before).sum() > 40


def test_the_return_is_discounted_like_the_prediction(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["S..T"], gamma=0.5))
    view.press("N", "N")
    assert (view.after("Return so far"), view.after("Predicted at the start")) == ("−1.5", "−1.75")
    view.press("N")
    assert view.after("Return so far") == "−1.75" and "ended" in view.texts()


def test_the_backup_of_a_state_lists_actions_outcomes_and_q_values(viewer):
    view = viewer(gym.make("RecyclingRobot-v0"))
    view.player.selected = 1
    texts = view.texts()
    # V is 18.3486 high and 16.5138 low: search is 0.6 (2 + 14.8624) + 0.4 (-3 + 16.5138).
    assert view.after("State low") == "V = 16.51"
    assert {"15.52", "15.86", "0.6 × (2 + 0.9 × 16.51)", "0.4 × (−3 + 0.9 × 18.35)", "→ high"} < set(texts)


def test_a_backup_too_long_for_the_panel_keeps_the_best_action(viewer):
    table = {"here": {f"pay {k}": [(1.0, "gone", -abs(k - 150.0), True)] for k in range(200)}}
    texts = viewer(table).texts()
    assert "pay 150" in texts and "pay 3" not in texts
    assert any(text.endswith("more actions") for text in texts)


def test_the_four_views(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["T.S", "..."]), planner="value_iteration")
    view.press("→", "E", "V")
    x, y = view.centre(1, 1)
    side, written = view.screen.stage.painter.pen.unit, view.draw().written
    spots = [
        (x + right * side, y + down * side) for right, down in ((0, -0.35), (0.3, 0), (0, 0.35), (-0.3, 0))
    ]
    assert [text for spot in spots for text, place in written if place.collidepoint(spot)] == [
        "−2",
        "−4",
        "−3",
        "−2",
    ]
    view.press("V")
    assert view.cell_texts()[1] == [view.after("Sweeps")] * 3
    view.press("V")
    assert view.cell_texts() == [[None, "1", "1"], ["0", "0", "0"]]


@pytest.mark.parametrize(
    "agent",
    [
        np.array([1, 1, 1]),
        np.eye(4)[[1, 1, 1]],
        lambda state: 1,
        type("Predictor", (), {"predict": lambda self, state, deterministic: (np.array(1), None)})(),
        "live",
    ],
)
def test_every_kind_of_agent_plays(viewer, agent):
    env = gym.make("DPGrid-v0", map=["S.T"])
    view = viewer(env, dp.RTDPAgent(env) if isinstance(agent, str) else agent)
    for _ in range(12):
        if "ended" not in view.texts():
            view.press("N")
    assert "ended" in view.texts() and env.s == 2


def test_a_policy_is_shown_with_its_own_values(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["T.."]), [0, 3, 1])
    view.player.episode.trail.clear()
    assert view.cell_texts() == [[None, "−1", "−∞"]]


def test_the_agent_sees_wrapped_observations(viewer):
    env = gym.wrappers.FlattenObservation(gym.make("DPGrid-v0", map=["S.T"]))
    seen = []
    view = viewer(env, lambda observation: seen.append(observation.tolist()) or 1)
    view.press("N", "N")
    assert seen == [[1, 0, 0], [0, 1, 0]] and "Tab" not in view.texts()


def test_a_plan_with_a_horizon_stops_there(viewer):
    env = gym.make("RecyclingRobot-v0")
    view = viewer(env, dp.solve(env, horizon=2))
    view.press("N", "N")
    assert "out of time" in view.texts()


def test_driving_picks_among_legal_actions_where_arrows_are_no_directions(viewer):
    view = viewer(gym.make("RecyclingRobot-v0").mdp.replace(start="high"))
    view.press("←")
    assert view.after("Your action") == "◂ wait ▸"
    view.press("↑")
    assert (view.after("Last action"), view.after("Return so far")) == ("wait", "1")


def test_another_environment_shows_its_own_frames_and_gets_its_mode_back(tmp_path):
    class Lamp(gym.Env):
        metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
        observation_space, action_space = gym.spaces.Box(0, 1), gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.green = 0
            return np.zeros(1, np.float32), {}

        def step(self, action):
            self.green += 100
            return np.zeros(1, np.float32), 1.0, self.green == 200, False, {}

        def render(self):
            assert self.render_mode == "rgb_array"
            return np.full((40, 60, 3), (9, self.green, 77), np.uint8)

    env = Lamp()
    picture = Image.open(dp.watch(env, lambda _: 0, save=tmp_path / "lamp.png"))
    assert picture.getpixel((300, 300)) == pytest.approx((9, 200, 77), abs=2) and env.render_mode is None


def test_a_live_rtdp_agent_fills_in_the_states_that_it_visits(viewer):
    env = gym.make("DPGrid-v0", map=["S..T", "####", "...T"])
    view = viewer(env, dp.RTDPAgent(env))
    assert view.cell_texts()[0] == [None] * 4
    view.press(*"N" * 80)
    view.player.episode.trail.clear()
    assert view.cell_texts() == [["−3", "−2", "−1", None], [None] * 4, [None] * 4]


def test_visits_in_a_task_that_never_ends_are_those_of_one_episode(viewer):
    view = viewer(gym.make("RecyclingRobot-v0"), view="visits")
    view.draw()
    # Searching leaves "high" one time in ten, and recharging returns at once.
    assert view.player.scene.numbers == pytest.approx([200 / 1.1, 20 / 1.1], abs=1)


def test_visits_in_continuous_time_count_the_ticks(viewer):
    mdp = dp.MDP.from_rates(
        0, lambda _: ["wait"], lambda at, _: [(2.0, 1 - at, 1.0)], lambda *_: 0.0, discount_rate=0.1
    )
    view = viewer(mdp, view="visits")
    view.draw()
    one, other = view.player.scene.numbers
    assert one == pytest.approx(other, abs=1) and one > 10


def test_the_search_of_an_implicit_model_can_be_played(viewer):
    line = dp.ImplicitMDP(10, lambda n: [-1, 1], lambda n, step: [(1.0, n + step, -1.0, n + step == 13)])
    view = viewer(line, dp.rtdp(line, heuristic=lambda n: -abs(13 - n)))
    view.press("N", "N", "N")
    assert "ended" in view.texts() and view.after("Return so far") == "−3" and "Tab" not in view.texts()
    with pytest.raises(TypeError, match=r"watch the result of dp\.rtdp"):
        dp.watch(line)


def test_values_are_never_shown_under_another_gamma():
    env = gym.make("RecyclingRobot-v0")
    with pytest.raises(ValueError, match=r"gamma is 0\.5, but the agent's values are for gamma 0\.9"):
        dp.watch(env, dp.solve(env), gamma=0.5)


def test_blackjack_can_be_learned_on_screen_and_a_learned_agent_played(viewer):
    env = gym.make("Blackjack-v1")
    view = viewer(env, planner="mc_control")
    view.press("→", "→")
    assert view.after("Episodes") == "2" and "usable ace: yes" in view.texts()
    view = viewer(env, dp.q_learning(env, episodes=20, seed=0))
    hand = env.unwrapped._get_obs()
    assert f"State {tuple(map(int, hand))}" in view.texts()
