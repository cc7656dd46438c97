"""A student's own function, or own agent, in the viewer."""

import threading

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp


def sweeps(env, gamma):
    V = np.zeros(len(env.P))
    while True:
        old = V.copy()
        for s, actions in env.P.items():
            V[s] = max(
                sum(p * (r + gamma * old[n] * (not end)) for p, n, r, end in a) for a in actions.values()
            )
        yield V
        if np.array_equal(V, old):
            return


def test_a_generator_is_stepped_rewound_and_follows_an_edit(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["T..S"]), planner=sweeps)
    view.press("→", "→")
    assert view.cell_texts() == [[None, "−1", "−2", "−2"]] and "sweeps" in view.texts()
    view.press("←")
    assert view.cell_texts() == [[None, "−1", "−1", "−1"]]
    view.press("T")
    assert view.cell_texts() == [[None, "−2", "−4", "−6"]]


def test_an_exception_shows_the_students_line(viewer):
    def slips(env, gamma):
        yield np.full(len(env.P), -1.0)
        yield env.P[99]

    view = viewer(gym.make("DPGrid-v0"), planner=slips)
    view.player.finish()
    with pytest.raises((KeyError, IndexError)):
        view.player.settle()
    texts = " ".join(text for text, _ in view.screen.draw(view.size, view.controls.commands()).written)
    assert "test_own_algorithm.py" in texts and "yield env.P[99]" in texts


def test_a_function_that_never_ends_neither_stops_the_window_nor_outlives_it(viewer):
    running = threading.Event()
    threads = []

    def spins(env, gamma):
        threads.append(threading.current_thread())
        while True:
            running.set()

    view = viewer(gym.make("DPGrid-v0"), planner=spins)
    assert running.wait(60)
    view.player.tick(1)
    assert "starting…" in [text for text, _ in view.screen.draw(view.size, view.controls.commands()).written]
    view.player.close()
    threads[0].join(60)
    assert not threads[0].is_alive()


SHOP = {
    5: {"wait": [(1.0, 5, 0.0, False)], "sell": [(1.0, -1, 1.0, False)]},
    -1: {"close": [(1.0, 0, 10.0, True)]},
    0: {},
}


def test_on_a_model_a_function_gets_and_gives_labels(viewer):
    seen = []

    def agent(stock):
        seen.append(stock)
        return {5: "sell", -1: "close"}[stock]

    view = viewer(dp.MDP.from_P(SHOP, start={5: 1.0}), agent)
    view.press("N", "N")
    assert seen == [5, -1] and view.player.episode.discounted_return == 11


@pytest.mark.parametrize(("answer", "message"), [("close", "where it is illegal"), ("sel", '"sell"')])
def test_a_wrong_label_is_named(viewer, answer, message):
    with pytest.raises(ValueError, match=f"in state 5.*{message}"):
        viewer(dp.MDP.from_P(SHOP, start={5: 1.0}), lambda _: answer).press("N")
