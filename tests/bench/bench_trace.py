"""What a traced call costs its caller, beside bpftrace printing as much."""

import shutil
import signal
import statistics
from pathlib import Path

from harness import CAIRN, WORKLOADS, Cost, figure, in_turns, ratio
from harness import run as measure

CALLS = 20_000


def run(scratch: Path) -> None:
    # A probe would stop any other process that runs the same file.
    program = shutil.copy(WORKLOADS / "traced", scratch)
    workload = [str(program), "timed", str(CALLS)]

    def microseconds_a_call(cost: Cost) -> float:
        return float(cost.err.split("took ")[1].split()[0]) / CALLS / 1000

    def cairn(*flags: str) -> float:
        return microseconds_a_call(
            measure([CAIRN, "trace", *flags, f"{program}:twice", "--", *workload]))

    def bpftrace() -> float:
        script = f'uprobe:{program}:twice {{ printf("%d %s", arg0, ustack); }}'
        # bpftrace 0.17 may abort if it is still naming frames once the workload has gone.
        return microseconds_a_call(measure(["bpftrace", "-e", script, "-c", " ".join(workload)],
                                           allowed=(0, 128 + signal.SIGABRT)))

    plain, floats, peer = map(statistics.median, in_turns(
        lambda: cairn("--json"), lambda: cairn("--json", "--float-args"), bpftrace))
    ratio("time of a traced call, against bpftrace", plain, peer, "us")
    figure("time that --float-args adds to a call", floats - plain, "us")
