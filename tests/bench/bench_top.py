"""What `cairn top` costs on a terminal, at 99 Hz with every CPU busy, beside `perf top -g`.

Each is given the PIDs of a load that the benchmark started. CPU includes BPF time.
"""

import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
from bench_agent import peak_with_maps_mb, seconds_with_bpf
from bench_unwind import LARGE_FILE
from harness import CAIRN, Command, figure, ratio, words
from recording import CPUS, DEPTH_30, bpf_statistics, on_every_cpu, running

WARM_UP, SECONDS = 10, 20


@contextmanager
def on_terminal(socket: Path, command: Command) -> Iterator[int]:
    """The command's PID, in a tmux server of its own."""
    tmux: Command = ["tmux", "-S", socket]
    pid = harness.run([*tmux, "new-session", "-dP", "-F", "#{pane_pid}", "-x", 160, "-y", 50,
                       "exec " + shlex.join(words(command))]).out
    try:
        yield int(pid)
        assert "%" in harness.run([*tmux, "capture-pane", "-p"]).out
    finally:
        harness.run([*tmux, "kill-server"])


def cost(socket: Path, command: Command) -> tuple[float, float]:
    """Percent of one CPU, and peak megabytes."""
    with bpf_statistics(), on_terminal(socket, command) as pid:
        time.sleep(WARM_UP)
        before = seconds_with_bpf(pid)
        time.sleep(SECONDS)
        return 100 * (seconds_with_bpf(pid) - before) / SECONDS, peak_with_maps_mb(pid)


def measure(scratch: Path, name: str, pids: list[int], with_perf: bool = True) -> None:
    target: Command = ["-F", 99, "-p", ",".join(map(str, pids))]
    ours, peak = cost(scratch / "cairn", [CAIRN, "top", "--children", *target])
    figure(f"CPU, {name}", ours, "%", f"of one CPU; {peak:.0f} MB with maps", at_most=1)
    if with_perf:
        theirs, _ = cost(scratch / "perf",
                         ["perf", "top", "-g", "-d", 1, "-e", "cpu-clock", *target])
        ratio(f"CPU / perf top's, {name}", ours, theirs, "%")


@contextmanager
def postgres(scratch: Path) -> Iterator[int]:
    """The postmaster's PID, under pgbench."""
    programs = next(Path("/usr/lib/postgresql").glob("*/bin"))
    home = scratch / "postgres"
    scratch.chmod(0o755)
    home.mkdir()
    shutil.chown(home, "postgres")

    def tool(name: str, *arguments: str | Path | int) -> Command:
        return ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups",
                programs / name, *arguments]

    harness.run(tool("initdb", "-D", home / "data"))
    harness.run(tool("pg_ctl", "-D", home / "data", "-l", home / "log", "-o",
                     f"-k {home} -c listen_addresses= -c fsync=off", "start"))
    try:
        harness.run(tool("pgbench", "-h", home, "-i", "postgres"))
        with running(tool("pgbench", "-h", home, "-c", 2 * CPUS, "-T", 1000, "postgres"),
                     stderr=subprocess.DEVNULL):
            time.sleep(1)
            yield int((home / "data/postmaster.pid").read_text().split()[0])
    finally:
        harness.run(tool("pg_ctl", "-D", home / "data", "-m", "immediate", "stop"))


@contextmanager
def build(scratch: Path) -> Iterator[int]:
    """The PID of what starts one compiler after another, on every CPU."""
    source = scratch / "large.cc"
    source.write_text(LARGE_FILE)
    script = f"yes {source} | xargs -n 1 -P {CPUS} clang++-19 -O2 -g -c -o /dev/null"
    with running(["sh", "-c", script], start_new_session=True) as shell:
        try:
            yield shell.pid
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def children(pid: int) -> list[int]:
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def run(scratch: Path) -> None:
    with on_every_cpu(DEPTH_30) as pids:
        measure(scratch, "stacks of 30 frames", pids)
    with postgres(scratch) as pid:
        measure(scratch, "PostgreSQL under pgbench", [pid, *children(pid)])
    with build(scratch) as pid:
        measure(scratch, "a clang++ build", [pid], with_perf=False)
