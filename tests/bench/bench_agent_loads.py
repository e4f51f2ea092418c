"""What the agent costs beside a JVM's debug file, rustc, a huge perf map, and scrapers.

The agent has its default flags, and samples the whole of a PID namespace that holds only this
benchmark. CPU includes BPF time, and memory includes BPF maps.
"""

import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import harness
from bench_agent import (agent, main_in_namespace, peak_with_maps_mb, run_in_namespace,
                         seconds_with_bpf)
from bench_programs import rustc
from harness import WORKLOADS, Command, figure, ratio
from recording import DEPTH_30, bpf_statistics, info, running

PROGRAMS = Path(__file__).parent / "programs"
# At a high rate the default ring would be most of the memory, and hide what grows.
SMALL_RING: Command = ["--ring-size", 4]
JDK = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cairn/openjdk-17-dbg"


def measure(scratch: Path, name: str, warm_up: int, seconds: int, most_mb: int,
            module: str) -> None:
    """Beside a load that is running. A cheap agent that names nothing in `module` is no use."""
    folder = scratch / name
    with bpf_statistics(), agent(["--dir", folder]) as pid:
        # Between two profiles, so that the time holds a whole number of them.
        time.sleep(warm_up + 5)
        before = seconds_with_bpf(pid)
        time.sleep(seconds)
        figure(f"CPU with BPF, {name}", 100 * (seconds_with_bpf(pid) - before) / seconds, "%",
               f"of one CPU, after {warm_up + 5} s", at_most=0.5)
        peak = peak_with_maps_mb(pid)
    summary = info(folder)
    found = next(one for one in summary["modules"] if module in one["path"])
    figure(f"Peak memory with maps, {name}", peak, "MB",
           f"{module} by {found['name_source'][:60]}", at_most=most_mb)
    assert found["unnamed_share"] < 1 and summary["lost"] == 0
    assert not any(key.startswith("memory_limit") for key in summary["counters"])


def unpack_jdk() -> Path:
    """The debug files need the JDK of their very version, which may not be the installed one."""
    if not (JDK / "root").exists():
        JDK.mkdir(parents=True, exist_ok=True)
        parts = [f"openjdk-17-{part}" for part in ("dbg", "jre-headless", "jdk-headless")]
        subprocess.run(["apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", *parts],
                       cwd=JDK, check=True)
        for package in JDK.glob("*.deb"):
            harness.run(["dpkg", "-x", package, JDK / "unpacking"])
            package.unlink()
        (JDK / "unpacking").rename(JDK / "root")
    return JDK / "root"


@contextmanager
def jdk_with_debug_files(scratch: Path) -> Iterator[Path]:
    """Its home. In this mount namespace alone, its debug files are as if installed."""
    root = unpack_jdk()
    home = next((root / "usr/lib/jvm").glob("java-17-openjdk-*"))
    harness.run([home / "bin/javac", "-d", scratch, PROGRAMS / "Server.java"])
    debug = "/usr/lib/debug"
    harness.run(["mount", "-t", "overlay", "-o", f"lowerdir={root}{debug}:{debug}", "none", debug])
    try:
        yield home
    finally:
        harness.run(["umount", "--lazy", debug])


def java_server(scratch: Path) -> None:
    with (jdk_with_debug_files(scratch) as home,
          running([home / "bin/java", "-Xmx256m", "-cp", scratch, "Server"])):
        measure(scratch, "a Java server with openjdk-17-dbg", 100, 40, 80, "libjvm")


def beside_rustc(scratch: Path, name: str, compiler: Path) -> None:
    if not compiler.exists():
        print(f"  {name}: skipped, since there is no {compiler}")
        return
    # A kill would leave the last compiler running, so the loop is asked to end.
    loop = 'while [ ! -e "$0" ]; do "$@" || exit; done'
    stop = scratch / f"stop {name}"
    with running(["sh", "-c", loop, stop, compiler, *rustc(scratch)[1:]]) as shell:
        measure(scratch, name, 10, 20, 50, "librustc_driver")
        stop.touch()
        assert shell.wait() == 0


def debian_rustc(scratch: Path) -> None:
    beside_rustc(scratch, "Debian's rustc in a loop", Path("/usr/bin/rustc"))


def rustup_rustc(scratch: Path) -> None:
    """Its libraries have 350 MB, full symbol tables, and no build IDs."""
    beside_rustc(scratch, "rustup's rustc in a loop", Path.home() / ".cargo/bin/rustc")


def perf_map(scratch: Path) -> None:
    with running([WORKLOADS / "growing_jit", 77, 40]) as jit:
        written = Path(f"/tmp/perf-{jit.pid}.map")
        try:
            measure(scratch, "a perf map that grows to 77 MB", 0, 40, 50, "[jit]")
            assert written.stat().st_size >= 77e6
        finally:
            written.unlink()


def samples(scratch: Path) -> None:
    def peak(seconds: int) -> float:
        flags: Command = ["--dir", scratch / f"samples {seconds}", "-F", 10000, *SMALL_RING]
        with agent([*flags, "--interval", seconds, "-p", load.pid]) as pid:
            time.sleep(seconds + 2)
            return peak_with_maps_mb(pid)

    with running(DEPTH_30) as load:
        ratio("Peak memory, 200,000 / 20,000 samples in an interval", peak(20), peak(2), "MB",
              at_most=1.1)


def scrapes(scratch: Path) -> None:
    """Of a program with tens of thousands of stacks. Eight at once is the most that are served."""
    def scrape(url: str, delay: float) -> None:
        time.sleep(delay)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            (scratch / f"scraped {delay}.pb.gz").write_bytes(answer.read())

    def peak(count: int) -> float:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        url = f"http://127.0.0.1:{port}/debug/pprof/profile?seconds=6"
        flags: Command = ["--listen", port, "-F", 5000, *SMALL_RING, "--interval", 2]
        with agent([*flags, "-p", load.pid]) as pid, ThreadPoolExecutor(count) as pool:
            delays = [1 + i / 20 for i in range(count)]
            list(pool.map(scrape, [url] * count, delays))
            assert info(scratch / f"scraped {delays[-1]}.pb.gz")["samples"] > 5000
            return peak_with_maps_mb(pid)

    with running([WORKLOADS / "many_stacks", 40000, 1000]) as load:
        ratio("Peak memory, eight scrapes at once / one", peak(8), peak(1), "MB", at_most=1.1)


def run(scratch: Path) -> None:
    run_in_namespace(__file__, scratch)


if __name__ == "__main__":
    main_in_namespace(java_server, debian_rustc, rustup_rustc, perf_map, samples, scrapes)
