"""What the learners do with no options."""

import functools

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.learning import LEARNERS

EPISODIC = {name: learner for name, learner in LEARNERS.items() if learner is not dp.differential_sarsa}
CONTROL = [learner for name, learner in EPISODIC.items() if not name.endswith("prediction")]
PREDICTION = [dp.mc_prediction, dp.td_prediction]
# These take millions of steps at the default 10,000 episodes, so they have to do with fewer.
FEWER_EPISODES = {
    "JacksCarRental-v0": 1000,
    "Racetrack-v0": 4000,
} | dict.fromkeys(["RecyclingRobot-v0", "Forest-v0", "Inventory-v0", "AccessControl-v0"], 500)


class Identity(gym.Wrapper):
    def step(self, action):
        return self.env.step(action)


@functools.cache
def problem(env_id):
    """The environment, its best start value, and the regret of random play."""
    env = gym.make(env_id)
    best = dp.solve(env).start_value
    return env, best, best - dp.evaluate_policy(env, dp.uniform_policy(env), tol=1e-3).start_value


@pytest.mark.parametrize("learner", CONTROL)
@pytest.mark.parametrize("env_id", [*dp.IDS, "CliffWalking-v1", "FrozenLake-v1", "Taxi-v4"])
def test_every_learner_clearly_beats_random_play(env_id, learner):
    env, best, random_regret = problem(env_id)
    if env.action_space.n == 1:
        pytest.skip("there is nothing to choose")
    options = {"episodes": FEWER_EPISODES[env_id]} if env_id in FEWER_EPISODES else {}
    if (env_id, learner) == ("Racetrack-v0", dp.dyna_q):
        options = {"episodes": 400}
    for seed in range(1 if env_id in ("Racetrack-v0", "JacksCarRental-v0") else 3):
        learned = learner(env, seed=seed, **options)
        regret = best - dp.evaluate_policy(env, learned.policy, tol=1e-3).start_value
        assert regret < (0.75 if learner is dp.mc_control else 0.6) * random_regret
        assert env_id != "Racetrack-v0" or learned.values.min() >= -env.max_steps


@pytest.mark.parametrize(
    ("learner", "options"), [(dp.sarsa, {"n": 4}), (dp.sarsa, {"lam": 0.8}), (dp.expected_sarsa, {"n": 4})]
)
@pytest.mark.parametrize("env_id", ["DPBlackjack-v0", "FrozenLake-v1", "Inventory-v0", "Taxi-v4"])
def test_so_do_those_that_look_further_ahead(env_id, learner, options):
    env, best, random_regret = problem(env_id)
    learned = learner(env, seed=0, episodes=FEWER_EPISODES.get(env_id), **options)
    assert best - dp.evaluate_policy(env, learned.policy, tol=1e-3).start_value < 0.6 * random_regret


@pytest.mark.parametrize("env_id", ["RecyclingRobot-v0", "Forest-v0", "Inventory-v0", "AccessControl-v0"])
def test_differential_sarsa_earns_nearly_the_best_average(env_id):
    env, nearly_undiscounted = gym.make(env_id), {"gamma": 0.9999, "tol": 1}
    best = dp.solve(env, **nearly_undiscounted).start_value / 10_000
    learned = dp.differential_sarsa(env, seed=0)
    assert dp.evaluate_policy(env, learned.policy, **nearly_undiscounted).start_value / 10_000 > 0.98 * best
    assert learned.start_value == pytest.approx(best, rel=0.05)


@pytest.mark.filterwarnings("error")
def test_a_prediction_plays_long_episodes_to_their_end():
    env = gym.make("Taxi-v4")
    learned = dp.mc_prediction(env, episodes=2000, seed=0)
    assert learned.start_value == pytest.approx(-9682, rel=0.08)


@pytest.mark.filterwarnings("ignore:.*has not settled")
def test_a_prediction_keeps_a_limit_that_the_user_chose_or_that_costs_nothing():
    def longest(env, policy=None, **options):
        return dp.td_prediction(env, policy, episodes=5, seed=0, **options).episode_lengths.max()

    taxi = gym.make("Taxi-v4")
    assert longest(taxi) > 200 == longest(taxi, gamma=0.9) == longest(taxi, [0] * 500)
    assert longest(taxi, max_steps=30) == longest(gym.make("Taxi-v4", max_episode_steps=30)) == 30
    assert longest(gym.make("DPGrid-v0", layout="cliff", max_steps=5)) == 5


@pytest.mark.parametrize(
    ("learner", "options", "sign"),
    [
        (dp.mc_prediction, {"max_steps": 200}, "of 10,000 episodes were truncated, and its values moved"),
        (dp.td_prediction, {"max_steps": 200}, "of 10,000 episodes were truncated, and its values moved"),
        (dp.td_prediction, {"episodes": 1000}, "but its episodes earned"),
    ],
)
def test_a_prediction_that_is_far_off_says_so(learner, options, sign):
    with pytest.warns(UserWarning, match=f"has not settled: .*{sign}") as caught:
        learned = learner(gym.make("Taxi-v4"), seed=0, **options)
    assert learned.start_value > -9682 * 0.8 and caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_off_policy_control_says_when_its_episodes_are_too_long_to_learn_from():
    grid, lake = gym.make("DPGrid-v0"), gym.make("FrozenLake8x8-v1")
    assert dp.regret(grid, dp.mc_control(grid, behavior=dp.uniform_policy(grid), episodes=2000, seed=0)) == 0
    with pytest.warns(UserWarning, match="has not settled: behavior seldom kept") as caught:
        learned = dp.mc_control(lake, behavior=dp.uniform_policy(lake), gamma=0.99, episodes=2000, seed=0)
    assert dp.regret(lake, learned) > 0.2 and caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", PREDICTION)
@pytest.mark.parametrize(
    "env_id", ["DPGrid-v0", "RandomWalk-v0", "DPBlackjack-v0", "FrozenLake-v1", "Forest-v0"]
)
def test_one_that_is_close_says_nothing(learner, env_id):
    env, best, random_regret = problem(env_id)
    assert learner(env, seed=0).start_value == pytest.approx(best - random_regret, rel=0.05, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_exploring_starts_learn_blackjack(seed):
    env = gym.make("DPBlackjack-v0")
    assert dp.regret(env, dp.mc_control(env, exploring_starts=True, episodes=500_000, seed=seed)) < 0.003


def test_monte_carlo_values_are_no_lower_than_an_episodes_return():
    treadmill = {0: {0: [(1.0, 0, -1.0, False)], 1: [(1.0, 0, -2.0, False)]}}
    assert -100 <= dp.mc_control(treadmill, episodes=2000, max_steps=50, seed=0).q_values.min() <= -50
    with pytest.warns(UserWarning, match="a return is known only once an episode ends"):
        stuck = dp.mc_prediction(gym.make("CliffWalking-v1"), [0] * 48, episodes=20, max_steps=50)
    assert stuck.values.min() == -50


@pytest.mark.parametrize("learner", PREDICTION)
def test_prediction_sees_past_truncation(learner):
    waiting = learner(gym.make("RecyclingRobot-v0"), [1, 1], gamma=0.999, episodes=3000, seed=0)
    assert waiting.start_value == pytest.approx(1 / (1 - 0.999), rel=0.01)
    slow = {0: {0: [(0.001, 1, -1.0, True), (0.999, 0, -1.0, False)]}, 1: {}}
    assert learner(slow, max_steps=50, episodes=50_000, seed=0).start_value == pytest.approx(-1000, rel=0.1)


def test_many_actions_without_chance_are_learned_at_full_speed():
    arms = {0: {arm: [(1.0, 1, 1 + arm / 1000, True)] for arm in range(100)}, 1: {}}
    assert dp.q_learning(arms, episodes=5000, seed=0).start_value == pytest.approx(1.099)


def test_a_given_alpha_is_never_capped():
    gamble = {0: {bet: [(0.5, 1, 8.0, True), (0.5, 2, 8.0, False)] for bet in range(20)}, 1: {}}
    gamble[2] = {0: [(1.0, 1, 0.0, True)]}
    learned = dp.q_learning(dp.MDP.from_P(gamble, start=0), episodes=300, alpha=1, epsilon=1, seed=0)
    assert learned.q_values[0].tolist() == [8.0] * 20


def test_the_policy_does_not_stall_on_an_action_that_it_knows_too_little_of():
    table = {0: {0: [(1.0, 0, -1.0, False)], 1: [(1.0, 1, -5.0, True)]}, 1: {}}
    runs = [dp.q_learning(table, episodes=1, seed=seed) for seed in range(10)]
    assert any(run.q_values[0].argmax() == 0 for run in runs)
    assert all(run.policy[0] == 1 for run in runs)


@pytest.mark.parametrize("learner", CONTROL)
def test_the_policy_ends_although_every_safe_action_is_worth_the_same(learner):
    env = gym.make("FrozenLake-v1", is_slippery=False)
    assert dp.rollout(env, learner(env, episodes=3000, seed=0)).total_reward == 1


def test_the_policy_stays_for_ever_where_ending_costs_more():
    table = {0: {0: [(1.0, 2, -5.0, True)], 1: [(1.0, 1, -1.0, False)]}, 2: {}}
    table[1] = {0: [(1.0, 2, -5.0, True)], 1: [(1.0, 1, 0.0, False)]}
    learned = dp.q_learning(
        dp.MDP.from_P(dict(sorted(table.items())), start=0), episodes=50, max_steps=9, seed=0
    )
    assert learned.policy[:2].tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore:.*has not settled")
@pytest.mark.parametrize("learner", PREDICTION)
@pytest.mark.parametrize(
    "wrap", [lambda env: env, Identity, lambda env: gym.wrappers.TransformObservation(env, int, None)]
)
def test_the_uniform_policy_is_the_models_on_every_road(learner, wrap):
    env = gym.make("Taxi-v4")
    learned = learner(wrap(env), episodes=10, seed=0)
    assert np.array_equal(learned.policy, dp.uniform_policy(env))
    # Two of the six actions nearly always cost 10, and the others 1.
    assert learned.learning_curve.sum() / learned.steps == pytest.approx(-4, abs=0.4)


@pytest.mark.parametrize("learner", EPISODIC.values())
@pytest.mark.parametrize("wrap", [lambda env: env, Identity])
@pytest.mark.parametrize("masks", [True, False])
def test_an_illegal_action_is_taken_on_no_road(learner, wrap, masks):
    class Door(gym.Env):
        """Action 0 is ruled out either by a mask or by the table."""

        observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)

        def __init__(self):
            self.P = {0: {action: [(1.0, 1, 1.0, True)] for action in range(1 - masks, 2)}, 1: {}}

        def reset(self, *, seed=None, options=None):
            return 0, {"action_mask": np.array([0, 1], np.int8)} if masks else {}

        def step(self, action):
            assert action == 1
            return 1, 1.0, True, False, {}

    assert learner(wrap(Door()), episodes=20, seed=0).start_value == 1


@pytest.mark.parametrize("run", [dp.q_learning, dp.mc_prediction, dp.simulate])
def test_a_discount_gives_one_answer_however_it_is_passed(run):
    options = {"episodes": 5, "max_steps": 100, "seed": 0}
    made = run(gym.make("Racetrack-v0", gamma=0.95), **options)
    passed = run(problem("Racetrack-v0")[0], gamma=0.95, **options)
    totals = [each.total_rewards if run is dp.simulate else each.learning_curve for each in (made, passed)]
    assert totals[0].tolist() == totals[1].tolist() == [-100] * 5


@pytest.mark.parametrize("run", [dp.q_learning, dp.estimate_model, dp.rollout])
def test_steps_that_pay_for_another_discount_are_refused(run):
    with pytest.raises(ValueError, match=r"gym.make\(..., gamma=0.95\)"):
        run(Identity(problem("Racetrack-v0")[0]), gamma=0.95)
