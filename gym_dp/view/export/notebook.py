"""How a model and a solution display themselves in a notebook."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable
from html import escape

from gym_dp.engine.solution import Solution
from gym_dp.model.coordinates import line_of
from gym_dp.model.outline import Outline
from gym_dp.view.pictures.cutting import scene_of
from gym_dp.view.pictures.names import name_of
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import number
from gym_dp.view.window.camera import Camera

MOST_ROWS = 12
MOST_TIES = 6
SHARPNESS = 2
"""Pixels of the picture to a pixel of the page."""


def to_html(subject: Outline | Solution) -> str:
    """A picture and a summary. A model with no layout of its own also gets the first rows of a table.

    >>> from gym_dp import MDP
    >>> "<td>&lt;b&gt;</td>" in to_html(MDP.from_P({"<b>": {"go": [(1.0, "end", 1.0, True)]}}))
    True
    """
    if isinstance(subject, Solution):
        from gym_dp.engine.text import summary

        scene, words = scene_of(subject).showing("values"), summary(subject)
    else:
        scene, words = Scene(subject), repr(subject).strip("<>")
    listed = Scene.of(subject) if isinstance(subject, Solution) else scene
    table = "" if listed.mdp.layout or line_of(listed.mdp) else _table(listed)
    return f'<div>{_picture(scene)}{table}<pre style="white-space: pre-wrap">{escape(words)}</pre></div>'


def _picture(scene: Scene) -> str:
    from gym_dp.view.window.canvas import Canvas, pygame
    from gym_dp.view.window.painters.chart import ChartPainter
    from gym_dp.view.window.painters.table import TablePainter
    from gym_dp.view.window.stage import Stage

    stage = Stage(scene.mdp, scene.table)
    if scene.values is None and isinstance(stage.painter, ChartPainter):
        return ""
    height = 340 if scene.mdp.n_states <= 50 and not isinstance(stage.painter, TablePainter) else 560
    width = round(min(max(height * stage.painter.aspect, 480), 860))
    height = round(min(height, max(200, width / stage.painter.aspect + 40)))
    canvas = Canvas((width * SHARPNESS, height * SHARPNESS), 0.9 * SHARPNESS)
    stage.draw(canvas, canvas.surface.get_rect(), scene, Camera())
    pygame.image.save(canvas.surface, png := io.BytesIO(), "png")
    about = "The model" if scene.values is None else "The values and the policy"
    data = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="{about}" width="{width}" src="data:image/png;base64,{data}">'


def _table(scene: Scene) -> str:
    mdp = scene.mdp
    states = range(min(mdp.n_states, MOST_ROWS))
    rows = [
        _row("th", ("state", "actions") if scene.values is None else ("state", "action", scene.value_name))
    ]
    for state in states:
        actions = mdp.legal_actions(state) if scene.values is None else scene.chosen_in(state)
        names = [name_of(mdp.action_names, action) for action in actions[:MOST_TIES]]
        text = "terminal" if mdp.terminal[state] else ", ".join(names + ["…"] * (len(actions) > MOST_TIES))
        value = [] if scene.values is None else [number(scene.values[state])]
        rows.append(_row("td", [name_of(mdp.state_names, state), text, *value]))
    if more := mdp.n_states - len(states):
        rows.append(_row("td", [f"… {more:,} more"]))
    # The classes keep MathJax from reading a label with two dollar signs as a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
