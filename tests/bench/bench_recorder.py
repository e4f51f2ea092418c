"""The recorder's own CPU time, as a share of the compiler's that it records."""

import statistics
from functools import partial
from pathlib import Path

from bench_programs import rustc
from bench_unwind import LARGE_FILE
from harness import Command, figure, in_turns
from recording import record_alone


def clang(scratch: Path) -> Command:
    source = scratch / "large.cc"
    source.write_text(LARGE_FILE)
    return ["clang++-19", "-O2", "-g", "-fsanitize=undefined", "-c", "-o", "/dev/null", source]


def measure(scratch: Path, command: Command) -> tuple[float, float]:
    """CPU seconds: the recorder's, from its start to a named profile, and the job's."""
    times = scratch / "job.times"
    cost = record_alone(scratch / "job.cairn", [],
                        ["/usr/bin/time", "-f", "%U %S", "-o", times, *command])
    return cost.cpu, sum(map(float, times.read_text().split()))


def run(scratch: Path) -> None:
    # They take about 2 and 14 seconds.
    for name, command, target in (("rustc", rustc(scratch, 5), 10), ("clang++", clang(scratch), 3)):
        ours, job = map(statistics.median, zip(*in_turns(partial(measure, scratch, command))[0]))
        figure(f"Recorder's CPU / that of {name}", 100 * ours / job, "%",
               f"{ours:.3f} / {job:.1f} s", at_most=target)
