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
# By function, the percentage of stacks that have it. The largest comes first.
Shares = dict[str, float]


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


def tsc_forever(release: int) -> Command:
    return [tool("nodejs", release, "node"), PROGRAMS / "check_forever.js", TYPESCRIPT]


def java_tree(release: int) -> Command:
    return [tool("openjdk", release, "java"), f"-Djava.library.path={WORKLOADS}", "-cp", WORKLOADS,
            "Truth", 1000]


def node_tree(release: int) -> Command:
    return [tool("nodejs", release, "node"), WORKLOADS / "truth.js"]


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


def record(name: str, pid: int, profile: Path) -> None:
    harness.run([CAIRN, "record", "-p", pid, "-d", 5, "-o", profile])
    counts = info(profile)["counters"]
    stacks = [pair for pair in folded(profile, "--frames", "language") if "[native]" not in pair[0]]
    cut = sum(counts.get(f"language_stacks_{why}", 0) for why in ("incomplete", "truncated"))
    total = sum(count for _, count in stacks)
    figure(f"Complete stacks, {name}", 100 - 100 * cut / total, "%", f"of {total}", at_least=97)
    unnamed = sum(count * stack.count("[unknown]") for stack, count in stacks)
    frames = sum(count * len(stack) for stack, count in stacks)
    figure(f"Named frames, {name}", 100 - 100 * unnamed / frames, "%", at_least=99)


def shares(stacks: Stacks) -> Shares:
    totals: Counter[str] = Counter()
    total = 0
    for stack, count in stacks:
        totals.update(dict.fromkeys(stack, count))
        total += count
    return {name: 100 * count / total for name, count in totals.most_common()}


def largest_gap(seen: Shares, wanted: Shares, functions: Iterable[str]) -> tuple[float, str]:
    gap, function = max((abs(seen.get(one, 0) - wanted[one]), one) for one in functions)
    return gap, f"{function}: {seen.get(function, 0):.1f}% for {wanted[function]:.1f}%"


def compare(name: str, own: Shares, peer: Shares) -> None:
    """The heaviest functions are near the root, so it also looks further down."""
    for count, target in ((10, 3), (100, None)):
        gap, note = largest_gap(own, peer, list(peer)[:count])
        figure(f"Largest gap in the top {count}, {name}", gap, "points", note, at_most=target)


def compare_with_tree(name: str, prefix: str, burns: int, own: Shares, peer: Shares) -> None:
    """Each round of the workload calls burn() that often, and does little else."""
    calls = {"round": burns, "inner": 4, "heavy": 3, "light": 1, "recursion": 1}
    true = {prefix + function: 100 * count / burns for function, count in calls.items()}
    for who, seen, target in (("cairn", own, 3), ("the peer", peer, None)):
        gap, note = largest_gap(seen, true, true)
        figure(f"Largest error of {who}, {name}", gap, "points", note, at_most=target)


def jfr_stacks(recording: Path) -> Stacks:
    printed = harness.run([tool("openjdk", JAVAS[-1], "jfr"), "print", "--stack-depth", 1024,
                           "--events", "jdk.ExecutionSample", recording]).out
    for event in printed.split("stackTrace = [")[1:]:
        lines = event.split("\n  ]")[0].splitlines()
        yield [line.split("(")[0].strip() for line in lines if "(" in line], 1


def beside_jfr(scratch: Path, release: int, pid: int) -> tuple[Shares, Shares]:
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
    return (shares(pair for pair in folded(profile) if pair[0] and is_java(pair[0][-1])),
            shares(jfr_stacks(recording)))


def is_java(frame: str) -> bool:
    """A method or a stub. GCC's copies of a native function have dots too."""
    return frame.startswith("[") or ("." in frame and "::" not in frame)


def cpu_prof_stacks(path: Path, start: float, end: float) -> Stacks:
    """Between those seconds of the monotonic clock."""
    profile = json.loads(path.read_text())
    nodes = {node["id"]: node for node in profile["nodes"]}
    parents = {child: node["id"] for node in nodes.values() for child in node.get("children", [])}
    microseconds = profile["startTime"]
    for number, delta in zip(profile["samples"], profile["timeDeltas"]):
        microseconds += delta
        stack = []
        while number in parents:
            stack.append(nodes[number]["callFrame"]["functionName"] or "(anonymous)")
            number = parents[number]
        if start <= microseconds / 1e6 < end and stack[-1] not in (
                "(garbage collector)", "(program)", "(idle)"):
            yield stack, 1


def beside_cpu_prof(scratch: Path, command: Command, warm_up: float) -> tuple[Shares, Shares]:
    """It needs a flag, and so a run of its own. It keeps the collector apart."""
    profile = scratch / "both.cairn"
    with running([command[0], "--cpu-prof", "--cpu-prof-dir", scratch, "--cpu-prof-name",
                  "peer.json", *command[1:], warm_up + SECONDS + 2]) as child:
        time.sleep(warm_up)
        harness.run([CAIRN, "record", "-p", child.pid, "-d", SECONDS, "-o", profile])
        child.wait()
    start = info(profile)["start_unix_ns"] / 1e9 - time.time() + time.monotonic()
    return (shares((stack, count) for stack, count in folded(profile) if "Module._compile" in stack
                   and not any("CollectGarbage" in one for one in stack)),
            shares(cpu_prof_stacks(scratch / "peer.json", start, start + SECONDS)))


def truth(scratch: Path) -> None:
    profile = scratch / "truth.cairn"
    for release in JAVAS:
        with warm(javac_forever(scratch, release)) as pid:
            record(f"javac, Java {release}", pid, profile)
            compare(f"javac, Java {release} / JFR", *beside_jfr(scratch, release, pid))
        name = f"a known tree, Java {release}"
        with warm(java_tree(release), 2) as pid:
            record(name, pid, profile)
            compare_with_tree(name, "Truth.", 8, *beside_jfr(scratch, release, pid))
    for release in NODES:
        with warm(tsc_forever(release)) as pid:
            record(f"tsc, Node {release}", pid, profile)
        compare(f"tsc, Node {release} / --cpu-prof",
                *beside_cpu_prof(scratch, tsc_forever(release), WARM_UP))
        name = f"a known tree, Node {release}"
        with warm([*node_tree(release), 1000], 2) as pid:
            record(name, pid, profile)
        compare_with_tree(name, "", 9, *beside_cpu_prof(scratch, node_tree(release), 2))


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


def agent_cost(scratch: Path, name: str, java: Command, node: Command) -> None:
    with bpf_statistics(), warm(java, 0), warm(node), agent(["--dir", scratch / "kept"]) as pid:
        def spent() -> float:
            return cpu_seconds(pid) + descriptor_sum(pid, "prog_id", "run_time_ns") / 1e9

        seconds = 60
        time.sleep(65)
        before = spent()
        time.sleep(seconds)
        figure(f"The agent's CPU with BPF, beside {name}", 100 * (spent() - before) / seconds,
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
    folder = Path(sys.argv[1])
    agent_cost(folder, "javac and tsc", javac_forever(folder, 21), tsc_forever(22))
    agent_cost(folder, "two known trees", java_tree(21), [*node_tree(22), 1000])
    (folder / "missed").write_text("\n".join(harness.missed))
