"""What --alloc adds to malloc and free, beside bcc's memleak and heaptrack."""

import math
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import bcc_tools
from harness import CAIRN, ROOT, WORKLOADS, Command, figure, in_turns, median, ratio, words
from harness import run as run_command
from recording import descriptor_sum, info, running

PAIRS = 200_000
SERVER: Command = [WORKLOADS / "allocator", "serve", PAIRS]


def pair_time(wrapper: Command = (), profiler: Callable[[int], Command] | None = None) -> float:
    """Nanoseconds of the program's CPU time, with a profiler attached to it or around it."""
    with (subprocess.Popen(words([*wrapper, *SERVER]), text=True, stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child,
          ExitStack() as stack):
        assert child.stdin and child.stdout
        while child.stdout.readline() not in ("ready\n", ""):
            pass
        if profiler:
            attached = stack.enter_context(running(profiler(child.pid), stderr=subprocess.DEVNULL))
            while descriptor_sum(attached.pid, "prog_id", "prog_id") == 0:
                if attached.poll() is not None:
                    raise RuntimeError(f"{words(profiler(child.pid))} ended early")
                time.sleep(0.1)
            time.sleep(3)
        print(file=child.stdin, flush=True)
        nanoseconds = float(child.stdout.readline())
        child.communicate("")
        return nanoseconds


def real_program(scratch: Path) -> None:
    """Clang, on one of cairn's own workloads."""
    compiler: Command = ["clang++-19", "-O2", "-fsized-deallocation", f"-I{ROOT}", "-fsyntax-only",
                         "-include", "regex", ROOT / "tests/workloads/heap/operators.cc"]
    profile = scratch / "real.cairn"
    plain, ours, theirs = (median(costs, "wall") for costs in in_turns(
        *(partial(run_command, [*wrapper, *compiler]) for wrapper in (
            [], [CAIRN, "record", "--alloc", "-o", profile, "--"],
            ["heaptrack", "-o", scratch / "real"]))))
    ratio("time of a compiler, start and end included, against heaptrack", ours, theirs, "s")
    figure("time of a compiler, against no profiler", ours / plain, "x",
           f"heaptrack: {theirs / plain:.3g}")
    run_command(["heaptrack_print", "-H", scratch / "sizes", *scratch.glob("real.[gz]*")])
    exact = sum(math.prod(map(int, line.split()))
                for line in (scratch / "sizes").read_text().splitlines())
    estimate = info(profile)["alloc_bytes"]
    figure("its bytes, in standard errors from heaptrack's count",
           abs(estimate - exact) / math.sqrt(exact * (512 << 10)), "",
           f"{estimate / 1e6:.0f} / {exact / 1e6:.0f} MB", at_most=3)


def run(scratch: Path) -> None:
    def cairn(pid: int) -> Command:
        return [CAIRN, "record", "--alloc", "-p", pid, "-o", scratch / "heap.cairn"]

    def memleak(pid: int) -> Command:
        return bcc_tools.with_headers(scratch, ["/usr/sbin/memleak-bpfcc", "-p", pid, 1000])

    plain, ours, bcc, heaptrack, jemalloc = map(statistics.median, in_turns(
        pair_time, partial(pair_time, profiler=cairn), partial(pair_time, profiler=memleak),
        partial(pair_time, ["heaptrack", "-o", scratch / "pairs"]),
        partial(pair_time, ["env", "LD_PRELOAD=libjemalloc.so.2"], cairn)))
    ratio("time of a malloc and a free, against memleak", ours, bcc, "ns", at_most=0.5)
    ratio("time of a malloc and a free, against heaptrack", ours, heaptrack, "ns")
    ratio("time of a malloc and a free, against no profiler", ours, plain, "ns")
    ratio("the same with jemalloc, against glibc's", jemalloc, ours, "ns")
    real_program(scratch)
