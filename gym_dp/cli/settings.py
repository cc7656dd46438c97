"""Settings that are typed as `name=value`, and what their values mean."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from os import path
from typing import Any

from gym_dp.model.labels import quoted

_WORDS = {"true": True, "false": False, "none": None}
_SETTING = re.compile(r"(?:--)?([A-Za-z_][\w-]*)=(.*)", re.DOTALL)


def value_of(text: str) -> Any:
    """A number, a truth value, a list with commas, a Python or JSON literal, or else the text itself.

    >>> [value_of(text) for text in ("3", "1/4", "false", "8x8", "S..,..T", "(2, 3)", "'3'")]
    [3, 0.25, False, '8x8', ['S..', '..T'], (2, 3), '3']
    """
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    bracketed = text.startswith(("[", "(", "{", "'", '"'))
    for read in (ast.literal_eval, json.loads) if bracketed else (int, float, _fraction):
        with suppress(ValueError, SyntaxError, ArithmeticError, TypeError):
            return read(text)
    parts = [part.strip() for part in (text[1:-1] if text[:1] + text[-1:] == "[]" else text).split(",")]
    if len(parts) > 1 and all(parts) and not path.exists(text):  # noqa: PTH110
        return list(map(value_of, parts))
    return text


def _fraction(text: str) -> float:
    return float(Fraction(*map(int, text.split("/", 1))))


def as_options(arguments: list[str]) -> list[str]:
    """Error messages suggest `gamma=0.9` or `horizon=100`, so typing that must work too."""
    return [
        f"--{word}"
        if word.startswith(("gamma=", "horizon=", "tol=", "criterion=")) and before != "--with"
        else word
        for before, word in zip(["", *arguments], arguments, strict=False)
    ]


def split(words: Iterable[str]) -> tuple[list[str], dict[str, Any]]:
    """The plain words, and the settings among them: `name=value`, `--name value`, or `--name` for true."""
    plain: list[str] = []
    settings: dict[str, Any] = {}
    waiting = list(words)
    while waiting:
        word = waiting.pop(0)
        if (match := _SETTING.fullmatch(word)) and not path.isfile(word):  # noqa: PTH113
            name, value = match[1], value_of(match[2])
        elif word.startswith("--"):
            has_value = waiting and not waiting[0].startswith("--") and not _SETTING.fullmatch(waiting[0])
            name, value = word[2:], value_of(waiting.pop(0)) if has_value else True
        else:
            plain.append(word)
            continue
        if (name := name.replace("-", "_")) in settings:
            raise ValueError(f"{name} is given twice")
        settings[name] = value
    return plain, settings


def only_settings(words: Iterable[str] | None, **named: Any) -> dict[str, Any]:
    """The settings given with `--with`, and those of `named` that are not None."""
    plain, settings = split(words or ())
    if plain:
        raise ValueError(f"--with takes name=value, not {quoted(plain[0])}")
    given = {name: value for name, value in named.items() if value is not None}
    if twice := sorted(given.keys() & settings.keys()):
        raise ValueError(f"{twice[0]} is given twice")
    return given | settings
