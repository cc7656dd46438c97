"""The side panel: how the planning or the episode stands, and a Bellman backup."""

from __future__ import annotations

import math
from decimal import ROUND_UP, Context
from functools import lru_cache

import numpy as np

from gym_dp.model.layout import GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.view.pictures import style
from gym_dp.view.pictures.backup import backup_lines
from gym_dp.view.pictures.names import action_name, state_name
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import number
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.axes import Axes, ticks
from gym_dp.view.window.playback.episode import Episode
from gym_dp.view.window.playback.planning import Planning
from gym_dp.view.window.playback.player import Player
from gym_dp.view.window.playback.timeline import Reading

_backup_lines = lru_cache(maxsize=1)(backup_lines)


class Panel:
    """Writes from the top down, and leaves out whatever finds no room."""

    def __init__(self, canvas: Canvas, area: Rect) -> None:
        canvas.box(area, style.PANEL)
        self.canvas, self.area = canvas, area.inflate(-canvas.px(32), -canvas.px(20))
        self.y = self.area.top

    def draw(self, player: Player, scene: Scene | None, interactive: bool) -> None:
        state = player.selected
        if player.plans is not None:
            self._planning(player.plans)
            if state is None and (step := player.plans.timeline.step) is not None:
                state = step.state
        elif player.plays is not None:
            self._playing(player, player.plays)
            if state is None and not player.plays.terminated:
                state = player.plays.state
        self._rule()
        if scene is not None and state is not None:
            self._backup(scene, state)
        elif scene is not None and interactive:
            self._paragraph("Click a state to see its Bellman backup.", style.MUTED)

    def _row(
        self,
        left: str,
        right: str = "",
        size: int = 15,
        colour: style.Colour = style.INK,
        *,
        bold: bool = False,
        indent: int = 0,
    ) -> None:
        canvas, area, size = self.canvas, self.area, self.canvas.px(size)
        if self.y + size * 1.3 <= area.bottom:
            room = max(area.width * 0.3, area.width - indent - canvas.measure(left, size, bold) - size)
            edge = canvas.text(
                right, (area.right, self.y), size, colour, "topright", bold=bold, width=room
            ).left
            width = edge - area.left - indent - size / 2 * bool(right)
            canvas.text(left, (area.left + indent, self.y), size, colour, "topleft", bold=bold, width=width)
        self.y += round(size * 1.42)

    def _paragraph(self, text: str, colour: style.Colour) -> None:
        for line in self.canvas.wrap(text, self.canvas.px(14), self.area.width):
            self._row(line, size=14, colour=colour)

    def _rule(self) -> None:
        self.y += self.canvas.px(8)
        self.canvas.box(Rect(self.area.left, self.y, self.area.width, 1), style.RULE)
        self.y += self.canvas.px(10)

    def _badges(self, names: list[str], active: str) -> None:
        canvas, width = self.canvas, self.area.width // len(names)
        for place, name in enumerate(names):
            badge = Rect(
                self.area.left + place * width, self.y, width - 4 * (place < len(names) - 1), canvas.px(26)
            )
            canvas.box(badge, style.ACCENT if name == active else style.PAPER, radius=canvas.px(5))
            ink = style.PAPER if name == active else style.FAINT
            canvas.text(name, badge.center, canvas.px(14), ink, bold=name == active, width=badge.width - 6)
        self.y += canvas.px(36)

    def _planning(self, planning: Planning) -> None:
        step, solution = planning.timeline.step, planning.timeline.solution
        now = solution or step
        if now is None:
            self._badges(["starting…"], "")
            return
        phase = step.phase if step is not None else ""
        if solution is not None:
            phase = "converged" if solution.converged else "finished"
        if planning.alternates and phase in ("backup", "evaluation", "improvement"):
            self._badges(["evaluation", "improvement"], "evaluation" if phase == "backup" else phase)
        else:
            self._badges([phase], phase)
        self._row(f"{planning.round_phase.capitalize()}s", f"{(step or now).sweeps:,}")
        self._row("Backups", f"{now.backups:,}")
        unproven = "none" if solution or planning.round_phase == "episode" else "none yet"
        self._row(
            "Error bound", _rough(_rounded_up(now.error_bound)) if now.error_bound < math.inf else unproven
        )
        self._curve(planning.timeline.readings)

    def _curve(self, readings: list[Reading]) -> None:
        canvas, size = self.canvas, self.canvas.px(12)
        height = min(canvas.px(130), self.area.height // 5)
        area = Rect(self.area.left + canvas.px(44), self.y + size, self.area.width - canvas.px(52), height)
        steps, *series = np.array(readings or [Reading(0, np.inf, np.inf)]).T
        with np.errstate(divide="ignore"):
            powers = np.log10(series)
        low, high = style.finite_range(powers)
        axes = Axes(area, (0, max(10, steps[-1])), (math.floor(low) - 1, math.ceil(high) + 0.2))
        levels = ticks(*axes.up, height / canvas.px(24), whole=True)
        axes.rule(canvas, {level: _rough(10.0**level) for level in levels}, canvas.px(42))
        axes.foot(canvas, {at: number(at) for at in ticks(*axes.across, 4, whole=True)}, canvas.px(60))
        x, y = float(self.area.left), area.bottom + canvas.px(32)
        for power, name, colour in zip(
            powers, ("largest change", "error bound"), style.SERIES[1::-1], strict=True
        ):
            drawn = power < np.inf  # An exact 0 lies on the base line.
            points = axes.points(steps[drawn], np.maximum(power[drawn], axes.up[0]))
            canvas.line(points, colour, canvas.px(2))
            for last in points[-1:].tolist():
                canvas.disc(last, canvas.px(4), colour)
            canvas.box(Rect(x, y - 1, size, 3), colour)
            x = canvas.text(name, (x + size * 1.3, y), size, style.MUTED, "midleft").right + size
        canvas.text("by step", (x, y), size, style.MUTED, "midleft", width=self.area.right - x)
        self.y = y + size

    def _playing(self, player: Player, episode: Episode) -> None:
        status = "you drive" if player.driving else "paused" if player.paused else "playing"
        if episode.over:
            status = "ended" if episode.terminated else "out of time"
        self._badges([status], status)
        mdp = player.subject.mdp

        def named(action: int) -> str:
            return str(action) if mdp is None or action >= mdp.n_actions else action_name(mdp, action)

        self._row(f"Episode {player.episodes:,}", f"step {episode.steps:,}")
        self._row("Last action", "" if episode.action is None else named(episode.action))
        self._row("Last reward", number(episode.reward) if episode.steps else "")
        self._row("Return so far", number(episode.discounted_return), colour=style.AGENT, bold=True)
        if episode.predicted is not None:
            self._row("Predicted at the start", number(episode.predicted), bold=True)
        if player.driving and not episode.over and not isinstance(getattr(mdp, "layout", None), GridLayout):
            self._row("Your action", f"◂ {named(episode.offer)} ▸", colour=style.ACCENT, bold=True)

    def _backup(self, scene: Scene, state: int) -> None:
        value = "" if scene.values is None else f"V = {number(scene.values[state])}"
        self._row(f"State {state_name(scene.mdp, state)}", value, bold=True)
        if scene.values is not None and not scene.mdp.terminal[state]:
            given = scene.known_q_values is not None
            self._row(
                "The agent's own Q-values" if given else "Q = Σ p × (r + γ V(next))",
                size=13,
                colour=style.MUTED,
            )
        if scene.values is not None and not isinstance(scene.mdp, MDP) and scene.known_q_values is None:
            return
        height = self.area.bottom - self.y
        lines = _backup_lines(scene, state, height // round(self.canvas.px(13) * 1.42))
        short = all(len(left + right) <= 32 for left, right, _ in lines)
        size = 15 if short and len(lines) * round(self.canvas.px(15) * 1.42) <= height else 13
        for left, right, kind in lines:
            colour = {"chosen": style.ACCENT, "action": style.INK}.get(kind, style.MUTED)
            self._row(
                left,
                right,
                size,
                colour,
                bold=kind == "chosen",
                indent=self.canvas.px(10) * (kind == "outcome"),
            )


def _rough(value: float) -> str:
    """Two digits, in few characters."""
    if value == 0 or 0.01 <= value < 10_000:
        return number(float(f"{value:.2g}"))
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}".replace("-", "−")


def _rounded_up(bound: float) -> float:
    """To two digits. Rounded down, it would no longer be a bound."""
    return float(Context(prec=2, rounding=ROUND_UP).create_decimal(repr(float(bound))))
