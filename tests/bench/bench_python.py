"""Python's stacks and their cost, beside py-spy."""

import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import harness
from harness import CAIRN, ROOT, Command, figure, in_turns, ratio, words
from recording import DEPTH_30, bpf_nanoseconds_per_run, on_every_cpu, running

PROGRAMS = Path(__file__).parent / "programs"
VERSIONS = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]
# py-spy's default rate, and a version that it supports.
HERTZ = 100
COMPARED = "3.12"


@cache
def installed(*specs: str) -> Path:
    return Path(harness.run([ROOT / "scripts/runtimes/python-env", *specs]).out.strip())


def python(version: str) -> Path:
    return installed(version) / "bin/python3"


# A workload gives its process, and a function that has it do about that many seconds of work and
# returns how long that took.
Work = Iterator[tuple[int, Callable[[float], float]]]


@contextmanager
def web_application(scratch: Path, version: str, witness: Path | None = None) -> Work:
    # Both are plain Python, and each of these two releases of Django runs on several versions.
    oldest = "3.8" if VERSIONS.index(version) < VERSIONS.index("3.12") else "3.12"
    packages = installed(oldest, "django", "gunicorn") / f"lib/python{oldest}/site-packages"
    database = scratch / "site.db"
    database.unlink(missing_ok=True)
    start: Command = ["env", f"SITE_DATABASE={database}", f"PYTHONPYCACHEPREFIX={scratch}",
                      f"PYTHONPATH={packages}:{PROGRAMS}{f':{PROGRAMS}/witness' * bool(witness)}",
                      f"WITNESS={witness}", f"PYTHONTZPATH={installed('3.12')}/share/zoneinfo",
                      python(version)]
    cookie = harness.run([*start, PROGRAMS / "site_admin.py"]).out.strip()
    with (socket.create_server(("127.0.0.1", 0)) as listener,
          running([*start, "-m", "gunicorn", "--log-level", "error", "--timeout", 600, "--bind",
                   f"fd://{listener.fileno()}", "site_admin:application"],
                  pass_fds=[listener.fileno()], cwd=scratch) as server):
        def load(seconds: float) -> float:
            report = harness.run(["ab", "-n", max(4, int(20 * seconds)), "-c", 4, "-C", cookie,
                                  f"http://127.0.0.1:{listener.getsockname()[1]}/auth/user/"])
            assert "Non-2xx" not in report.out
            return report.wall

        try:
            load(0.5)
            yield int(Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text()), load
        finally:
            server.terminate()
            server.wait()


@contextmanager
def call_heavy_loop(scratch: Path, version: str, witness: Path | None = None) -> Work:
    watched = [f"PYTHONPATH={PROGRAMS}/witness", f"WITNESS={witness}"] * bool(witness)
    with subprocess.Popen(words(["env", *watched, python(version), "-B", PROGRAMS / "calls.py"]),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        def work(seconds: float) -> float:
            print(int(1000 * seconds), file=child.stdin, flush=True)
            return float(child.stdout.readline())

        work(0.01)
        yield child.pid, work


WORKLOADS = {"Django's admin site": web_application, "a call-heavy loop": call_heavy_loop}


def profiled(profiler: Command, work: Callable[[], float]) -> tuple[float, float]:
    """The seconds that the work took, and the profiler's seconds of CPU."""
    with running(profiler, stderr=subprocess.DEVNULL) as child:
        time.sleep(0.7)
        seconds = work()
        child.send_signal(signal.SIGINT)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, words(profiler)
    return seconds, usage.ru_utime + usage.ru_stime


def true_share(profile: Path, witness: Path) -> tuple[float, int]:
    """Of all samples, those in which the interpreter vouches for the root, each call and the
    leaf's line."""
    facts = set(witness.read_text().splitlines())
    true = total = 0
    folded = harness.run([CAIRN, "export", "-f", "folded", "--frames", "language", "--lines",
                          profile]).out
    for line in folded.splitlines():
        stack, count = line.rsplit(" ", 1)
        frames = stack.split(";")[1:]
        calls = {caller + ";" + re.sub(r":\d+\)$", ")", callee)
                 for caller, callee in zip(["", *frames], frames)}
        true += int(count) * (calls | {frames[-1]} <= facts)
        total += int(count)
    return true / total, total


def truth(scratch: Path) -> None:
    profile = scratch / "truth.cairn"
    for number, (name, workload) in enumerate(WORKLOADS.items()):
        for version in VERSIONS:
            witness = scratch / f"witness-{number}-{version}"
            with workload(scratch, version, witness) as (_, work):
                work(0.2)
            with workload(scratch, version) as (pid, work):
                profiled([CAIRN, "record", "-p", pid, "-o", profile], lambda: work(2))
            share, samples = true_share(profile, witness)
            figure(f"Whole and true stacks, {name}, {version}", 100 * share, "%",
                   f"of {samples}", at_least=99)


def cost(scratch: Path) -> None:
    py_spy = Path(harness.run([ROOT / "scripts/conda-env", "py-spy", "py-spy"]).out.strip())
    for name, workload in WORKLOADS.items():
        with workload(scratch, COMPARED) as (pid, work):
            ours: Command = [CAIRN, "record", "-F", HERTZ, "-p", pid, "-o", scratch / "a.folded"]
            theirs: Command = [py_spy / "bin/py-spy", "record", "--native", "-r", HERTZ, "-p", pid,
                               "-f", "raw", "-o", scratch / "b.folded"]
            # Many short rounds, since the machine's own speed drifts.
            alone, *slowed = in_turns(
                lambda: work(0.7), lambda: profiled(ours, lambda: work(0.7))[0],
                lambda: profiled(theirs, lambda: work(0.7))[0], rounds=21)
            cpu = in_turns(lambda: profiled(ours, lambda: work(10))[1],
                           lambda: profiled(theirs, lambda: work(10))[1], rounds=1)
        slowdowns = [statistics.median(100 * (run / base - 1) for run, base in zip(runs, alone))
                     for runs in slowed]
        ratio(f"Slowdown, {name} / py-spy", *slowdowns, "%", at_most=0.2)
        ratio(f"CPU, {name} / py-spy", cpu[0][0], cpu[1][0], "s", at_most=0.333)


def bpf_time(command: Command, *flags: str) -> Callable[[], float]:
    def trial() -> float:
        with on_every_cpu(command) as pids:
            return bpf_nanoseconds_per_run(
                [CAIRN, "record", "-o", "/dev/null", "-p", ",".join(map(str, pids)), *flags])
    return trial


def bpf_times() -> None:
    cases = [(version, shape) for version in ("3.10", "3.11", "3.12", "3.14")
             for shape in ("recursion", "distinct")]
    native, *times = map(statistics.median, in_turns(
        bpf_time(DEPTH_30),
        *(bpf_time([python(version), PROGRAMS / "deep.py", shape, 30])
          for version, shape in cases)))
    for (version, shape), nanoseconds in zip(cases, times):
        ratio(f"BPF time, 30 Python frames / 30 native, {version}, {shape}", nanoseconds, native,
              "ns", at_most=3)
    # A difference of 3% is far below the noise, which only adds time: so take the least of many.
    ratio("BPF time, 30 native frames / with --no-runtimes",
          *map(min, in_turns(bpf_time(DEPTH_30), bpf_time(DEPTH_30, "--no-runtimes"), rounds=15)),
          "ns", at_most=1.03)


def run(scratch: Path) -> None:
    if not shutil.which("micromamba"):
        print("  skipped, since it needs micromamba")
        return
    truth(scratch)
    cost(scratch)
    bpf_times()
