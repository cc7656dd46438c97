"""The options that say what is to be optimised."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any

import typer

from gym_dp.adapters.from_env import as_mdp
from gym_dp.cli.settings import split, value_of
from gym_dp.cli.sources import Opened, is_table, state_named

Criterion = Annotated[str | None, typer.Option(help="total, or average for the long-run reward per step.")]
Temperature = Annotated[float | None, typer.Option(help="Solve the soft Bellman equation.")]
Minimize = Annotated[bool, typer.Option("--minimize", help="A table's rewards are costs.")]
Limits = Annotated[
    list[str] | None,
    typer.Option(
        "--limit", metavar="NAME=MOST", help="Limit the total of a table's column, as in spend=2500."
    ),
]
Reach = Annotated[list[str] | None, typer.Option(metavar="STATE", help="Find the chance of reaching this.")]
Avoid = Annotated[
    list[str] | None, typer.Option(metavar="STATE", help="With --reach: without entering this.")
]
Then = Annotated[list[str] | None, typer.Option(metavar="FILE", help="The model of the next period.")]
Final = Annotated[
    list[str] | None, typer.Option(metavar="STATE=AMOUNT", help="What a state pays when the time is up.")
]
DiscountRate = Annotated[
    float | None, typer.Option(help="Read a table of rates in continuous time; 0 for no discount.")
]


def _amounts(option: str, words: Iterable[str] | None) -> dict[str, Any]:
    amounts = {}
    for word in words or ():
        name, equals, amount = word.rpartition("=")
        if not equals or not isinstance(value_of(amount), int | float):
            raise ValueError(f"{option} takes a name, = and a number, not {word!r}")
        if name in amounts:
            raise ValueError(f"{option} has {name} twice")
        amounts[name] = value_of(amount)
    return amounts


def limits_in(words: list[str] | None) -> dict[str, Any] | None:
    return _amounts("--limit", words) or None


def payments_in(words: list[str] | None, opened: Opened) -> dict[Any, Any] | None:
    amounts = _amounts("--final", words)
    return {state_named(as_mdp(opened.source), text): paid for text, paid in amounts.items()} or None


def for_reader(
    words: Iterable[str], minimize: bool, limits: dict[str, Any] | None, discount_rate: float | None
) -> list[str]:
    """The words, and what these options ask of a table's reader."""
    names, settings = split(words)
    more = ["minimize=true"] * minimize + [f"discount_rate={discount_rate!r}"] * (discount_rate is not None)
    has_table = any(map(is_table, names))
    if more and not has_table:
        raise ValueError("--minimize and --discount-rate are for a transition table in a file")
    if limits and has_table and "measures" not in settings:
        more.append(f"measures={list(limits)!r}")
    return [*words, *more]


def reaching(opened: Opened, reach: list[str] | None, avoid: list[str] | None) -> Opened:
    if not reach:
        if avoid:
            raise ValueError("--avoid needs a state to --reach")
        return opened
    mdp = as_mdp(opened.source)
    targets, avoided = ([state_named(mdp, text) for text in texts] for texts in (reach, avoid or ()))
    return replace(opened, source=mdp.reaching(targets, avoided), saved=None)
