"""Complete stacks without frame pointers, beside perf --call-graph dwarf."""

import random
import re
import time
from pathlib import Path

import harness
from harness import CAIRN, ROOT, WORKLOADS, Command, figure
from recording import (DEPTH_30, descriptor_sum, info, perf_record, record_alone, running,
                       share_with_copies_once_warm)

PYTHON_LOOP = "import json\nfor i in range(200000): json.loads(json.dumps({'a': [i, str(i)]}))"
LARGE_FILE = """#include <nlohmann/json.hpp>
#include <regex>
int f(const char* s) { return std::regex_match(nlohmann::json::parse(s).dump(), std::regex(s)); }
"""


def perf_complete_share(scratch: Path, command: Command) -> float:
    """Of the samples with a user frame, those that reach an entry frame."""
    data = scratch / "dwarf.data"
    harness.run([*perf_record(data), "--call-graph", "dwarf", "-F", 999, "--", *command])
    stacks = harness.run(["perf", "script", "-i", data, "--no-inline", "-F", "ip,sym"]).out
    with_user = [stack for stack in stacks.split("\n\n")
                 if re.search(r"^\s+(?!ffff)\w+ ", stack, re.M)]
    entry = r"\b(_start|__libc_start_main\w*|_dl_start\w*|start_thread|clone3?)\b"
    return sum(bool(re.search(entry, stack)) for stack in with_user) / len(with_user)


def completeness(scratch: Path) -> None:
    numbers = scratch / "numbers"
    generator = random.Random(1)
    numbers.write_text("".join(f"{generator.random()}\n" for _ in range(300000)))
    compile_job = (f"for i in 1 2 3 4 5 6; do gcc -O2 -o /dev/null -I{ROOT} "
                   f"{ROOT}/tests/workloads/unwind/frames.c; done")
    cases: list[tuple[str, Command, float]] = [
        ("xz", ["/usr/bin/xz", "-kf", "-4", numbers], 99),
        ("python3", ["/usr/bin/python3", "-c", PYTHON_LOOP], 99),
        ("sort", ["/usr/bin/sort", "-g", "-o", "/dev/null", numbers], 99),
        ("recursion 500 deep", [WORKLOADS / "recursion_no_fp", 500, 1], 99),
        ("200 KB of stack", [WORKLOADS / "frames", 1, "large_frames"], 99),
        ("a gcc compile job", ["sh", "-c", compile_job], 97)]
    profile = scratch / "complete.cairn"
    for name, command, target in cases:
        harness.run([CAIRN, "record", "-o", profile, "--", *command])
        figure(f"Complete stacks, {name}", 100 * info(profile)["complete_share"], "%",
               f"perf {100 * perf_complete_share(scratch, command):.1f}%", at_least=target)


def copies_once_warm(scratch: Path) -> None:
    profile = scratch / "warm.cairn"
    endless: Command = ["/usr/bin/python3", "-c", PYTHON_LOOP.replace("200000", "10**9")]
    for name, command in (("depth 30", DEPTH_30), ("python3", endless)):
        with running(command) as target:
            share = share_with_copies_once_warm(profile, ["-p", target.pid], 3)
        figure(f"Samples with a stack copy after 3 s, {name}", share, "%", at_most=1)


def memory_on_clang(scratch: Path) -> None:
    profile = scratch / "clang.cairn"
    with running(DEPTH_30) as target, running(
            [CAIRN, "record", "-o", profile, "-p", target.pid]) as recorder:
        time.sleep(1)
        maps_mb = descriptor_sum(recorder.pid, "map_id", "memlock") / 2**20
    source = scratch / "large.cc"
    source.write_text(LARGE_FILE)
    cost = record_alone(profile, [], ["clang++-19", "-O2", "-c", "-o", "/dev/null", source])
    found = info(profile)
    figure("Peak memory and BPF maps, profiling clang++", cost.peak_mb + maps_mb, "MB",
           f"{maps_mb:.0f} MB of maps; {100 * found['complete_share']:.1f}% of "
           f"{found['samples']} stacks complete", at_most=80)


def run(scratch: Path) -> None:
    completeness(scratch)
    copies_once_warm(scratch)
    memory_on_clang(scratch)
