"""Models from vectorised rules, against the same models written out one transition at a time."""

import itertools
import threading
import tracemalloc
from collections import namedtuple

import numpy as np
import pytest

import gym_dp as dp
from gym_dp.model.build.rules import chances, decisions
from scripts.benchmarks import rules

DEMANDS = [0.1, 0.2, 0.3, 0.25, 0.15]


def decide(state, order):
    stock = state.stock + order
    return (stock,), np.where(stock <= 20, -2.0 * order, -np.inf)


def chance(after):
    (stock,) = after
    for demand, p in enumerate(DEMANDS):
        yield p, (np.maximum(stock - demand, 0),), 8 * np.minimum(stock, demand), False


def shop(decide=decide, chance=chance, **options):
    return dp.MDP.from_rules({"stock": range(21)}, range(21), decide, chance, **{"gamma": 0.9, **options})


def listed(stock, order):
    shelf = stock + order
    return [(p, max(shelf - d, 0), 8.0 * min(shelf, d) - 2 * order, False) for d, p in enumerate(DEMANDS)]


TABLE = {stock: {order: listed(stock, order) for order in range(21 - stock)} for stock in range(21)}


def chance_of_each(row):
    return {item[1:]: sum(other[0] for other in row if other[1:] == item[1:]) for item in row}


def test_the_table_and_the_values_are_those_of_the_written_out_model():
    mdp = shop()
    for stock, actions in TABLE.items():
        for order, row in actions.items():
            assert chance_of_each(mdp.P[stock][order]) == pytest.approx(chance_of_each(row))
    assert mdp.legal_actions(18) == [0, 1, 2]
    assert dp.solve(mdp).values == pytest.approx(dp.policy_iteration(TABLE, gamma=0.9).values, abs=2e-6)


def test_equal_afterstates_are_worked_out_once():
    asked = []
    mdp = shop(chance=lambda after: (asked.extend(after[0].tolist()), chance(after))[1])
    assert sorted(asked) == list(range(21))
    assert len(mdp.rows.successor) < 21 * len(DEMANDS)


def test_step_and_simulate_keep_the_spread_of_the_rewards():
    env, rewards = dp.TabularEnv(shop(start=0)), []
    for seed in range(2000):
        env.reset(seed=seed)
        rewards.append(env.step(2)[1])
    assert np.unique(rewards).tolist() == [-4, 4, 12]
    assert np.mean(np.equal(rewards, 12)) == pytest.approx(0.7, abs=0.04)
    result = dp.simulate(shop(start=0), lambda stock: min(2, 20 - stock), episodes=4000, max_steps=1, seed=0)
    assert np.unique(result.returns).tolist() == [-4, 4, 12]


def test_a_saved_model_keeps_its_axes_rows_and_rewards(tmp_path):
    mdp = rules.perishable(2)
    dp.solve(mdp).save(tmp_path / "solution.npz")
    opened = dp.load(tmp_path / "solution.npz").mdp
    assert opened.state_names.axes == mdp.state_names.axes
    assert opened.P[17][3] == mdp.P[17][3]
    shop().save(tmp_path / "shop.csv")
    from_table = dp.solve(dp.load(tmp_path / "shop.csv"), gamma=0.9)
    assert from_table.value_of(7) == pytest.approx(dp.solve(TABLE, gamma=0.9).values[7], abs=2e-6)


@pytest.mark.parametrize(("ages", "value"), [(2, -1510.470056), (3, -1479.058899)])
def test_perishable_stock(ages, value):
    assert dp.solve(rules.perishable(ages)).start_value == pytest.approx(value, abs=2e-6)


def test_savings_on_axes_of_floats():
    assets, incomes = np.linspace(0, 20, 40), np.linspace(0.1, 2.5, 5)
    consumed = 1.02 * assets[:, None, None] + incomes[:, None] - assets
    utility = np.where(consumed > 0, np.log(np.abs(consumed)), -np.inf)
    values = np.zeros((40, 5))
    for _ in range(700):
        values = (utility + 0.96 * rules.income_moves(5) @ values.T).max(axis=2)
    solution = dp.solve(rules.savings(assets, incomes))
    assert solution.values == pytest.approx(values.ravel(), abs=2e-6)
    assert solution.value_of((assets[7], incomes[2])) == pytest.approx(values[7, 2], abs=2e-6)


def test_blocks_and_threads_change_nothing(monkeypatch):
    whole = rules.perishable(2)
    monkeypatch.setattr(decisions, "PAIRS_PER_BLOCK", 50)
    monkeypatch.setattr(chances, "FIRST_BLOCK", 3)
    monkeypatch.setattr(chances, "LARGEST_BLOCK", 40)
    pieced = rules.perishable(2)
    assert all(
        np.array_equal(*both) for both in zip(whole.rows, pieced.rows, strict=True) if both[0] is not None
    )
    assert all(whole.P[state][4] == pieced.P[state][4] for state in range(121))


def test_axes_of_text_named_actions_and_endings():
    def decide(state, action):
        broken = state.health == "broken"
        return (np.where(action.fix, "fine", state.health), state.day), np.where(
            action.fix, -3, 1 - broken
        ) * action.shifts

    def chance(after):
        health, day = after
        for p, later in (0.75, health), (0.25, "broken"):
            yield p, {"day": np.minimum(day + 1, 2), "health": later}, 0, day == 2

    states, actions = (
        {"health": ["fine", "broken"], "day": range(3)},
        {"fix": [False, True], "shifts": [1, 2]},
    )
    mdp = dp.MDP.from_rules(states, actions, decide, chance, start=("fine", 0))
    assert mdp.state_labels == tuple(itertools.product(*states.values()))
    solution = dp.solve(mdp)
    assert solution.start_value == pytest.approx(2 * (1 + 0.75 + 0.75**2))
    assert solution.action_of(("fine", 0)) == (False, 2)


def yielding(*items):
    return lambda after: [
        tuple(part(after[0]) if callable(part) else part for part in item) for item in items
    ]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            {"chance": yielding((1, lambda s: s + 1, 0, False))},
            "state 0, action 20 leads to stock 21, which is not on",
        ),
        ({"chance": yielding((1, lambda s: s / 2, 0, False))}, "state 0, action 1 leads to stock 0.5"),
        ({"chance": yielding((lambda s: 1 - (s == 4) / 2, 0, 0, False))}, "state 0, action 4 sum to 0.5"),
        ({"chance": yielding((-1, 0, 0, False), (2, 0, 0, False))}, "probability of state 0, action 0 is -1"),
        ({"chance": yielding((1, 0, lambda s: 1 / (s - 3), False))}, "reward of state 0, action 3 is inf"),
        ({"chance": yielding((1, 0, 0))}, "must yield .probability, next_state, reward, terminated"),
        ({"chance": yielding((1, 0, False, 2.5))}, "terminated must be true or false"),
        ({"chance": yielding((1, 0, False, -1))}, "comes after the reward"),
        ({"chance": yielding((1, 0, False, 1))}, "comes after the reward"),
        ({"chance": yielding((1, 0, 0, 8))}, "comes after the reward"),
        ({"chance": yielding((1, {"stok": 0}, 0, False))}, "parts stok, but the axes are stock"),
        ({"chance": yielding((1, None, 0, False))}, "leads to stock None"),
        ({"chance": yielding((1, (0, 0), 0, False))}, "2 parts"),
        ({"chance": yielding()}, "sum to 0"),
        ({"chance": lambda after: None}, "chance gave None"),
        ({"decide": lambda s, a: (s, np.log(5 - s.stock))}, "reward of state 6, action 0 is nan"),
        ({"decide": lambda s, a: (s, -np.inf)}, "no action is legal"),
        ({"decide": lambda s, a: s.stock}, "must return .afterstate, reward"),
        ({"decide": lambda s, a: ((s.stock[:5],), 0)}, "part 0 of the afterstate has shape .5,"),
    ],
)
def test_a_mistake_names_its_place(mistake, message):
    with pytest.raises(dp.ModelError, match=message):
        shop(**mistake)


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (range(3), "must name its axes"),
        ({"in stock": range(3)}, "must be a Python name"),
        ({"stock": 21}, "must list its values"),
        ({"stock": [1, 2, 1]}, "1"),
        ({"a": range(10**5), "b": range(10**5)}, "10,000,000,000 states"),
    ],
)
def test_bad_axes(states, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.MDP.from_rules(states, range(2), decide, chance)


def test_a_model_past_the_limit_is_refused_before_it_fills_memory():
    def everywhere(after):
        for shift in range(1000):
            yield 1e-3, (after.at + shift) % 300_000, 0, False

    tracemalloc.start()
    try:
        with pytest.raises(dp.ModelError, match=r"about 300,000,000 transitions.*max_transitions"):
            dp.MDP.from_rules({"at": range(300_000)}, [0], lambda state, _: (state, 0), everywhere)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
    with pytest.raises(dp.ModelError, match="max_transitions is 100"):
        shop(max_transitions=100)


def test_other_builders_share_identical_rows_where_that_pays():
    random = np.random.default_rng(0)
    rows, reward = random.dirichlet(np.ones(100), 40), random.normal(size=(100, 8))
    T = rows[random.integers(40, size=(100, 8))]
    mdp, values = dp.MDP.from_arrays(T, reward, gamma=0.5), np.zeros(100)
    assert len(mdp.rows.successor) == 40 * 100
    for _ in range(50):
        values = (reward + 0.5 * T @ values).max(axis=1)
    assert dp.solve(mdp).values == pytest.approx(values, abs=2e-6)
    assert dp.MDP.from_arrays(random.dirichlet(np.ones(100), (100, 8)), reward).rows.row is None


def test_a_named_next_state_goes_by_name():
    turned = namedtuple("turned", "y x")
    axes = {"x": range(2), "y": range(2)}
    mdp = dp.MDP.from_rules(axes, [0], lambda s, a: (s, 1.0), lambda s: [(1, turned(s.y, s.x), 0, False)])
    assert [mdp.P[state][0][0][1] for state in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("pack", "shelf"),
    [
        (lambda s, a: (s, a), lambda after: after[0].stock + after[1]),
        (lambda s, a: {"was": s, "more": a}, lambda after: after["was"].stock + after["more"]),
        (lambda s, a: (s.stock + a).tolist(), lambda after: after),
    ],
)
def test_an_afterstate_comes_back_in_its_own_form(pack, shelf):
    mdp = shop(lambda s, a: (pack(s, a), decide(s, a)[1]), lambda after: chance((shelf(after),)))
    assert dp.solve(mdp).values == pytest.approx(dp.solve(TABLE, gamma=0.9).values, abs=1e-5)


def test_an_ending_may_leave_the_axes():
    def bet(state, stake):
        return (state.capital, stake), np.where(
            stake <= np.minimum(state.capital, 10 - state.capital), 0, -np.inf
        )

    def toss(after):
        won, lost = after[0] + after[1], after[0] - after[1]
        yield 0.5, won, won == 10, won == 10
        yield 0.5, lost, 0, lost == 0

    mdp = dp.MDP.from_rules({"capital": range(1, 10)}, range(1, 6), bet, toss)
    assert dp.solve(mdp).values == pytest.approx(np.arange(1, 10) / 10, abs=1e-6)  # The game is fair.
    assert sorted(mdp.P[4][4]) == [(0.5, 0, 0, True), (0.5, 8, 1, True)]
    nowhere = dp.MDP.from_rules(
        {"x": [0, 1], "y": ["a", "b"]}, [0], lambda s, a: (s, s.x), lambda s: [(1, None, 2, True)]
    )
    assert dp.solve(nowhere).values == pytest.approx([2, 2, 3, 3])


@pytest.mark.parametrize(("axis", "computed"), [("f4", "f8"), ("f8", "f4"), ("f4", "f4")])
def test_short_floats_find_their_points(axis, computed):
    def stepping(step):
        def move(state, _):
            return np.minimum(state.x + step, 1).astype(computed), 0.0

        axes = {"x": np.arange(-1, 1.05, 0.1, dtype=axis)}
        return dp.MDP.from_rules(axes, [0], move, lambda x: [(1, x, 1.0, False)])

    assert [stepping(0.1).P[state][0][0][1] for state in range(21)] == [*range(1, 21), 20]
    with pytest.raises(dp.ModelError, match="not on the axes"):
        stepping(0.1001)


@pytest.mark.parametrize("reuses", ["decide", "chance", None])
def test_a_rule_that_reuses_its_array_keeps_to_one_thread(reuses, monkeypatch):
    monkeypatch.setattr(decisions, "PAIRS_PER_BLOCK", 50)
    monkeypatch.setattr(chances, "LARGEST_BLOCK", 50)
    buffer, threads = np.empty(1000, int), {"decide": set(), "chance": set()}

    def following(rule, x):
        threads[rule].add(threading.get_ident())
        return np.mod(x + 1, 600, out=buffer[: len(x)] if rule == reuses else None)

    rules = lambda s, a: (following("decide", s.x), 1.0), lambda x: [(1, following("chance", x), 0, False)]
    mdp = dp.MDP.from_rules({"x": range(600)}, [0], *rules, threads=2)
    assert [mdp.P[x][0][0][1] for x in range(600)] == [*range(2, 600), 0, 1]
    assert all(len(used) == (1 if rule == reuses else 2) for rule, used in threads.items())
