"""What `solution.plot()` draws."""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.view.pictures import style

HOSTILE = r"$\nope{$ <b>_"


def grid(**options):
    return gym.make("DPGrid-v0", **options)


def ring(size, name=str):
    def transitions(state, action):
        ahead = name((names.index(state) + 1) % size)
        return [(1.0, ahead, 1.0, False)] if action == name(0) else [(1.0, state, -1.0, False)]

    names = [name(number) for number in range(size)]
    return dp.MDP.from_function(name(0), lambda _: [name(0), "stay"], transitions, gamma=0.5)


def by_cell(ax):
    return {(y, x): text.get_text() for text in ax.texts for x, y in [text.get_position()]}


def stamps(ax, name):
    shapes = [path.vertices for part in ax.collections if part.get_gid() == name for path in part.get_paths()]
    return [(shape.min(axis=0) + shape.max(axis=0))[::-1] / 2 for shape in shapes]


def cells_of(ax, name):
    return {tuple(middle.round().astype(int).tolist()) for middle in stamps(ax, name)}


MODELS = {
    **{env_id: lambda env_id=env_id: gym.make(env_id) for env_id in dp.IDS},
    **{name: lambda name=name: grid(layout=name) for name in ("penalty", "jumps", "4x3", "windy", "cliff")},
    "large grid": lambda: grid(layout="random", size=120, walls=0.3),
    "middling grid": lambda: grid(layout="random", size=30, walls=0.3),
    "corridor": lambda: grid(map=["S" + "." * 200 + "T"]),
    "shaft": lambda: grid(map=["S", *"." * 40, "T"]),
    "no goal": lambda: grid(map=["." * 40] * 40),
    "taxi": lambda: gym.make("Taxi-v4"),
    "long forest": lambda: gym.make("Forest-v0", ages=20_000),
    "one state": lambda: ring(1),
    "bars": lambda: ring(30, lambda number: f"a state with a rather long name, number {number}"),
    "long names": lambda: ring(200, lambda number: f"a state with a rather long name, number {number}"),
}


@pytest.mark.parametrize("name", MODELS)
def test_no_text_overlaps_or_is_clipped(name, lettering):
    assert any("γ = " in text for text in lettering(dp.solve(MODELS[name]()).plot().figure))


@pytest.mark.parametrize("show", ["values", "policy", "backups"])
@pytest.mark.parametrize(
    "name", ["penalty", "Gambler-v0", "RecyclingRobot-v0", "Racetrack-v0", "DPBlackjack-v0"]
)
def test_it_draws_on_the_given_axes_alone(name, show, lettering):
    figure, (ax, other) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    assert dp.solve(MODELS[name]()).plot(ax, show=show, title="mine") is ax
    assert any(text.startswith("mine") for text in lettering(figure))
    assert not other.has_data()
    assert plt.get_fignums() == [figure.number]


def test_numbers_and_arrows_are_the_textbooks():
    ax = dp.solve(grid()).plot()
    assert [by_cell(ax)[0, column] for column in (1, 2, 3)] == ["−1", "−2", "−3"]
    aims = {
        tuple(np.sign((at - (0, 3)).round(1))) for at in stamps(ax, "arrows") if abs(at - (0, 3)).max() < 0.5
    }
    assert aims == {(1, 0), (0, -1)}


def test_text_keeps_to_its_cell_when_the_figure_shrinks(lettering):
    figure = dp.solve(grid(layout="jumps")).plot(title="").figure
    figure.set_size_inches(2, 2)
    assert "24.4" in lettering(figure)


@pytest.mark.parametrize(
    ("env", "goals", "traps"),
    [
        (lambda: grid(layout="4x3"), {(0, 3)}, {(1, 3)}),
        (lambda: grid(map=["T-5 S T"]), {(0, 2)}, {(0, 0)}),
        (lambda: gym.make("FrozenLake-v1"), {(3, 3)}, {(1, 1), (1, 3), (2, 3), (3, 0)}),
    ],
)
def test_a_trap_never_looks_like_a_goal(env, goals, traps):
    ax = dp.solve(env()).plot()
    assert (cells_of(ax, "goals"), cells_of(ax, "traps")) == (goals, traps)
    assert {tuple(ax.images[0].get_array()[cell][:3]) for cell in traps} == {style.TRAP}


@pytest.mark.parametrize("size", [0, 15, 60])
def test_minus_infinity_is_written_in_a_model_with_no_layout(size, lettering):
    P = {state: {0: [(1.0, state, -1.0, state > 0)]} for state in range(size + 2)}
    assert any("−∞" in text for text in lettering(dp.solve(P).plot().figure))


@pytest.mark.parametrize("width", [1, 30, 300])
def test_minus_infinity_is_written_on_a_grid(width, lettering):
    assert "−∞" in lettering(dp.solve(grid(map=[".#T" + "." * width] * 3)).plot().figure)


@pytest.mark.parametrize("size", [2, 20, 60])
def test_labels_stay_text(size, lettering):
    ax = dp.solve(ring(size, lambda number: f"{HOSTILE}{number}")).plot(title=HOSTILE)
    texts = {text.replace(r"\$", "$") for text in lettering(ax.figure)}
    assert {HOSTILE, f"{HOSTILE}0"} <= texts


def test_the_gambler_has_every_tied_stake():
    ax = dp.solve(gym.make("Gambler-v0")).plot(show="policy")
    assert {stake for line in ax.lines for capital, stake in line.get_xydata() if capital == 51} == {1, 49}


def test_jacks_table_has_the_first_site_upwards():
    cells = by_cell(dp.solve(gym.make("JacksCarRental-v0")).plot(show="policy"))
    assert (cells[0, 0], cells[20, 0], cells[20, 20]) == ("5", "0", "−4")


def test_a_crowded_chart_keeps_its_spikes_and_rare_actions():
    solution = dp.solve(gym.make("Forest-v0", ages=50_000))
    upper, lower = solution.plot().figure.axes
    assert np.nanmax(upper.lines[0].get_ydata()) == solution.values.max()
    assert any(age > 49_000 and action == 0 for line in lower.lines for age, action in line.get_xydata())


def test_a_search_shows_only_what_it_knows():
    search = dp.rtdp(grid(map=["T.S....."]), heuristic=lambda column: -column)
    ax = search.plot()
    assert ax.images[0].get_array()[0, :, 3].tolist() == [255] * 3 + [0] * 5
    assert "proven on 3 of 8 states" in ax.get_title()


def test_a_search_marks_no_tie_with_an_unproven_value():
    # By the heuristic, going down is as good as going right. The wall makes it worse.
    search = dp.rtdp(grid(map=["S..", ".#.", ".#T"]), heuristic=lambda state: sum(divmod(state, 3)) - 4)
    assert [at.round(1)[0] for at in stamps(search.plot(), "arrows") if abs(at).max() < 0.5] == [0]


def test_an_unfinished_run_says_so_and_shows_its_steps():
    run = dp.value_iteration(grid(), method="two-array", max_sweeps=2, record=True)
    assert "not converged" in run.plot().get_title().replace("\n", " ")
    assert set(by_cell(run.plot(step=1)).values()) == {"−1"}


def test_a_learner_with_no_model_has_a_picture(lettering):
    env = dp.Discretize(gym.make("MountainCar-v0"), 6)
    assert "value" in lettering(dp.q_learning(env, episodes=2, seed=0).plot().figure)


def test_panels_share_axes_that_were_placed_by_hand():
    figure = plt.figure()
    dp.solve(gym.make("Gambler-v0")).plot(figure.add_axes((0.5, 0.2, 0.4, 0.6)))
    extents = np.array([ax.get_position().extents for ax in figure.axes])
    assert [*extents.min(axis=0)[:2], *extents.max(axis=0)[2:]] == pytest.approx([0.5, 0.2, 0.9, 0.8])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"show": "value"}, "show is 'value'"),
        ({"step": 99}, "steps 0 to"),
        ({"limits": (1, 0)}, "limits is"),
    ],
)
def test_mistakes_are_named_and_leave_no_figure(options, message):
    with pytest.raises(ValueError, match=message):
        dp.value_iteration(grid(), record=True).plot(**options)
    assert not plt.get_fignums()
