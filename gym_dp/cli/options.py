"""The options that several commands take."""

from typing import Annotated

import typer

Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="ID_OR_FILE [NAME=VALUE]",
        help="An environment or a file, then its arguments, as in DPGrid-v0 layout=penalty slip=0.2.",
    ),
]
Gamma = Annotated[float | None, typer.Option(help="The discount. By default the model's own, or else 1.")]
Horizon = Annotated[int | None, typer.Option(help="Plan for this many steps.")]
Tol = Annotated[float | None, typer.Option(help="The error to prove; 1e-6 by default.")]
Start = Annotated[str | None, typer.Option(help="The start state: a label, a number, or row,column.")]
Normalize = Annotated[bool, typer.Option("--normalize", help="Scale a table's probabilities to sum to 1.")]
Seed = Annotated[int | None, typer.Option(help="For the run, and for a random maze.")]
Jobs = Annotated[int, typer.Option(help="How many processes; -1 for one on each core.")]
With = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="NAME=VALUE", help="An option of the planner, as in method=two-array."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
