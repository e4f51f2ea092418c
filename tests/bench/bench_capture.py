"""The cost of recording, at depth 30, beside bpftrace and perf."""

import statistics
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import harness
from bench_unwind import PYTHON_LOOP
from harness import CAIRN, WORKLOADS, Command, Cost, figure, in_turns, median, ratio
from recording import (DEPTH_30, bpf_nanoseconds_per_run, info, on_every_cpu, perf_record,
                       running)


def bpf_time() -> None:
    with on_every_cpu(DEPTH_30) as pids:
        ours: Command = [CAIRN, "record", "-o", "/dev/null", "-F", 999,
                         "-p", ",".join(map(str, pids))]
        only_ours = " || ".join(f"pid == {pid}" for pid in pids)
        script = f"profile:hz:999 /{only_ours}/ {{ @[kstack, ustack] = count(); }}"
        fp, auto, basic, bpftrace = map(statistics.median, in_turns(
            lambda: bpf_nanoseconds_per_run([*ours, "--unwind", "fp"]),
            lambda: bpf_nanoseconds_per_run(ours),
            lambda: bpf_nanoseconds_per_run(["env", "CAIRN_BASIC_BPF=1", *ours]),
            lambda: bpf_nanoseconds_per_run(["bpftrace", "-e", script])))
    ratio("BPF time per sample, --unwind fp / bpftrace", fp, bpftrace, "ns", at_most=0.4)
    ratio("BPF time per sample, --unwind auto / bpftrace", auto, bpftrace, "ns", at_most=0.5)
    ratio("BPF time per sample, basic programs / full ones", basic, auto, "ns", at_most=1.5)


def to_folded(scratch: Path, command: Command, hertz: int, seconds: int,
              call_graphs: list[str]) -> list[list[Cost]]:
    """cairn's costs, and then perf's with each kind of call graph."""
    with running(command) as target:
        def perf(call_graph: str) -> Cost:
            data = scratch / "perf.data"
            record = harness.run([*perf_record(data), "--call-graph", call_graph, "-F", hertz,
                                  "-p", target.pid, "--", "sleep", seconds])
            report = harness.run(["perf", "report", "-i", data, "--stdio", "--no-children",
                                  "-g", "folded"])
            assert report.out.count(";") > 10
            return replace(report, cpu=record.cpu + report.cpu,
                           peak_mb=max(record.peak_mb, report.peak_mb))

        return in_turns(
            lambda: harness.run([CAIRN, "record", "-F", hertz, "-d", seconds, "-p", target.pid,
                                 "-o", scratch / "out.folded"]),
            *(partial(perf, call_graph) for call_graph in call_graphs))


def attach_to_folded(scratch: Path) -> None:
    ours, fp, dwarf = to_folded(scratch, DEPTH_30, 4999, 2, ["fp", "dwarf"])
    name = "2 s at 4,999 Hz to folded stacks"
    ratio(f"CPU, {name} / perf -g", median(ours, "cpu"), median(fp, "cpu"), "s", at_most=0.5)
    ratio(f"CPU, {name} / perf dwarf", median(ours, "cpu"), median(dwarf, "cpu"), "s",
          at_most=0.2)
    ratio("Peak memory, the same / perf dwarf", median(ours, "peak_mb"),
          median(dwarf, "peak_mb"), "MB", at_most=0.5)
    figure("Peak memory, the same", median(ours, "peak_mb"), "MB", at_most=30)


def typical_to_folded(scratch: Path) -> None:
    """A program as Debian ships it, at cairn's default rate."""
    python: Command = ["/usr/bin/python3", "-c", PYTHON_LOOP.replace("200000", "10**9")]
    ours, dwarf = to_folded(scratch, python, 999, 10, ["dwarf"])
    ratio("CPU, 10 s of python3 at 999 Hz to folded stacks / perf dwarf", median(ours, "cpu"),
          median(dwarf, "cpu"), "s")
    ratio("Peak memory, the same / perf dwarf", median(ours, "peak_mb"),
          median(dwarf, "peak_mb"), "MB")


def start_up(scratch: Path) -> None:
    """Both start their command once they are sampling."""
    def delay(profiler: Command) -> float:
        start = time.time()
        return float(harness.run([*profiler, "--", "date", "+%s.%N"]).out) - start

    ours, perf = map(statistics.median, in_turns(
        lambda: delay([CAIRN, "record", "-o", scratch / "start.cairn"]),
        lambda: delay([*perf_record(scratch / "start.data"), "-g"]), rounds=9))
    ratio("Start to first sample / perf record", ours * 1e3, perf * 1e3, "ms", at_most=1)


def size_and_losses(scratch: Path) -> None:
    profile = scratch / "load.cairn"

    def record(command: Command, hertz: int) -> None:
        with on_every_cpu(command) as pids:
            harness.run([CAIRN, "record", "-F", hertz, "-d", 5, "-o", profile,
                         "-p", ",".join(map(str, pids))])

    record(DEPTH_30, 999)
    figure("File size per sample", profile.stat().st_size / info(profile)["samples"], "bytes",
           at_most=10)
    record(DEPTH_30, 10000)
    figure("Samples lost at 10 kHz on every CPU", info(profile)["lost"], at_most=0,
           detail=f"of {info(profile)['samples']}")
    record([WORKLOADS / "many_stacks", 55000, 1000], 20000)
    stacks = harness.run([CAIRN, "export", "-f", "folded", profile]).out.count("\n")
    figure("Samples lost at 20 kHz on every CPU", info(profile)["lost"], at_most=0,
           detail=f"of {info(profile)['samples']}, in {stacks} stacks")


def slowdown(scratch: Path) -> None:
    def seconds(profiler: Command) -> float:
        return float(harness.run([*profiler, WORKLOADS / "fixed_work"]).out)

    def percent(slower: list[float], base: list[float]) -> tuple[float, str]:
        changes = [100 * (a / b - 1) for a, b in zip(slower, base)]
        # The 6th and 16th of 21 bound the median with 97% confidence.
        low, high = sorted(changes)[5], sorted(changes)[15]
        return statistics.median(changes), f"97% interval {low:.2f} to {high:.2f}"

    alone, ours, perf = in_turns(
        lambda: seconds([]),
        lambda: seconds([CAIRN, "record", "-F", 999, "-o", scratch / "slow.cairn", "--"]),
        lambda: seconds([*perf_record(scratch / "slow.data"), "-g", "-F", 999, "--"]),
        rounds=21)
    for name, slower, base, bound in (("Slowdown at 999 Hz", ours, alone, None),
                                      ("Slowdown under perf record -g", perf, alone, None),
                                      ("Slowdown beyond perf's", ours, perf, 0)):
        value, interval = percent(slower, base)
        figure(name, value, "%", interval, at_most=bound)


def cost_to_program(scratch: Path) -> None:
    """The program itself measures the time that interrupts take from it."""
    hertz = 10000

    def taken(profiler: Command) -> float:
        return float(harness.run([*profiler, "taskset", "-c", 0, WORKLOADS / "interrupted"]).out)

    perf: Command = [*perf_record(scratch / "cost.data"), "-F", hertz]
    alone, *others = map(statistics.median, in_turns(
        lambda: taken([]),
        lambda: taken([CAIRN, "record", "-F", hertz, "-o", scratch / "cost.cairn", "--"]),
        lambda: taken([*perf, "--"]), lambda: taken([*perf, "-g", "--"]), rounds=7))
    ours, bare, with_stack = ((share - alone) / hertz * 1e9 for share in others)
    ratio("A sample's cost to the program / perf's with no stack", ours, bare, "ns", at_most=1.15)
    ratio("The same for perf -g", with_stack, bare, "ns")


def run(scratch: Path) -> None:
    bpf_time()
    cost_to_program(scratch)
    attach_to_folded(scratch)
    typical_to_folded(scratch)
    start_up(scratch)
    size_and_losses(scratch)
    slowdown(scratch)
