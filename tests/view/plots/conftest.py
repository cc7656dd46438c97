import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def lettering(monkeypatch):
    """A function that draws a figure, checks that no text overlaps or is clipped, and returns the texts."""
    drawn, present = {}, []
    draw, draw_text = Text.draw, RendererAgg.draw_text

    def note_text(text, renderer):
        present.append(text)
        draw(text, renderer)

    def note_ink(renderer, *arguments, **options):
        drawn[id(present[-1])] = (
            present[-1].get_text(),
            Text.get_window_extent(present[-1], renderer).padded(-1),
        )
        draw_text(renderer, *arguments, **options)

    monkeypatch.setattr(Text, "draw", note_text)
    monkeypatch.setattr(RendererAgg, "draw_text", note_ink)

    def check(figure):
        drawn.clear()
        figure.canvas.draw()
        texts, boxes = zip(*drawn.values(), strict=True)
        corners = np.array([box.get_points() for box in boxes])
        low, high = corners[:, 0], corners[:, 1]
        outside = (low < 0).any(axis=1) | (high > figure.bbox.size).any(axis=1)
        assert not [text for text, clipped in zip(texts, outside, strict=True) if clipped]
        meet = ((low[:, None] < high) & (high[:, None] > low)).all(axis=2)
        assert not [(texts[one], texts[other]) for one, other in np.argwhere(np.triu(meet, 1))]
        return list(texts)

    return check
