"""Thousands of processes and hundreds of libraries, and a replay of 256 CPUs.

The agent samples the whole of a PID namespace that holds only this benchmark.
"""

import json
import statistics
import subprocess
import time
from pathlib import Path

import harness
from bench_agent import main_in_namespace, peak_with_maps_mb, run_in_namespace
from harness import BUILD, CAIRN, WORKLOADS, Command, figure, in_turns, words
from recording import info, running, share_with_copies_once_warm


def make_libraries(folder: Path, count: int) -> list[Path]:
    """Each has a build ID of its own."""
    image = (WORKLOADS / "hop_small.so").read_bytes()
    build_id = image.index(b"\3\0\0\0GNU\0") + 8
    paths = [folder / f"lib{index}.so" for index in range(count)]
    for index, path in enumerate(paths):
        path.write_bytes(image[:build_id] + index.to_bytes(4, "big") + image[build_id + 4:])
    return paths


def stack_copies(scratch: Path) -> None:
    for name, processes, libraries, pause_us, warm_up in (
            ("320 hot libraries", 1, 320, 0, 3), ("2,000 live processes", 2000, 4, 2000000, 15)):
        crowd: Command = [WORKLOADS / "crowd", processes, 1000, pause_us,
                          *make_libraries(scratch, libraries)]
        share = share_with_copies_once_warm(scratch / "warm.cairn", ["--", *crowd], warm_up)
        figure(f"Samples with a stack copy once warm, {name}", share, "%", at_most=2)


def agent_start(scratch: Path) -> None:
    def start() -> tuple[float, float]:
        began = time.monotonic()
        with running([CAIRN, "agent", "--dir", scratch / "kept", "--interval", 1],
                     stderr=subprocess.PIPE) as agent:
            assert agent.stderr and any(b"sampling at" in line for line in agent.stderr)
            seconds = time.monotonic() - began
            time.sleep(2.5)
            return seconds, peak_with_maps_mb(agent.pid)

    command: Command = [WORKLOADS / "crowd", 2000, 0, 0, *make_libraries(scratch, 100)]
    with subprocess.Popen(words(command), stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout and crowd.stdout.readline() == b"ready\n"
        seconds, memory = map(statistics.median, zip(*in_turns(start)[0]))
        crowd.kill()
    name = "Agent's start, 2,000 processes of 100 libraries"
    figure(name, seconds, "s", at_most=1)
    figure(f"{name}, peak memory", memory, "MB", "with maps, after two profiles", at_most=50)


def replay(scratch: Path) -> None:
    profile = scratch / "replayed.cairn"

    def once() -> tuple[float, int, float, float]:
        cost = json.loads(harness.run([BUILD / "bench/large_host", 20, profile]).out)
        found = info(profile)
        assert found["samples"] + found["lost"] == found["counters"]["taken"]
        return (found["samples"] / cost["cpu"] / 1e6, found["lost"], cost["most_ring_use"],
                found["complete_share"])

    rates, losses, ring_uses, shares = zip(*in_turns(once)[0])
    print("  Replayed: 256 CPUs and 5,000 processes, for 20 s at 999 Hz")
    figure("Samples for each second of the recorder's CPU", statistics.median(rates), "M",
           at_least=1)
    figure("Samples lost, in all rounds", sum(losses), "",
           f"the fullest ring reached {100 * max(ring_uses):.0f}%", at_most=0)
    figure("Complete stacks", 100 * statistics.median(shares), "%", at_least=99)


def run(scratch: Path) -> None:
    run_in_namespace(__file__, scratch)


if __name__ == "__main__":
    main_in_namespace(stack_copies, agent_start, replay)
