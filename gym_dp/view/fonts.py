"""Fonts for the letters that DejaVu Sans, which comes with Matplotlib, does not have."""

from __future__ import annotations

import unicodedata
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

OWN_SIGNS = "γΣ×·−∞…′←↑→↓◂▸"
"""DejaVu Sans has these, so writing them need not load Matplotlib."""
CJK = "CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH"

fallbacks: dict[Path, str] = {}
"""The family of each installed font that has been needed so far."""


@cache
def usual_font(bold: bool = False) -> Path:
    matplotlib = find_spec("matplotlib")
    assert matplotlib is not None and matplotlib.origin is not None
    return Path(matplotlib.origin).parent / f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf"


def drawable(text: str) -> str:
    """The text, with its code in place of any letter that no installed font has."""
    if text.isascii():
        return text
    return "".join(letter if font_of(letter) else _code_of(letter) for letter in text)


@cache
def font_of(letter: str) -> Path | None:
    if letter.isascii() or letter in OWN_SIGNS or ord(letter) in _letters_in(usual_font()):
        return usual_font()
    from matplotlib import font_manager

    path = next((path for path in (*fallbacks, *_installed()) if ord(letter) in _letters_in(path)), None)
    if path is not None and path not in fallbacks:
        family = fallbacks[path] = font_manager.get_font(path).family_name
        for weight in 400, 700:  # Otherwise Matplotlib complains wherever the family has no bold.
            font_manager.fontManager.ttflist.append(
                font_manager.FontEntry(str(path), name=family, weight=weight, size="scalable")
            )
    return path


@cache
def _installed() -> list[Path]:
    """Plain sans-serif ones first. Matplotlib's own list is not used, since it misses fonts added later."""
    from matplotlib.font_manager import findSystemFonts

    def rank(path: Path) -> tuple[bool, bool, int, str]:
        name = path.stem.lower()
        return "sans" not in name, "regular" not in name, len(name), name

    # Last Resort has every letter, as a box.
    return sorted((Path(path) for path in findSystemFonts() if "LastResort" not in path), key=rank)


@cache
def _letters_in(path: Path) -> NDArray[np.uint32]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(str(path))
    except (OSError, RuntimeError):
        return np.empty(0, np.uint32)
    return np.array(list(font.get_charmap()) if font.scalable else [], np.uint32)


def _code_of(letter: str) -> str:
    script = unicodedata.name(letter, "?").replace("-", " ").split()[0]
    if script in CJK:
        font, package = "Noto Sans CJK", "fonts-noto-cjk"
    elif unicodedata.category(letter)[0] in "LMN":
        font, package = f"Noto Sans {script.capitalize()}", "fonts-noto-core"
    else:
        font, package = "Symbola", "fonts-symbola"
    warnings.warn(
        f"no installed font has some letters of a label, so their codes are drawn. Install a font such as "
        f"{font} (on Debian and Ubuntu: apt install {package}), and start Python again",
        stacklevel=1,
    )
    return ascii(letter)[1:-1]
