"""Labels in scripts that Matplotlib's own font lacks."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.view import Renderer, fonts
from gym_dp.view.window.canvas import Canvas


def ring(size, first):
    names = [first, *map(str, range(1, size))]
    return dp.MDP.from_P(
        {
            name: {first: [(1.0, names[at - 1], 1.0, False)], "x": [(1.0, name, 0.0, False)]}
            for at, name in enumerate(names)
        },
        gamma=0.5,
    )


def plotted(mdp):
    figure = dp.solve(mdp).plot().figure
    figure.canvas.draw()
    pixels = np.array(figure.canvas.buffer_rgba())
    plt.close(figure)
    return pixels


@pytest.mark.parametrize("size", [2, 20, 60], ids=["graph", "bars", "chart"])
def test_chinese_labels_are_drawn_with_an_installed_font(size, caplog):
    if fonts.font_of("高") is None:
        pytest.skip("no font with Chinese letters is installed")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # Matplotlib warns of each glyph that it lacks.
        for draw in plotted, lambda mdp: Renderer(mdp, "rgb_array").render(0):
            # Two empty boxes would look alike.
            assert not np.array_equal(draw(ring(size, "高")), draw(ring(size, "低")))
    assert not caplog.records


def test_with_no_such_font_the_code_is_drawn_and_a_font_is_named(viewer, monkeypatch):
    monkeypatch.setattr(fonts, "font_of", lambda letter: None if letter == "冷" else fonts.usual_font())
    with pytest.warns(UserWarning, match="Noto Sans CJK"):
        assert r"\u51b7" in [text.get_text() for text in dp.solve(ring(2, "冷")).plot().texts]
    plt.close()
    with pytest.warns(UserWarning, match="Noto Sans CJK"):
        assert viewer(ring(2, "冷")).draw().measure("冷", 20) > 60  # Six letters, not one box.


def test_hebrew_runs_from_right_to_left():
    canvas = Canvas((120, 60))
    canvas.text("לי", (60, 30), 40)  # The tall letter comes first.
    rows, columns = np.nonzero(canvas.pixels().min(axis=2) < 128)
    assert columns[rows.argmin()] > columns.min() + 5 and columns[rows.argmax()] > 60
