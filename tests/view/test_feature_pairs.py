"""Learning, playing, marking and watching, each with every kind of model and objective."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

T = [[[0.7, 0.3, 0], [1, 0, 0]], [[0, 0.6, 0.4], [1, 0, 0]], [[0, 0, 1], [1, 0, 0]]]
LABELS = {"state_labels": ["good", "worn", "broken"], "action_labels": ["run", "repair"]}
MACHINE = dp.MDP.from_arrays(
    T, [[1, np.inf], [3, 6], [np.inf, 12]], gamma=0.8, start="good", minimize=True, **LABELS
).replace(measures={"repairs": lambda _, action: action == "repair"})
PERIODS = [MACHINE, MACHINE.replace(rewards={("worn", "repair"): 2})]


def events(waiting, speed):
    yield 3, min(waiting + 1, 2), 0
    yield speed, max(waiting - 1, 0), 0


def decide(state, order):
    return (state.stock + order,), np.where(state.stock + order <= 2, -2.0 * order, -np.inf)


def chance(after):
    for demand, p in enumerate([0.3, 0.7]):
        yield p, (np.maximum(after[0] - demand, 0),), 8 * np.minimum(after[0], demand), False


MODELS = {
    "costs": MACHINE,
    "rates": dp.MDP.from_rates(0, lambda _: [2, 6], events, lambda n, speed: 6 * n + speed, discount_rate=2),
    "shared rows": dp.MDP.from_rules({"stock": range(3)}, range(3), decide, chance, gamma=0.7),
    "reaching": dp.MDP.from_env(gym.make("RandomWalk-v0")).reaching(6),
}
every_model = pytest.mark.parametrize("mdp", MODELS.values(), ids=MODELS)


def value_iteration(env, gamma):
    V = np.zeros(len(env.P))
    for _ in range(150):
        Q = [
            [sum(p * (r + gamma * V[to] * (not ends)) for p, to, r, ends in row) for row in actions.values()]
            for actions in env.P.values()
        ]
        V = np.array([max(row, default=0) for row in Q])
    return V


def best_values(mdp):
    return value_iteration(mdp, mdp.gamma) * (-1 if mdp.minimize else 1)


@every_model
@pytest.mark.parametrize("name", ["q_learning", "mc_control"])
def test_a_learner_finds_the_values(mdp, name):
    learned = getattr(dp, name)(mdp, steps=200_000, seed=0)
    assert learned.start_value == pytest.approx(mdp.start @ best_values(mdp), rel=0.08)


@every_model
def test_playing_comparing_and_marking_agree_with_the_book(mdp, viewer):
    values = best_values(mdp)
    start, mine = mdp.start @ values, dp.as_solution(mdp, values=values)
    assert dp.check_solution(mine) and not dp.check_solution(dp.as_solution(mdp, values=values * 1.1))
    played = dp.simulate(mdp, mine, episodes=500, seed=0)
    assert abs(played.mean_return * (-1 if mdp.minimize else 1) - start) < 4 * played.standard_error
    table = dp.compare(mdp, [value_iteration, "solve"], seeds=1, n_jobs=1)
    assert list(table.start_value) == pytest.approx([start] * 2) and table.value_error.max() < 1e-5
    window = viewer(mdp, planner=value_iteration)
    window.press("E")
    assert "converged" in window.texts()


@pytest.mark.parametrize(
    "objective",
    [
        {"criterion": "average"},
        {"temperature": 1},
        {"limits": {"repairs": 0.8}},
        {"limits": {"repairs": 0.2}, "criterion": "average"},
        {"horizon": 3, "initial_values": {"worn": 30}},
    ],
    ids=" ".join,
)
def test_another_objective_is_compared_and_watched_but_not_marked(objective, viewer):
    plan, name = partial(dp.solve, **objective), next(iter(objective))
    assert dp.compare(MACHINE, "solve", objective, seeds=1, n_jobs=1).value_error[0] < 1e-5
    window = viewer(MACHINE, planner=plan)
    window.press("E")
    assert "converged" in window.texts()
    with pytest.raises(ValueError, match=f"{name}="):
        dp.check_solution(plan(MACHINE))
    with pytest.raises(TypeError, match=f"no option '({'|'.join(objective)})'"):
        dp.q_learning(MACHINE, **objective)


@pytest.mark.parametrize(
    "take", [dp.q_learning, dp.simulate, dp.watch, lambda p: dp.compare({"p": p}, "solve")]
)
def test_a_model_for_each_period_is_refused_by_name(take):
    with pytest.raises((TypeError, ValueError), match="a model for each period"):
        take(PERIODS)


def test_simulate_counts_the_final_payments():
    advancing = [[[0.2, 0.8, 0]], [[0, 0.2, 0.8]], [[0, 0, 1]]]
    chain = dp.MDP.from_arrays(advancing, np.zeros((3, 1)), start=0, gamma=0.5, terminal=[2])
    plan = dp.solve(chain, horizon=3, initial_values=[0, 10, 1])
    played = dp.simulate(chain, plan, episodes=2000, seed=0)
    assert abs(played.mean_return - 0.5**3 * (0.096 * 10 + 0.896)) < 4 * played.standard_error


def test_the_window_keeps_to_the_models_own_terms(viewer):
    window = viewer(MACHINE, planner=partial(dp.q_learning, episodes=2))
    window.press("E")
    assert float(window.after("Latest cost")) >= 200
    assert "Your model · discount rate 2" in viewer(MODELS["rates"]).texts()


def test_a_model_is_not_estimated():
    with pytest.raises(TypeError, match="TabularEnv"):
        dp.estimate_model(MACHINE, steps=100)


CHANCES = {
    "probabilities": lambda policy, state, action: policy[state][action],
    "actions": lambda policy, state, action: int(policy[state]) == action,
    "function": lambda policy, state, action: int(policy(state)) == action,
}


@pytest.mark.parametrize("form", CHANCES)
@pytest.mark.parametrize("given", [None, [1, 2]], ids=str)
def test_an_evaluation_gets_its_policy_in_the_form_that_it_reads(form, given):
    def evaluate(policy, P, gamma):
        V = np.zeros(2)
        for _ in range(200):
            V = [
                sum(
                    CHANCES[form](policy, s, a) * p * (r + gamma * V[to])
                    for a in P[s]
                    for p, to, r, _ in P[s][a]
                )
                for s in P
            ]
            yield V

    robot = gym.make("RecyclingRobot-v0")
    policy = given or (dp.uniform_policy(robot) if form == "probabilities" else dp.solve(robot).policy)
    found = dp.analysis.as_planner(evaluate)(robot, policy=given)
    assert found.converged and found.values == pytest.approx(dp.evaluate_policy(robot, policy).values)
