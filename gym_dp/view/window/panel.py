"""The side panel: how the planning or the episode stands, and a Bellman backup."""

from __future__ import annotations

import math
from decimal import ROUND_UP, Context
from functools import lru_cache

from gym_dp.model.layout import GridLayout
from gym_dp.view.pictures import style
from gym_dp.view.pictures.backup import backup_lines
from gym_dp.view.pictures.names import action_name, state_name
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import number
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.curves import draw_convergence, draw_learning, rough
from gym_dp.view.window.playback.episode import Episode
from gym_dp.view.window.playback.planning import Planning
from gym_dp.view.window.playback.player import Player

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
                state = step.state if step.move is None else step.move.state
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
            self._badges(["starting…" if planning.timeline.error is None else "failed"], "")
            return
        phase = step.phase if step is not None else ""
        if solution is not None:
            phase = "converged" if solution.converged else "finished"
        if planning.timeline.error is not None:
            phase = "failed"
        elif planning.learns and phase in ("backup", "episode"):
            phase = "the episode ends" if planning.move and phase == "episode" else "learning"
        if planning.alternates and phase in ("backup", "evaluation", "improvement"):
            self._badges(["evaluation", "improvement"], "evaluation" if phase == "backup" else phase)
        else:
            self._badges([phase], phase)
        self._row(f"{planning.round_phase.capitalize()}s", f"{(step or now).sweeps:,}")
        if planning.learns:
            returns, name = planning.returns, "cost" if planning.mdp.minimize else "return"
            self._row("Updates", f"{now.backups:,}")
            self._row(f"Latest {name}", number(planning.mdp.signed(returns[-1][1])) if returns else "")
            draw_learning(self.canvas, self._room_for_curve(), returns, planning.mdp.minimize)
            return
        self._row("Backups", f"{now.backups:,}")
        unproven = "none" if solution else "none yet"
        self._row(
            "Error bound", rough(_rounded_up(now.error_bound)) if now.error_bound < math.inf else unproven
        )
        draw_convergence(self.canvas, self._room_for_curve(), planning.timeline.readings)

    def _room_for_curve(self) -> Rect:
        height = min(self.canvas.px(130), self.area.height // 5) + self.canvas.px(56)
        self.y += height
        return Rect(self.area.left, self.y - height, self.area.width, height)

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
        paid, total, sign = ("cost", "Cost", -1) if mdp and mdp.minimize else ("reward", "Return", 1)
        self._row(f"Last {paid}", number(sign * episode.reward) if episode.steps else "")
        self._row(f"{total} so far", number(sign * episode.discounted_return), colour=style.AGENT, bold=True)
        if episode.predicted is not None:
            self._row("Predicted at the start", number(episode.predicted), bold=True)
        if player.driving and not episode.over and not isinstance(getattr(mdp, "layout", None), GridLayout):
            self._row("Your action", f"◂ {named(episode.offer)} ▸", colour=style.ACCENT, bold=True)

    def _backup(self, scene: Scene, state: int) -> None:
        value = "" if scene.values is None else "V = " * (not scene.quantity) + number(scene.values[state])
        self._row(f"State {state_name(scene.mdp, state)}", value, bold=True)
        height = self.area.bottom - self.y
        lines = _backup_lines(scene, state, height // round(self.canvas.px(13) * 1.42))
        short = all(len(left + right) <= 32 for left, right, _ in lines)
        size = 15 if short and len(lines) * round(self.canvas.px(15) * 1.42) <= height else 13
        for left, right, kind in lines:
            colour = {"chosen": style.ACCENT, "action": style.INK, "result": style.INK}.get(kind, style.MUTED)
            self._row(
                left,
                right,
                13 if kind == "rule" else size,
                colour,
                bold=kind in ("chosen", "result"),
                indent=self.canvas.px(10) * (kind == "outcome"),
            )


def _rounded_up(bound: float) -> float:
    """To two digits. Rounded down, it would no longer be a bound."""
    return float(Context(prec=2, rounding=ROUND_UP).create_decimal(repr(float(bound))))
