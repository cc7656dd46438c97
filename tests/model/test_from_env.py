import copy

import gymnasium as gym
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

import gym_dp as dp
from gym_dp.adapters.from_env import step_limit
from gym_dp.model.layout import Cell

TAXI = "Taxi-v4" if "Taxi-v4" in gym.registry else "Taxi-v3"
CLIFF = "CliffWalking-v1" if "CliffWalking-v1" in gym.registry else "CliffWalking-v0"
LAKE_VALUE = 0.8235294


def lake(**arguments):
    return gym.make("FrozenLake-v1", **arguments)


class Altered(gym.Wrapper):
    """A user's wrapper, whose class tells nothing."""

    def __init__(self, env, result=lambda *result: result, action=lambda action: action):
        super().__init__(env)
        self.result, self.action, self.log = result, action, []

    def step(self, action):
        self.log.append(action)
        return self.result(*self.env.step(self.action(action)))


class Corridor(gym.Env):
    """A user's environment: a table without the wall at 0, and no start distribution."""

    observation_space, action_space, gamma = gym.spaces.Discrete(4), gym.spaces.Discrete(1), 0.5

    def __init__(self, far_start=1.0):
        self.far_start = far_start
        self.P = {1: {0: [(1.0, 2, -1.0, False)]}, 2: {0: [(1.0, 3, -1.0, True)]}}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 1 if self.np_random.random() < self.far_start else 2, {}


@pytest.mark.parametrize(
    ("env_id", "value"), [("FrozenLake-v1", 0.5420259), (CLIFF, -12.2478977), (TAXI, 6.3274643)]
)
def test_gymnasiums_tables_and_starts(env_id, value):
    assert dp.solve(gym.make(env_id), gamma=0.99).start_value == pytest.approx(value, abs=2e-6)


@pytest.mark.parametrize("env", [lake(desc=["SFF", "FFG"], is_slippery=False), gym.make(CLIFF)])
def test_a_layouts_moves_and_labels_match_the_table(env):
    mdp = dp.MDP.from_env(env)
    width = mdp.layout.cells.shape[1]
    steps = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
    assert mdp.layout.moves == tuple(steps[label] for label in mdp.action_labels)
    for action, (down, right) in enumerate(mdp.layout.moves):
        assert mdp.P[1][action][0][1] == max(down, 0) * width + 1 + right
    assert mdp.layout.cells[-1, -1] == Cell.TERMINAL


def test_holes_the_cliff_and_taxis_actions():
    assert (dp.MDP.from_env(lake()).layout.cells == Cell.HOLE).ravel().nonzero()[0].tolist() == [5, 7, 11, 12]
    cliff = dp.MDP.from_env(gym.make(CLIFF)).layout
    assert cliff.cells[3].tolist() == [Cell.START, *[Cell.CLIFF] * 10, Cell.TERMINAL]
    assert cliff.rewards[3, 5] == -100
    taxi = gym.make(TAXI)
    assert dp.solve(taxi).action_of(taxi.unwrapped.encode(0, 0, 0, 1)) == "pick up"


def test_a_users_table_keeps_its_numbers_its_start_and_its_gamma():
    solution = dp.solve(Corridor())
    assert solution.values == pytest.approx([0, -1.5, -1, 0])
    assert solution.start_value == pytest.approx(-1.5)
    assert dp.solve(Corridor(), gamma=1).start_value == pytest.approx(-2)


@pytest.mark.parametrize("gamma", [2.5, -0.1, True, "0.5", None, float("nan"), abs, [0.5]])
def test_a_gamma_that_is_no_discount_is_not_read(gamma):
    env = Corridor()
    env.gamma = gamma
    assert dp.MDP.from_env(env).gamma == 1


def test_whose_gamma_counts():
    assigned, logger, normalized = lake(), Altered(lake()), wrappers.NormalizeReward(lake(), gamma=0.5)
    assigned.gamma, logger.gamma, normalized.P = 0.99, 0.5, copy.deepcopy(lake().unwrapped.P)
    assert dp.solve(assigned).start_value == pytest.approx(0.5420259, abs=2e-6)
    assert dp.MDP.from_env(logger).gamma == dp.MDP.from_env(normalized).gamma == 1
    assert dp.MDP.from_env(wrappers.TimeLimit(Corridor(), 5)).gamma == 0.5


def test_spaces_that_do_not_start_at_zero_are_refused():
    env = Corridor()
    env.observation_space = gym.spaces.Discrete(3, start=1)
    with pytest.raises(dp.ModelError, match=r"from 0.*from_P\(env.unwrapped.P, start=.*action_of"):
        dp.solve(env)
    solution = dp.solve(dp.MDP.from_P(env.unwrapped.P, start=1))
    assert (solution.start_value, solution.action_of(1)) == (pytest.approx(-2), 0)


def test_an_edited_table_is_read_afresh():
    env = lake(is_slippery=False)
    dp.solve(env)
    env.unwrapped.P[14][2] = [(1.0, 15, 7.0, True)]
    assert dp.solve(env).start_value == pytest.approx(7)


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.RecordEpisodeStatistics,
        wrappers.Autoreset,
        wrappers.RenderCollection,
        gym.Wrapper,
        lambda env: wrappers.TimeLimit(env, 3),
        lambda env: Altered(wrappers.RenderCollection(env)),
    ],
)
def test_wrappers_that_leave_the_model_intact_pass(wrap):
    assert dp.solve(wrap(lake(render_mode="ansi"))).start_value == pytest.approx(LAKE_VALUE, abs=2e-6)


@pytest.mark.parametrize("env_id", ["DPGrid-v0", "RecyclingRobot-v0", TAXI])
def test_testing_a_wrapper_leaves_no_trace_on_it(env_id):
    env, twin = Altered(gym.make(env_id)), gym.make(env_id)
    assert env.reset(seed=1)[0] == twin.reset(seed=1)[0]
    assert dp.MDP.from_env(env).n_states == dp.MDP.from_env(twin).n_states
    assert env.log == []
    assert env.step(1)[:3] == twin.step(1)[:3]


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda env: wrappers.TransformReward(env, abs), "TransformReward changes the rewards"),
        (wrappers.FlattenObservation, "changes the observations"),
        (lambda env: wrappers.StickyAction(env, 0.1), "changes the actions"),
        (wrappers.NormalizeReward, "NormalizeReward changes"),
        (lambda env: Altered(env, lambda s, r, *rest: (s, r - (s == 12), *rest)), "state 12 with reward -1"),
        (lambda env: Altered(env, lambda s, r, *rest: (s, 2 * r, *rest)), "state 14, .* reward 2"),
        (
            lambda env: Altered(env, lambda s, r, _, *rest: (s, r, False, *rest)),
            "but the model has .*terminated",
        ),
        (lambda env: Altered(env, action=lambda action: 3 - action), "Altered does not keep to the model"),
    ],
)
def test_wrappers_that_change_the_model_are_refused_with_the_way_on(wrap, message):
    with pytest.raises(dp.ModelError, match=f"{message}.*pass env.unwrapped"):
        dp.solve(wrap(lake()))


def test_a_change_at_a_goal_that_random_play_never_reaches_is_found():
    far = lake(desc=["S" + "F" * 39, "H" * 39 + "G"])
    with pytest.raises(dp.ModelError, match="state 39"):
        dp.solve(Altered(far, lambda s, r, *rest: (s, 2 * r, *rest)))


def test_a_rare_change_of_action_is_found_though_every_outcome_is_possible():
    count = iter(range(10**9))
    env = Altered(
        gym.make("RecyclingRobot-v0", wait_reward=2.0), action=lambda a: a or int(next(count) == 900)
    )
    with pytest.raises(dp.ModelError, match="another action was taken"):
        dp.solve(env)


def test_a_wrapper_is_refused_if_its_step_needs_what_cannot_be_copied(tmp_path):
    class Logging(gym.Wrapper):
        def step(self, action):
            print(action, file=self.file)
            return super().step(action)

    idle, logging = Altered(lake()), Logging(lake())
    with (tmp_path / "log").open("w") as idle.file:
        logging.file = idle.file
        assert dp.solve(idle).start_value == pytest.approx(LAKE_VALUE, abs=2e-6)
        with pytest.raises(dp.ModelError, match="cannot be copied because of its attribute file"):
            dp.solve(logging)
    assert (tmp_path / "log").read_text() == ""


def test_a_wrapper_counts_as_the_model_only_if_its_table_is_its_own():
    env = wrappers.TransformReward(lake(), lambda reward: 2 * reward)
    env.P = env.unwrapped.P
    with pytest.raises(dp.ModelError, match="changes the rewards"):
        dp.solve(env)
    env.P = copy.deepcopy(env.P)
    for outcomes in env.P[14].values():
        outcomes[:] = [(p, to, 2 * reward, ends) for p, to, reward, ends in outcomes]
    assert dp.solve(env).start_value == pytest.approx(2 * LAKE_VALUE, abs=4e-6)


def test_a_subclass_with_its_own_step_is_tested():
    class Costly(FrozenLakeEnv):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, reward - 0.01, *rest

    with pytest.raises(dp.ModelError, match=r"Costly does not keep.*-0\.01.*env\.unwrapped\.P"):
        dp.solve(Costly())


def test_a_subclass_with_its_own_start_is_tested():
    class Ahead(FrozenLakeEnv):
        def reset(self, **options):
            super().reset(**options)
            self.s = 14
            return 14, {}

    with pytest.raises(dp.ModelError, match="initial_state_distrib"):
        dp.solve(env := Ahead())
    env.initial_state_distrib = [state == 14 for state in range(16)]
    assert dp.solve(env).start_value == pytest.approx(16 / 17, abs=2e-6)


@pytest.mark.skipif(gym.__version__.startswith("1.1."), reason="this Taxi has no fickle passenger")
def test_the_fickle_passenger_and_a_missing_model_say_what_to_do():
    with pytest.raises(dp.ModelError, match="fickle_passenger=False"):
        dp.solve(gym.make(TAXI, fickle_passenger=True))
    with pytest.raises(dp.ModelError, match=r"CartPoleEnv has no model.*estimate_model"):
        dp.solve(gym.make("CartPole-v1"))


def test_step_limit_is_the_smallest_that_is_enforced():
    assert step_limit(wrappers.TimeLimit(lake(), 500)) == 100
    assert step_limit(gym.make("DPGrid-v0", max_episode_steps=7)) == 7
    assert step_limit(gym.make("RecyclingRobot-v0")) == 200
    assert step_limit(gym.make("DPGrid-v0", max_steps=None)) is None
    assert step_limit(lake().unwrapped) is None
