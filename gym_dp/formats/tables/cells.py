"""What the text in one cell of a spreadsheet means."""

from __future__ import annotations

import math
import re
import unicodedata

# A spreadsheet writes TRUE and FALSE in its own language.
_TRUE = [
    "true",
    "t",
    "yes",
    "y",
    "1",
    "1.0",
    "1,0",
    "wahr",
    "vrai",
    "verdadero",
    "verdadeiro",
    "vero",
    "waar",
]
_FALSE = ["false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "falso", "onwaar", ""]
FLAGS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
_TYPOGRAPHY = str.maketrans("−–\uff0d\uff0e\xa0\u2009\u202f\u2019", "---.   '")
_CURRENCY = re.compile(r"\s*[$€£¥₹]\s*")
_PLAIN = re.compile(r"[+-]?(?:0?[.,]\d+|\d+(?:[.,](?:\d{0,2}|\d{4,}))?|\d[.,]\d+(?=[eE]))(?:[eE][+-]?\d+)?")
_WRITTEN_WITH = {
    point: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?P<gap>[{group} '])\d{{3}}(?:(?P=gap)\d{{3}})*)"
        rf"(?:[{point}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for point, group in (".,", ",.")
}


def as_text_cell(label: object) -> str:
    """A label, behind an apostrophe if a spreadsheet would otherwise run it as a formula."""
    text = str(label)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def label_in(cell: str) -> str:
    """The label in a cell. Spellings that look the same on the screen are the same label."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ")
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def word_in(cell: object) -> str:
    return str(cell).strip().casefold()


def bare(name: object) -> str:
    """Only the letters and digits of a name, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(name)).casefold()))


def shortened(word: str) -> set[str]:
    """A word with at most one letter left out. Two words share one if a single typing slip parts them."""
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}


def readings(cell: str) -> tuple[float, float]:
    """The number in a cell if the decimal mark is a point, and if it is a comma; NaN where there is none.

    >>> readings("1,250"), readings("12,5 %"), readings("1/4")
    ((1250.0, 1.25), (nan, 0.125), (0.25, 0.25))
    """
    if _PLAIN.fullmatch(cell):
        number = float(cell.replace(",", "."))
        return math.nan if "," in cell else number, math.nan if "." in cell else number
    text = _CURRENCY.sub("", cell.translate(_TYPOGRAPHY).strip(), count=1)
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1].strip()}"
    elif text.endswith("-"):
        text = f"-{text[:-1]}"
    if text.endswith("%"):
        text = f"{text[:-1]}/100"
    above, slash, below = text.partition("/")
    point, comma = (
        _number(above, mark) / (_number(below if slash else "1", mark) or math.nan) for mark in ".,"
    )
    return point, comma


def _number(text: str, point: str) -> float:
    match = _WRITTEN_WITH[point].fullmatch(text.strip())
    try:
        return float(match[0].replace(match["gap"] or " ", "").replace(point, ".")) if match else math.nan
    except ValueError:
        return math.nan
