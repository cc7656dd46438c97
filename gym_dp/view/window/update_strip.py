"""The strip under the stage in which a learner's update is written large enough for a lecture hall."""

from __future__ import annotations

from gym_dp.view.pictures import style
from gym_dp.view.pictures.update import ONE_STEP_FUTURES, describe_move, update_terms
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.playback.planning import Planning

STRIP_HEIGHT = 108


def draw_update(canvas: Canvas, area: Rect, planning: Planning) -> None:
    canvas.box(area, style.PANEL, radius=canvas.px(8))
    move, variant, room = planning.move, planning.variant, area.width - canvas.px(24)
    top, middle, bottom = (area.top + canvas.px(y) for y in (20, 53, 85))
    if move is None:
        note = "Each update is written here." if planning.timeline.solution is None else "Learning is over."
        canvas.text(note, area.center, canvas.px(17), style.MUTED, width=room)
        return
    canvas.text(
        describe_move(planning.mdp, move), (area.centerx, top), canvas.px(17), style.AGENT, width=room
    )
    future = ONE_STEP_FUTURES.get(variant.name) if variant.setting("n") in (None, 1) else None
    terms = update_terms(
        move, planning.mdp.gamma, "V(S)" if variant.evaluates else "Q(S, A)", future, planning.mdp.minimize
    )
    if not terms:
        note = "Its update waits for the rewards that follow."
        canvas.text(note, (area.centerx, (middle + bottom) / 2), canvas.px(19), style.MUTED, width=room)
        return

    def widths(size: int) -> list[float]:
        # A number's column has room for most numbers, so that the symbols stand still.
        least = {term: "−0.000" * (term.symbol != term.number and term.symbol != "γ") for term in terms}
        return [
            max(canvas.measure(text, size, True) for text in (*term, least[term])) + size / 2
            for term in terms
        ]

    size = canvas.px(21)
    size = min(size, int(size * room / sum(widths(size))))
    x = area.centerx - sum(widths(size)) / 2
    for place, (term, width) in enumerate(zip(terms, widths(size), strict=True)):
        canvas.text(term.symbol, (x + width / 2, middle), size, style.MUTED)
        ink = style.INK if place else style.ACCENT
        canvas.text(term.number, (x + width / 2, bottom), size, ink, bold=term.symbol != term.number)
        x += width
