"""Running cairn and its peers on programs that the benchmark started."""

import ctypes
import json
import os
import platform
import re
import struct
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from harness import CAIRN, WORKLOADS, Command, Cost, run, words

CPUS = os.cpu_count() or 1
# 27 calls, the leaf, main and the C library's frame below main.
DEPTH_30: Command = [WORKLOADS / "recursion", 27, 1000]


@contextmanager
def running(command: Command, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(words(command), stdout=subprocess.DEVNULL, **options) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def on_every_cpu(command: Command) -> Iterator[list[int]]:
    with ExitStack() as stack:
        yield [stack.enter_context(running(["taskset", "-c", cpu, *command])).pid
               for cpu in range(CPUS)]


@contextmanager
def bpf_statistics() -> Iterator[None]:
    """The kernel times BPF programs for as long as this descriptor is open."""
    sys_bpf = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    enable_stats = 32
    fd = ctypes.CDLL(None).syscall(sys_bpf, enable_stats, struct.pack("I", 0), 4)
    try:
        yield
    finally:
        os.close(fd)


def descriptor_sum(pid: int, owner: str, field: str) -> int:
    """Over a process's distinct BPF programs (owner prog_id) or maps (map_id)."""
    values = {}
    for entry in Path(f"/proc/{pid}/fdinfo").iterdir():
        try:
            found = dict(re.findall(r"^(\w+):\s+(\d+)$", entry.read_text(), re.M))
        except OSError:
            continue
        if owner in found and field in found:
            values[found[owner]] = int(found[field])
    return sum(values.values())


def bpf_nanoseconds_per_run(profiler: Command, seconds: float = 2) -> float:
    """Once warm."""
    with bpf_statistics(), running(profiler, stderr=subprocess.DEVNULL) as child:
        def totals() -> list[int]:
            return [descriptor_sum(child.pid, "prog_id", field)
                    for field in ("run_time_ns", "run_cnt")]

        while totals()[1] < 500:
            if child.poll() is not None:
                raise RuntimeError(f"{words(profiler)} ended early")
            time.sleep(0.1)
        before = totals()
        time.sleep(seconds)
        after = totals()
    return (after[0] - before[0]) / (after[1] - before[1])


def info(profile: Path) -> Any:
    return json.loads(run([CAIRN, "info", "--json", profile]).out)


def record_alone(profile: Path, flags: Command, command: Command) -> Cost:
    """Records all of a command. The cost is cairn's, without the command's."""
    profile.unlink(missing_ok=True)
    with (running(["sh", "-c", 'read -r go; exec "$@"', "sh", *command],
                  stdin=subprocess.PIPE) as child,
          ThreadPoolExecutor() as pool):
        cost = pool.submit(run, [CAIRN, "record", "-o", profile, "-p", child.pid, *flags])
        while not profile.exists() and not cost.done():
            time.sleep(0.01)
        child.communicate(b"\n")
        return cost.result()


def share_with_copies_once_warm(profile: Path, target: Command, warm_up: float) -> float:
    """In percent, over three seconds."""
    with running([CAIRN, "record", "-o", profile, *target], stderr=subprocess.DEVNULL):
        time.sleep(warm_up)
        warm = info(profile)["counters"]
        time.sleep(3)
        later = info(profile)["counters"]
    copies, taken = (later[key] - warm[key] for key in ("stack_copies", "taken"))
    return float(100 * copies / taken)


def perf_record(data: Path) -> Command:
    return ["perf", "record", "-q", "--no-bpf-event", "-e", "cpu-clock", "-o", data]
