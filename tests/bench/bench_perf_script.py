"""From the text of `perf script` to folded stacks, beside perf's own stackcollapse report."""

from pathlib import Path

import harness
from bench_unwind import LARGE_FILE
from harness import CAIRN, Command, figure, in_turns, median
from recording import perf_record

STACKCOLLAPSE = "/usr/lib/perf-core/scripts/python/stackcollapse.py"


def total(folded: str) -> int:
    return sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines())


def compare(scratch: Path, name: str, command: Command) -> None:
    data, text = scratch / "perf.data", scratch / "perf.txt"
    harness.run([*perf_record(data), "-g", "-F", 10000, "--", *command])
    text.write_text(harness.run(["perf", "script", "-i", data]).out)
    ours, piped, theirs = in_turns(
        lambda: harness.run([CAIRN, "export", text]),
        lambda: harness.run(["sh", "-c", 'perf script -i "$0" | "$1" export -', data, CAIRN]),
        lambda: harness.run(["perf", "script", "-i", data, "-s", STACKCOLLAPSE]))
    samples = total(ours[0].out)
    if samples != total(theirs[0].out):
        raise RuntimeError(f"{samples} samples, where perf has {total(theirs[0].out)}")
    megabytes = text.stat().st_size / 1e6
    for label, costs, target in (("its text", ours, 5), ("perf script | cairn", piped, None)):
        figure(f"{name}, {label}: times faster", median(theirs, "wall") / median(costs, "wall"),
               "x", f"{median(costs, 'wall'):.3f} / {median(theirs, 'wall'):.3f} s; "
               f"{samples} samples, {megabytes:.0f} MB", at_least=target)


def run(scratch: Path) -> None:
    source = scratch / "large.cc"
    source.write_text(LARGE_FILE)
    compare(scratch, "clang++", ["clang++-19", "-O2", "-c", "-o", "/dev/null", source])
    compare(scratch, "The Go compiler",
            ["env", f"GOCACHE={scratch}/cache", "go", "build", "-a", "net/http"])
