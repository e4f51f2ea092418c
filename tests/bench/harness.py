"""What the benchmarks share: running programs in turns, and printing ratios."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CAIRN_BUILD", ROOT / "build"))
CAIRN = BUILD / "cairn"
WORKLOADS = BUILD / "workloads"
ROUNDS = int(os.environ.get("CAIRN_BENCH_ROUNDS", "3"))

Command = Sequence[str | Path | int | float]
T = TypeVar("T")

missed: list[str] = []


@dataclass
class Cost:
    """Of a command and the children that it waited for."""

    wall: float
    cpu: float
    peak_mb: float
    out: str
    err: str


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def run(command: Command, stdin: Path | None = None,
        allowed: Sequence[int] = (0,)) -> Cost:
    # A child's peak starts at its parent's size, so a small parent measures.
    with (tempfile.NamedTemporaryFile("r") as peak,
          tempfile.TemporaryFile("w+", errors="replace") as out,
          tempfile.TemporaryFile("w+", errors="replace") as err,
          open(stdin or os.devnull, "rb") as source):
        start = time.monotonic()
        child = subprocess.Popen(
            ["/usr/bin/time", "-qf", "%M", "-o", peak.name, *words(command)],
            stdin=source, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode not in allowed:
            raise RuntimeError(f"{words(command)} failed:\n{err.read()}")
        return Cost(wall, usage.ru_utime + usage.ru_stime,
                    int(peak.read()) / 1024, out.read(), err.read())


def in_turns(*trials: Callable[[], T], rounds: int = ROUNDS) -> list[list[T]]:
    """Each trial's results. They alternate, so that drift hits all alike."""
    results: list[list[T]] = [[] for _ in trials]
    for _ in range(rounds):
        for trial, own in zip(trials, results):
            own.append(trial())
    return results


def median(costs: Sequence[Cost], field: str) -> float:
    return float(statistics.median(getattr(cost, field) for cost in costs))


def figure(name: str, value: float, unit: str = "", detail: str = "",
           at_most: float | None = None, at_least: float | None = None) -> None:
    """Prints one result and, if it has a target, whether that is met."""
    target = ""
    if at_most is not None or at_least is not None:
        met = ((at_most is None or value <= at_most)
               and (at_least is None or value >= at_least))
        bound = f"<= {at_most:g}" if at_least is None else f">= {at_least:g}"
        target = f"{bound} {'met' if met else 'MISSED'}"
        if not met:
            missed.append(name)
    print(f"  {name:<62}{value:>9.4g} {unit:<5} {target:<14} {detail}",
          flush=True)


def ratio(name: str, ours: float, theirs: float, unit: str,
          at_most: float | None = None) -> None:
    figure(name, ours / theirs, "x", f"{ours:.4g} / {theirs:.4g} {unit}",
           at_most=at_most)
