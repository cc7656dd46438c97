"""The whole picture: a heading, the stage, the side panel and the list of keys."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from PIL import Image

from gym_dp.model.labels import printable
from gym_dp.numerics.jit import is_compiling
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.window.camera import Camera
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.opening import COMPILING
from gym_dp.view.window.painters.table import TablePainter
from gym_dp.view.window.panel import Panel
from gym_dp.view.window.playback.files import unused_file
from gym_dp.view.window.playback.player import Player
from gym_dp.view.window.playback.rendering import draws_itself
from gym_dp.view.window.stage import SCALE_HEIGHT, Stage
from gym_dp.view.window.update_strip import STRIP_HEIGHT, draw_update


class Command(NamedTuple):
    """An entry in the list of keys. Clicking a key's cap does what pressing it does."""

    keys: dict[str, Callable[[], object]]
    text: str
    active: bool = False


class Screen:
    def __init__(self, player: Player, *, panel: bool = True) -> None:
        self.player, self.panel = player, panel
        self.camera = Camera()
        self.buttons: list[tuple[Rect, Callable[[], object]]] = []
        self.stage: Stage | None = None
        self.size = 0, 0
        self._staged: tuple[object, ...] = ()
        self._set_stage()

    def _set_stage(self) -> None:
        """A painted cell shows at once, even while the model is still being rebuilt."""
        mdp, editor = self.player.subject.mdp, self.player.editor
        draft = editor.draft.grid if editor.work.busy else None
        if mdp is not None and self._staged != (mdp, draft):
            self._staged = mdp, draft
            self.stage = Stage(mdp if draft is None else replace(mdp, layout=draft.layout))

    def draw(self, size: tuple[int, int], commands: Sequence[Sequence[Command]] = ()) -> Canvas:
        """Without commands it is a picture for a file, with larger text."""
        self.size = size
        usual = (1280, 800) if commands else (1040, 620)
        canvas = Canvas(size, max(0.74, min(size[0] / usual[0], size[1] / usual[1])))
        area, player, scene = canvas.surface.get_rect(), self.player, self.player.scene
        self.buttons = []
        self._set_stage()
        area.height -= self._draw_keys(canvas, commands)
        if self.panel:
            side = Rect(0, 0, canvas.px(330), area.height)
            side.right = area.right
            Panel(canvas, side).draw(player, scene, bool(commands))
            area.width -= side.width
            top = self._draw_heading(canvas, area, scene)
            area.top, area.height = top, area.height - top
            if player.plans is not None and player.shows_moves:
                area.height -= canvas.px(STRIP_HEIGHT + 8)
                strip = Rect(area.left, area.bottom, area.width, canvas.px(STRIP_HEIGHT))
                draw_update(canvas, strip.inflate(-canvas.px(32), 0), player.plans)
        self._draw_stage(canvas, area.inflate(-canvas.px(16), -canvas.px(8)), scene)
        self._draw_notice(canvas, area, (player.notice or self._status()) if commands else "")
        return canvas

    def save_picture(self) -> None:
        """Without the keys, as for a slide."""
        try:
            with unused_file(self.player.subject.title, ".png") as path:
                Image.fromarray(self.draw(self.size).pixels()).save(path)
            self.player.notice = f"Saved {path}"
        except OSError as error:
            self.player.notice = f"The picture was not saved: {error}"

    def _draw_heading(self, canvas: Canvas, area: Rect, scene: Scene | None) -> int:
        player, margin = self.player, canvas.px(16)
        grid, gamma = player.editor.draft
        rate = player.subject.event_rate
        discount = f"discount rate {rate * (1 / gamma - 1):g}" if rate else f"γ = {gamma:g}"
        facts = [
            player.subject.title,
            "average" if scene and scene.objective == "criterion" else discount,
            *([f"slip {grid.slip:g}"] if grid and grid.slip else []),
            *([f"step reward {style.number(grid.step_reward)}"] if grid and grid.step_reward != -1 else []),
        ]
        at = area.right - margin, canvas.px(25)
        right = canvas.text(
            printable(" · ".join(facts)), at, canvas.px(15), style.MUTED, "midright", width=area.width * 0.5
        )
        title = player.plans.title if player.plans else player.subject.caption
        room = right.left - 2 * margin
        size = max(canvas.px(14), canvas.fitting_size([title], canvas.px(21), room, bold=True))
        canvas.text(printable(title), (margin, at[1]), size, anchor="midleft", bold=True, width=room)
        return canvas.px(44)

    def _draw_stage(self, canvas: Canvas, area: Rect, scene: Scene | None) -> None:
        player, stage = self.player, self.stage
        if player.plays is not None and draws_itself(player.subject.env):
            frame = player.plays.frame
            if (
                stage is None
                or scene is None
                or not (stage.painter.mdp.layout or isinstance(stage.painter, TablePainter))
            ):
                _draw_frame(canvas, area, frame)
                if stage is not None:
                    stage.area = Rect(0, 0, 0, 0)
                return
            beside = area.copy()
            if stage.painter.aspect > 1.6 and frame.shape[1] > frame.shape[0] * 1.6:
                beside.height = area.height // 2 - canvas.px(14)
                area = Rect(area.left, beside.bottom, area.width, area.height - beside.height)
            else:
                beside.width = area.width * (28 if isinstance(stage.painter, TablePainter) else 40) // 100
                area = Rect(beside.right, area.top, area.width - beside.width, area.height)
            _draw_frame(canvas, beside.inflate(-8, -8), frame)
        if stage is None or scene is None:
            note = "This environment has neither a model nor pictures."
            canvas.text(note, area.center, canvas.px(16), style.MUTED, width=area.width)
            return
        step = player.plans.timeline.step if player.plans and not player.plans.timeline.at_end else None
        if player.plans is not None and scene.numbers is None:  # The picture keeps its size once they come.
            area.height -= canvas.px(SCALE_HEIGHT)
        lit = None if step is None else step.state if step.move is None else step.move.state
        walker = player.plans or player.plays
        marks = (player.selected, style.ACCENT), (lit, style.LIT)
        stage.draw(canvas, area, scene, self.camera, walker.walk if walker else None, marks)

    def _status(self) -> str:
        """Why the picture is not what was asked for, or not yet."""
        planning, editor = self.player.plans, self.player.editor
        overdue = 0.0 if planning is None else planning.timeline.seconds_overdue
        if is_compiling() and (overdue or editor.work.busy):
            return COMPILING
        if editor.is_slow or planning is None:
            return "Planning…" * editor.is_slow
        if overdue > 2 and planning.variant.is_own:
            return (
                f"{planning.variant.name} has run for {overdue:.0f} seconds without yielding or returning.\n"
                "Put `yield V` in its loop to see each sweep."
            )
        if awaited := planning.timeline.awaited_round:
            return f"Running again up to {planning.round_phase} {awaited:,}… Space stops here."
        return planning.failure

    def _draw_notice(self, canvas: Canvas, area: Rect, notice: str) -> None:
        size, width = canvas.px(15), area.width - canvas.px(80)
        *first, last = notice.split("\n")
        # The last part is the user's own line, which a long message must not push out.
        lines = (
            canvas.wrap(printable(" ".join(first)), size, width)[:3]
            + canvas.wrap(printable(last), size, width)[:4]
        )
        if lines:
            widest = min(width, max(canvas.measure(line, size) for line in lines))
            box = Rect(0, 0, widest + 2 * size, size * (1.4 * len(lines) + 0.8))
            box.midbottom = area.centerx, area.bottom - canvas.px(4)
            canvas.box(box, style.INK, radius=canvas.px(6))
            for number, line in enumerate(lines):
                canvas.text(
                    line, (box.centerx, box.top + size * (1.1 + 1.4 * number)), size, style.PAPER, width=width
                )

    def _draw_keys(self, canvas: Canvas, groups: Sequence[Sequence[Command]]) -> int:
        """Each group starts a line, and wraps if it must. Returns the height taken."""
        size, pitch, margin = canvas.px(13), canvas.px(27), canvas.px(14)
        width, height = canvas.surface.get_size()
        placed, line = [], -1
        for group in filter(None, groups):
            x, line = margin, line + 1
            for command in group:
                caps = [max(canvas.px(21), canvas.measure(key, size) + canvas.px(10)) for key in command.keys]
                span = sum(caps) + 3 * len(caps) + 2 + canvas.measure(command.text, size)
                if x + span > width - margin:
                    x, line = margin, line + 1
                placed.append((command, caps, x, line))
                x += span + canvas.px(16)
        if not placed:
            return 0
        top = height - (line + 1) * pitch - canvas.px(10)
        canvas.box(Rect(0, top, width, 1), style.RULE)
        for command, caps, x, line in placed:
            y = top + canvas.px(8) + line * pitch
            for (key, action), span in zip(command.keys.items(), caps, strict=True):
                cap = Rect(x, y, span, canvas.px(22))
                canvas.box(cap, style.ACCENT if command.active else style.FLOOR, radius=canvas.px(4))
                canvas.text(key, cap.center, size, style.PAPER if command.active else style.INK)
                self.buttons.append((cap, action))
                x += span + 3
            ink = style.ACCENT if command.active else style.MUTED
            label = canvas.text(command.text, (x + 2, y + canvas.px(11)), size, ink, "midleft")
            if len(command.keys) == 1:
                self.buttons.append((label, action))
        return height - top


def _draw_frame(canvas: Canvas, area: Rect, frame: Any) -> None:
    place = Rect(0, 0, frame.shape[1], frame.shape[0]).fit(area)
    canvas.image(frame[..., :3], place, smooth=True)
