"""The results as Markdown."""

from __future__ import annotations

import json
import math
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from .contests import Result
from .processes import PEERS_PYTHON, Timing
from .rows import Row

COLUMNS = (
    "row",
    "work",
    "gym_dp",
    "build",
    "memory",
    "fastest correct peer",
    "its time",
    "its memory",
    "ratio",
)
HEADING = [*COLUMNS, "target", "check"]


def versions(python: str, packages: list[str]) -> str:
    def output(*arguments: str) -> str:
        return subprocess.run([python, *arguments], capture_output=True, text=True, check=True).stdout

    listed = json.loads(output("-m", "pip", "list", "--format=json", "--disable-pip-version-check"))
    found = {package["name"].lower(): package["version"] for package in listed}
    named = [f"{name} {found.get(name, 'could not be installed')}" for name in [*packages, "numpy", "scipy"]]
    return ", ".join([*named, output("--version").strip()])


def setting(peers: list[str]) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    lines = [
        f"- Command: `{' '.join(['scripts/benchmark', *sys.argv[1:]])}`",
        f"- Hardware: {processor[0]}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GB",
        f"- Versions: {versions(sys.executable, ['gym-dp', 'numba', 'gymnasium'])}",
    ]
    return "\n".join([*lines, f"- Peers: {versions(str(PEERS_PYTHON), peers)}"] if peers else lines)


def table_line(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def table_head(section: str) -> str:
    return f"\n### {section}\n\n{table_line(HEADING)}\n{table_line(['---'] * len(HEADING))}"


def rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def duration(seconds: float) -> str:
    return f"{rounded(seconds)} s" if seconds >= 1 else f"{rounded(1000 * seconds)} ms"


def speed(timing: Timing) -> str:
    if timing.cut_off:
        return f"> {duration(timing.cut_off)}"
    if timing.seconds == math.inf:
        return "failed"
    return f"{rounded(1e-6 / timing.cost)} M steps/s" if timing.steps else duration(timing.seconds)


def memory(timing: Timing) -> str:
    return f"{timing.peak_bytes / 1e6:,.0f} MB" if timing.peak_bytes else ""


def verdict(row: Row, result: Result) -> str:
    ours = result.ours
    if row.ratio:
        target, met = f"{row.ratio:g}×", None if result.ratio is None else result.ratio >= row.ratio
        if row.gigabytes < math.inf:
            target, met = f"{target}, {row.gigabytes:g} GB", met and ours.peak_bytes <= row.gigabytes * 1e9
    elif row.seconds < math.inf:
        target = f"{row.seconds:g} s" + (f", {row.gigabytes:g} GB" if row.gigabytes < math.inf else "")
        met = not ours.failure and ours.seconds <= row.seconds and ours.peak_bytes <= row.gigabytes * 1e9
    else:
        return ""
    return target if met is None else f"{target}: {'met' if met else '**missed**'}"


def table_row(row: Row, result: Result) -> str:
    ours, peer = result.ours, result.best_peer
    built = duration(ours.build_seconds) if ours.build_seconds > 1e-4 else ""
    theirs = [peer.job.label, speed(peer), memory(peer)] if peer else ["none" if result.peers else "", "", ""]
    ratio = f"{'> ' if peer.cut_off else ''}{rounded(result.ratio)}×" if peer and result.ratio else ""
    check = f"**{ours.failure}**" if ours.failure else "; ".join(filter(None, [ours.check, ours.method]))
    return table_line(
        [row.name, result.work, speed(ours), built, memory(ours), *theirs, ratio, verdict(row, result), check]
    )


def peer_failures(row: Row, result: Result) -> list[str]:
    """Peers that were left out for another reason than being slow."""
    failed = [peer for peer in result.peers if peer.failure and not peer.cut_off]
    return [f"- {row.name}: {peer.job.label}: {peer.failure}" for peer in failed]
