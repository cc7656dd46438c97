"""An animation for a notebook: a GIF, which a script takes apart so that it can be paused and stepped."""

from __future__ import annotations

import base64
import io
import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.labels import printable
from gym_dp.view.export.animation import moments_of
from gym_dp.view.export.gif import write_gif
from gym_dp.view.window.screen import Screen


def animation_html(screen: Screen, size: tuple[int, int], episodes: int | None) -> str:
    """It needs no kernel and no network, so it also works in a saved notebook."""
    player, frames = screen.player, list[dict[str, Any]]()

    def pictures() -> Iterator[tuple[NDArray[np.uint8], float]]:
        for seconds in moments_of(player, episodes, still=False):
            frames.append({"seconds": seconds, "stop": player.plays is None or player.plays.progress == 1})
            yield screen.draw(size).pixels(), seconds

    spans = write_gif(gif := io.BytesIO(), pictures())
    index = json.dumps([frame | {"bytes": span} for frame, span in zip(frames, spans, strict=True)])
    script = files(__package__).joinpath("player.js").read_text(encoding="utf-8")
    return (
        f'<div><img alt="An animation of {escape(printable(player.subject.title))}" '
        f'width="{size[0]}" height="{size[1]}" data-gym-dp-frames="{escape(index)}" '
        f'src="data:image/gif;base64,{base64.b64encode(gif.getvalue()).decode()}"></div>'
        f"<script>{{const HEADER_BYTES = {spans[0][0]};\n{script}}}</script>"
    )
