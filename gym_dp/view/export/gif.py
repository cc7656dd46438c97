"""Writing a GIF a frame at a time. Pillow's own `save_all` holds every frame in memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

UNCHANGED = 255
LEAVE_IN_PLACE = 1


def write_gif(file: IO[bytes], frames: Iterable[tuple[NDArray[np.uint8], float]]) -> list[tuple[int, int]]:
    """Write (pixels, seconds) pairs, and return where each lies in the file.

    After the first, a frame holds only the pixels that changed.
    """
    before, spans = None, []
    for pixels, seconds in frames:
        changed = np.ones(pixels.shape[:2], bool)
        if before is not None:
            differs = pixels != before
            changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
            changed[0, 0] |= not changed.any()
        rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        image = _in_own_colours(pixels[box], changed[box])
        if before is None:
            file.writelines(GifImagePlugin.getheader(image.copy(), info={"loop": 0})[0])
        corner = int(columns[0]), int(rows[0])
        options = {
            "duration": round(seconds * 100) * 10,
            "disposal": LEAVE_IN_PLACE,
            "include_color_table": True,
        }
        if before is not None:
            options["transparency"] = UNCHANGED
        chunks = GifImagePlugin.getdata(image, corner, **options)
        begin = file.tell()
        file.writelines(chunks)
        spans.append((begin, file.tell()))
        chunks.clear()  # Pillow keeps this list on a class, where it would outlive the frame.
        before = pixels
    file.write(b";")
    return spans


def _in_own_colours(pixels: NDArray[np.uint8], changed: NDArray[np.bool_]) -> Image.Image:
    """The commonest colours are kept exactly, so that flat areas do not flicker; the rest are quantised."""
    wanted = pixels[changed].astype(np.uint32)
    codes, which, counts = np.unique(wanted[:, 0] << 16 | wanted[:, 1] << 8 | wanted[:, 2], False, True, True)
    colours = (codes[:, None] >> (16, 8, 0)).astype(np.uint8)
    common, rare = np.split(np.argsort(-counts, kind="stable"), [128])
    palette, index = np.zeros((256, 3), np.uint8), np.empty(len(codes), np.uint8)
    palette[: len(common)], index[common] = colours[common], np.arange(len(common))
    if len(rare):
        reduced = Image.fromarray(colours[rare][None]).quantize(UNCHANGED - 128, Image.Quantize.MAXCOVERAGE)
        index[rare] = np.asarray(reduced)[0] + 128
        palette[index[rare]] = np.asarray(reduced.convert("RGB"))[0]
    indexed = np.full(changed.shape, UNCHANGED, np.uint8)
    indexed[changed] = index[which]
    image = Image.fromarray(indexed)
    image.putpalette(palette.tobytes())
    return image
