"""Times gym_dp against its peers, and checks every answer without gym_dp.

Each configuration runs in a process of its own: once untimed, to warm its kernels, and then on freshly
built models, until it has used its repeats or 3 seconds. The best time counts. Memory is the peak of
that whole process. Above 200,000 states a peer configuration takes part only if, on a smaller model of
the same kind, it was among the best three and took at most 1.5 times as long as the best.

The tables go to standard output, and every configuration's time to standard error. The exit status is 1
if gym_dp failed or gave a wrong answer; a missed target does not change it.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import textwrap
import time
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from . import report
from .contests import Bench
from .processes import Runner
from .rows import DATA, DEFAULT_SECTIONS, SECTIONS, Row

PEERS = {
    "quantecon": ">=0.8",
    "mdpsolver": ">=0.10",
    "stormpy": ">=2",
    "bettermdptools": ">=0.11",
    "mdpax": ">=0.2",
}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(
        textwrap.fill(
            f"{section}: {' '.join(row.name for row in rows) or f'none, as {DATA} is absent'}",
            width=100,
            subsequent_indent="    ",
            break_on_hyphens=False,
        )
        for section, rows in SECTIONS.items()
    )
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description=__doc__,
        epilog=f"sections and their rows:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    names = f"sections, rows or patterns such as 'maze*' and '*' (default: {' '.join(DEFAULT_SECTIONS)})"
    add("names", nargs="*", default=DEFAULT_SECTIONS, help=names)
    add("--scale", type=positive, default=1.0, help="multiply every size by this")
    add("--quick", dest="scale", action="store_const", const=0.02, help="the same as --scale 0.02")
    add("--no-peers", action="store_true", help="time only gym_dp")
    add("--repeats", type=int, choices=range(1, 101), default=Runner.repeats, metavar="N", help="at most")
    add("--time-cap", type=positive, default=Runner.time_cap, help="seconds a run (default: %(default)g)")
    add("--memory-cap", type=positive, default=Runner.memory_cap / 1e9, help="GB (default: %(default)g)")
    arguments = parser.parse_args()
    for name in arguments.names:
        if not any(selected([name]).values()):
            parser.error(f"{name!r} names no row; --help lists them")
    return arguments


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError(text)
    return float(text)


def selected(names: list[str]) -> dict[str, list[Row]]:
    return {
        section: [
            row for row in rows if any(name == section or fnmatchcase(row.name, name) for name in names)
        ]
        for section, rows in SECTIONS.items()
    }


def run_section(bench: Bench, section: str, rows: list[Row]) -> bool:
    """Print the section's table, and return whether all of gym_dp's answers were right."""
    print(report.table_head(section))
    notes, right = [], True
    for row in rows:
        print(f"{time.strftime('%X')} {row.name}", file=sys.stderr)
        result = row.measure(bench)
        print(report.table_row(row, result), flush=True)
        notes += report.peer_failures(row, result)
        right &= not result.ours.failure
    if notes:
        print("", "Peers that failed:", "", *notes, sep="\n")
    return right


def main() -> int:
    arguments = parse_arguments()
    peers = {} if arguments.no_peers else PEERS
    if peers:
        requirements = [name + version for name, version in peers.items()]
        subprocess.run(
            [Path(__file__).with_name("install-peers"), *requirements], stdout=sys.stderr, check=True
        )
    print(report.setting(list(peers)))
    with TemporaryDirectory() as folder:
        runner = Runner(Path(folder), arguments.repeats, arguments.time_cap, int(arguments.memory_cap * 1e9))
        bench = Bench(runner, arguments.scale, with_peers=bool(peers))
        sections = selected(arguments.names).items()
        right = [run_section(bench, section, rows) for section, rows in sections if rows]
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
