"""What the agent costs on a busy machine, and whether it levels off in a soak.

The agent samples the whole of a PID namespace that holds only this benchmark.
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
from harness import CAIRN, ROOT, WORKLOADS, Command, figure, ratio, words
from recording import (DEPTH_30, bpf_statistics, descriptor_sum, info, on_every_cpu, running)

MB = 1 << 20


def cpu_seconds(pid: int) -> float:
    process_clock = ~pid << 3 | 2
    return time.clock_gettime(process_clock)


def status_mb(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"^{field}:\s+(\d+)", status, re.M)[0]) / 1024


def maps_mb(pid: int) -> float:
    """The parts that the agent maps count twice, as they are resident too."""
    return descriptor_sum(pid, "map_id", "memlock") / MB


def seconds_with_bpf(pid: int) -> float:
    """BPF's time counts only inside bpf_statistics()."""
    return cpu_seconds(pid) + descriptor_sum(pid, "prog_id", "run_time_ns") / 1e9


def peak_with_maps_mb(pid: int) -> float:
    return status_mb(pid, "VmHWM") + maps_mb(pid)


@contextmanager
def agent(flags: Command) -> Iterator[int]:
    with running([CAIRN, "agent", *flags], stderr=subprocess.DEVNULL) as child:
        yield child.pid
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 0


def steady(scratch: Path) -> None:
    """Two agents watch the same load: every CPU busy, and a new process each second."""
    receiver: Command = [sys.executable, ROOT / "tests/interop/agent/receiver.py"]
    jobs = f"while :; do {WORKLOADS / 'alpha'} 0.1; sleep 1.9; done"
    log = scratch / "receiver.log"
    with (bpf_statistics(), on_every_cpu(DEPTH_30), running([WORKLOADS / "demo", 1000]),
          running(["sh", "-c", jobs]), running(["sh", "-c", 'exec "$@" >$0', log, *receiver])):
        while not log.exists() or "port" not in log.read_text():
            time.sleep(0.1)
        url = f"http://127.0.0.1:{log.read_text().split()[0]}"
        with (agent(["--dir", scratch / "kept"]) as plain,
              agent(["--dir", scratch / "pushed", "--push", url, "--listen", 0]) as full):
            def spent() -> list[float]:
                return [seconds_with_bpf(pid) for pid in (plain, full)]

            seconds = 40
            time.sleep(25)
            before = spent()
            time.sleep(seconds)
            for name, pid, start, end in zip(("--dir", "--dir --push --listen"), (plain, full),
                                             before, spent()):
                figure(f"CPU with BPF at 19 Hz, {name}", 100 * (end - start) / seconds, "%",
                       "of one CPU; OpenTelemetry's profiler states 1", at_most=0.2)
                figure(f"Peak memory with maps, {name}", peak_with_maps_mb(pid),
                       "MB", f"now {status_mb(pid, 'VmRSS'):.1f} + {maps_mb(pid):.1f} of maps; "
                       "it states 250", at_most=50)
    assert '"status": 200' in log.read_text()
    assert info(scratch / "kept")["lost"] == 0


def new_builds(folder: Path, first: int, count: int) -> list[Path]:
    """Copies of a program, each with its own build ID, renamed over the last ones."""
    program = (WORKLOADS / "alpha").read_bytes()
    build_id = program.index(b"\3\0\0\0GNU\0") + 8
    paths = [folder / f"job{index}" for index in range(count)]
    for index, path in enumerate(paths):
        fresh = folder / "fresh"
        fresh.write_bytes(program[:build_id] + (first + index).to_bytes(8, "big")
                          + program[build_id + 8:])
        fresh.chmod(0o755)
        fresh.rename(path)
    return paths


def soak(scratch: Path) -> None:
    rounds, processes, builds = 100, 500, 20
    levels: dict[str, list[float]] = {"Memory": [], "Descriptors": []}
    with agent(["--dir", scratch / "soak", "--interval", 1, "-F", 99]) as pid:
        for done in range(rounds):
            # Unused binaries stay open for ten seconds, so the pace sets the level.
            due = time.monotonic() + 0.7
            harness.run([WORKLOADS / "exec_storm", processes, 0,
                         *new_builds(scratch, done * builds, builds)])
            levels["Memory"].append(status_mb(pid, "VmRSS") + maps_mb(pid))
            levels["Descriptors"].append(len(os.listdir(f"/proc/{pid}/fd")))
            time.sleep(max(0, due - time.monotonic()))
    print(f"  Soak: {rounds * processes:,} processes of {rounds * builds:,} builds")
    for name, values in levels.items():
        early, late = values[rounds // 4:rounds // 2], values[-rounds // 4:]
        # Peaks, since memory saws up and down as the heap is trimmed. Descriptors
        # follow the pace of the moment, and a leak would double them.
        ratio(f"{name}, peak of last quarter / second", max(late), max(early), "",
              at_most=1.05 if name == "Memory" else 1.4)
    summary = info(scratch / "soak")
    figure("Samples lost", summary["lost"], "", f"of {summary['samples']:,}", at_most=0)


def run_in_namespace(script: str, scratch: Path) -> None:
    """Runs a benchmark's file with PIDs and mounts of its own. It calls main_in_namespace."""
    subprocess.run(words(["unshare", "-pf", "--mount-proc", "--kill-child", sys.executable,
                          "-B", script, scratch]), check=True)
    harness.missed += (scratch / "missed").read_text().splitlines()


def main_in_namespace(*parts: Callable[[Path], None]) -> None:
    """Arguments after the scratch folder pick some of the parts by name."""
    if os.getpid() != 1:
        sys.exit("this samples every process that it sees; run it through scripts/bench")
    scratch = Path(sys.argv[1])
    for part in parts:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(scratch)
    (scratch / "missed").write_text("\n".join(harness.missed))


def run(scratch: Path) -> None:
    run_in_namespace(__file__, scratch)


if __name__ == "__main__":
    main_in_namespace(steady, soak)
