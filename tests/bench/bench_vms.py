"""Java's and Node's stacks and their cost, beside JFR and node --cpu-prof."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import harness
from bench_agent import agent, cpu_seconds, maps_mb, status_mb
from harness import BUILD, CAIRN, ROOT, WORKLOADS, Command, figure, in_turns, ratio, words
from recording import (DEPTH_30, bpf_nanoseconds_per_run, bpf_statistics, descriptor_sum, info,
                       on_every_cpu, running)

PROGRAMS = Path(__file__).parent / "programs"
TYPESCRIPT = BUILD / "js-tools/node_modules/typescript"
JAVAS = [11, 17, 21, 25]
NODES = [18, 20, 22, 24]
WARM_UP = 12
SECONDS = 10

# Each with its number of samples.
Stacks = Iterable[tuple[list[str], int]]


@cache
def tool(package: str, release: int, name: str) -> Path:
    home = harness.run([ROOT / "scripts/conda-env", f"{package}-{release}", f"{package}={release}"])
    return Path(home.out.strip()) / "bin" / name


def javac_forever(scratch: Path, release: int) -> Command:
    """On the sources of the JDK's debugger."""
    module = "jdk.jdi"
    java = tool("openjdk", release, "java")
    sources = scratch / f"sources-{release}"
    with zipfile.ZipFile(java.resolve().parents[1] / "lib/src.zip") as archive:
        archive.extractall(sources, [name for name in archive.namelist()
                                     if name.startswith(module + "/")])
    return [java, "-cp", scratch, "CompileForever", module, sources / module, scratch / "classes"]


def tsc_forever(release: int, *flags: str | Path) -> Command:
    return [tool("nodejs", release, "node"), *flags, PROGRAMS / "check_forever.js", TYPESCRIPT]


@contextmanager
def warm(command: Command, seconds: float = WARM_UP) -> Iterator[int]:
    with running(command, stderr=subprocess.DEVNULL) as child:
        time.sleep(seconds)
        yield child.pid
        assert child.poll() is None, words(command)


def folded(profile: Path, *flags: str) -> Stacks:
    for line in harness.run([CAIRN, "export", "-f", "folded", *flags, profile]).out.splitlines():
        stack, count = line.rsplit(" ", 1)
        yield stack.split(";")[1:], int(count)


def record(name: str, pid: int, profile: Path, seconds: float = SECONDS) -> None:
    harness.run([CAIRN, "record", "-p", pid, "-d", seconds, "-o", profile])
    counts = info(profile)["counters"]
    stacks = [pair for pair in folded(profile, "--frames", "language") if "[native]" not in pair[0]]
    cut = sum(counts.get(f"language_stacks_{why}", 0) for why in ("incomplete", "truncated"))
    total = sum(count for _, count in stacks)
    figure(f"Complete stacks, {name}", 100 - 100 * cut / total, "%", f"of {total}", at_least=97)
    unnamed = sum(count * stack.count("[unknown]") for stack, count in stacks)
    frames = sum(count * len(stack) for stack, count in stacks)
    figure(f"Named frames, {name}", 100 - 100 * unnamed / frames, "%", at_least=99)


def shares(stacks: Stacks) -> dict[str, float]:
    totals: Counter[str] = Counter()
    total = 0
    for stack, count in stacks:
        totals.update(dict.fromkeys(stack, count))
        total += count
    return {name: 100 * count / total for name, count in totals.most_common()}


def compare(name: str, ours: Stacks, theirs: Stacks) -> None:
    """The heaviest functions are near the root, so it also looks further down."""
    own, peer = shares(ours), shares(theirs)
    for count, target in ((10, 3), (100, None)):
        gap, function = max((abs(own.get(function, 0) - peer[function]), function)
                            for function in list(peer)[:count])
        figure(f"Largest gap in the top {count}, {name}", gap, "points", function, at_most=target)


def jfr_stacks(recording: Path) -> Stacks:
    printed = harness.run([tool("openjdk", JAVAS[-1], "jfr"), "print", "--stack-depth", 1024,
                           "--events", "jdk.ExecutionSample", recording]).out
    for event in printed.split("stackTrace = [")[1:]:
        lines = event.split("\n  ]")[0].splitlines()
        yield [line.split("(")[0].strip() for line in lines if "(" in line], 1


def beside_jfr(scratch: Path, name: str, release: int, pid: int) -> None:
    """JFR samples only threads that are in Java's own code."""
    profile, recording = scratch / "both.cairn", scratch / "peer.jfr"
    jcmd: Command = [tool("openjdk", release, "jcmd"), pid]
    settings = scratch / "samples.jfc"
    settings.write_text('<configuration version="2.0"><event name="jdk.ExecutionSample">'
                        '<setting name="enabled">true</setting>'
                        '<setting name="period">2 ms</setting></event></configuration>')
    harness.run([*jcmd, "JFR.configure", "stackdepth=1024"])
    harness.run([*jcmd, "JFR.start", "name=peer", f"settings={settings}"])
    harness.run([CAIRN, "record", "-p", pid, "-d", SECONDS, "-o", profile])
    harness.run([*jcmd, "JFR.stop", "name=peer", f"filename={recording}"])
    compare(f"{name} / JFR",
            (pair for pair in folded(profile) if "." in pair[0][-1] or pair[0][-1][0] == "["),
            jfr_stacks(recording))


def cpu_prof_stacks(path: Path, skipped_seconds: float) -> Stacks:
    profile = json.loads(path.read_text())
    nodes = {node["id"]: node for node in profile["nodes"]}
    parents = {child: node["id"] for node in nodes.values() for child in node.get("children", [])}
    microseconds = 0
    for number, delta in zip(profile["samples"], profile["timeDeltas"]):
        microseconds += delta
        stack = []
        while number in parents:
            stack.append(nodes[number]["callFrame"]["functionName"] or "(anonymous)")
            number = parents[number]
        if microseconds > skipped_seconds * 1e6 and stack[-1] not in (
                "(garbage collector)", "(program)", "(idle)"):
            yield stack, 1


def beside_cpu_prof(scratch: Path, name: str, profile: Path, peer: Command, skip: float) -> None:
    """It needs a flag, and so a run of its own. It keeps the collector apart."""
    harness.run([peer[0], "--cpu-prof", "--cpu-prof-dir", scratch, "--cpu-prof-name", "peer.json",
                 *peer[1:]])
    compare(f"{name} / --cpu-prof",
            ((stack, count) for stack, count in folded(profile)
             if "Module._compile" in stack and not any("CollectGarbage" in one for one in stack)),
            cpu_prof_stacks(scratch / "peer.json", skip))


def truth(scratch: Path) -> None:
    profile = scratch / "truth.cairn"
    for release in JAVAS:
        tree: Command = [tool("openjdk", release, "java"), f"-Djava.library.path={WORKLOADS}",
                         "-cp", WORKLOADS, "Truth", 1000]
        for name, command, seconds in (("javac", javac_forever(scratch, release), WARM_UP),
                                       ("a known tree", tree, 2)):
            with warm(command, seconds) as pid:
                record(f"{name}, Java {release}", pid, profile, 5)
                beside_jfr(scratch, f"{name}, Java {release}", release, pid)
    for release in NODES:
        tree = [tool("nodejs", release, "node"), WORKLOADS / "truth.js"]
        for name, command, seconds in (("tsc", tsc_forever(release), WARM_UP),
                                       ("a known tree", tree, 2)):
            with warm([*command, 1000], seconds) as pid:
                record(f"{name}, Node {release}", pid, profile)
            beside_cpu_prof(scratch, f"{name}, Node {release}", profile,
                            [*command, seconds + SECONDS], seconds)


def bpf_time(command: Command, warm_up: float) -> float:
    with on_every_cpu(command) as pids:
        time.sleep(warm_up)
        return bpf_nanoseconds_per_run(
            [CAIRN, "record", "-o", "/dev/null", "-p", ",".join(map(str, pids))])


def bpf_times(scratch: Path) -> None:
    """Without inlining, so that each call has a frame."""
    java: Command = [tool("openjdk", 21, "java"), "-cp", scratch]
    node = tool("nodejs", 22, "node")
    machines: dict[str, Command] = {
        "Java, compiled": [*java, "-XX:-Inline", "Deep"],
        "Java, interpreted": [*java, "-Xint", "Deep"],
        "Node, optimized": [node, "--no-turbo-inlining", PROGRAMS / "deep.js"],
        "Node, interpreted": [node, "--no-opt", "--no-sparkplug", PROGRAMS / "deep.js"]}
    cases = [(name, shape) for name in machines for shape in ("recursion", "distinct")]
    native, *times = map(statistics.median, in_turns(
        lambda: bpf_time(DEPTH_30, 0),
        *(lambda command=[*machines[name], shape]: bpf_time(command, 1.5)
          for name, shape in cases)))
    for (name, shape), nanoseconds in zip(cases, times):
        ratio(f"BPF time, 30 frames / 30 native, {name}, {shape}", nanoseconds, native, "ns",
              at_most=3)


def agent_cost(scratch: Path) -> None:
    with (bpf_statistics(), warm(javac_forever(scratch, 21), 0), warm(tsc_forever(22)),
          agent(["--dir", scratch / "kept"]) as pid):
        def spent() -> float:
            return cpu_seconds(pid) + descriptor_sum(pid, "prog_id", "run_time_ns") / 1e9

        seconds = 60
        time.sleep(65)
        before = spent()
        time.sleep(seconds)
        figure("The agent's CPU with BPF, beside javac and tsc", 100 * (spent() - before) / seconds,
               "%", "of one CPU", at_most=0.5)
        figure("Its peak memory with maps", status_mb(pid, "VmHWM") + maps_mb(pid), "MB",
               at_most=80)


def run(scratch: Path) -> None:
    if not shutil.which("micromamba"):
        print("  skipped, since it needs micromamba")
        return
    harness.run([ROOT / "scripts/install-js-tools"])
    harness.run(["javac", "--release", 11, "-d", scratch, *PROGRAMS.glob("*.java")])
    truth(scratch)
    bpf_times(scratch)
    # The agent samples the whole of a PID namespace that holds only this benchmark.
    subprocess.run(words(["unshare", "-pf", "--mount-proc", "--kill-child", sys.executable,
                          __file__, scratch]), check=True)
    harness.missed += (scratch / "missed").read_text().splitlines()


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("this samples every process that it sees; run scripts/bench vms")
    agent_cost(Path(sys.argv[1]))
    (Path(sys.argv[1]) / "missed").write_text("\n".join(harness.missed))
