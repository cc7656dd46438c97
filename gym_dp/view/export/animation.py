"""Planning or playing as a GIF or a PNG, with no display."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import Image

from gym_dp.view.export.gif import write_gif
from gym_dp.view.window.playback.player import Player
from gym_dp.view.window.playback.rendering import draws_itself
from gym_dp.view.window.playback.timeline import Timeline
from gym_dp.view.window.screen import Screen

STEPS_SHOWN_SINGLY = 30
LATER_FRAMES = 50
MOVES_SHOWN_SMOOTHLY = 30
FRAMES_PER_MOVE = 6
FEWEST_MOVES = 10
MOST_MOVES = 100_000
LAST_FRAME_SECONDS = 2.0


def write(file: IO[bytes], suffix: str, screen: Screen, size: tuple[int, int], episodes: int | None) -> None:
    """A PNG shows the last moment: the finished plan, or the whole trail."""
    moments = moments_of(screen.player, episodes, still := suffix == ".png")
    if still:
        for _ in moments:
            pass
        Image.fromarray(screen.draw(size).pixels()).save(file, "PNG")
    else:
        write_gif(file, ((screen.draw(size).pixels(), seconds) for seconds in moments))


def moments_of(player: Player, episodes: int | None, still: bool) -> Iterator[float]:
    """Pose the player for each frame, and say how long that lasts."""
    if player.plans is not None:
        return _planning(player, player.plans.timeline, still)
    return _playing(player, episodes or (1 if still else None))


def _planning(player: Player, timeline: Timeline, still: bool) -> Iterator[float]:
    """Later steps are thinned."""
    timeline.finish()
    player.settle()
    last = timeline.position
    later = np.geomspace(STEPS_SHOWN_SINGLY, max(last, STEPS_SHOWN_SINGLY), LATER_FRAMES).round().astype(int)
    for position in [last] if still else sorted({*range(STEPS_SHOWN_SINGLY), *later.tolist()}):
        if position <= last:
            timeline.seek(position)
            player.settle()
            yield LAST_FRAME_SECONDS if position == last else max(0.1, 0.8 / (1 + position / 8))


def _playing(player: Player, episodes: int | None) -> Iterator[float]:
    """Play so many episodes or, by default, enough to have seen a few moves. Long ones speed up."""
    player.settle()
    moves = 0
    smooth = (
        player.subject.mdp is not None and player.speed_for_size < 2 and not draws_itself(player.subject.env)
    )
    while (episode := player.plays) is not None:
        yield 0.6
        while not episode.over and episode.steps < MOST_MOVES:
            stride = int(player.speed_for_size) + max(0, episode.steps - MOVES_SHOWN_SMOOTHLY) // 12
            for _ in range(stride):
                episode.move()
            frames = FRAMES_PER_MOVE if smooth and episode.steps <= MOVES_SHOWN_SMOOTHLY else 1
            singly = episode.steps <= MOVES_SHOWN_SMOOTHLY and stride == 1
            for frame in range(frames):
                episode.progress = (frame + 1) / frames
                yield 0.06 if frames > 1 else 0.3 if singly else 0.1
        moves += episode.steps
        done = player.episodes >= episodes if episodes else moves >= FEWEST_MOVES
        yield LAST_FRAME_SECONDS if done else 0.6
        if done:
            return
        player.restart()
