"""What --off-cpu adds to a context switch, beside offcputime and offwaketime."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import bcc_tools
from harness import CAIRN, WORKLOADS, Command, figure, in_turns, ratio, words
from recording import bpf_statistics, descriptor_sum, running

ROUNDS = 100_000
SWITCHES = 2 * ROUNDS

Profiler = Callable[[int], Command]
Game = Callable[[], float]


@contextmanager
def ping_pong() -> Iterator[tuple[int, Game]]:
    """Two threads on one CPU. A game gives its nanoseconds a switch."""
    with subprocess.Popen(words([WORKLOADS / "waiter", "ping-pong", ROUNDS]), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        def play() -> float:
            assert child.stdin and child.stdout
            print(file=child.stdin, flush=True)
            return 1000 * float(child.stdout.readline().split()[1]) / SWITCHES

        yield child.pid, play


@contextmanager
def watched(profiler: Profiler) -> Iterator[tuple[int, Game]]:
    """The profiler's PID, and a ping-pong that it has seen one game of."""
    with ping_pong() as (pid, play), running(profiler(pid)) as child:
        while descriptor_sum(child.pid, "link_id", "link_id") == 0:
            if child.poll() is not None:
                raise RuntimeError(f"{words(profiler(pid))} ended early")
            time.sleep(0.1)
        time.sleep(0.5)
        play()
        yield child.pid, play


def alone() -> float:
    with ping_pong() as (_, play):
        return play()


def switch_time(profiler: Profiler) -> float:
    with watched(profiler) as (_, play):
        return play()


def bpf_time(profiler: Profiler) -> float:
    with bpf_statistics(), watched(profiler) as (pid, play):
        before = descriptor_sum(pid, "prog_id", "run_time_ns")
        play()
        return (descriptor_sum(pid, "prog_id", "run_time_ns") - before) / SWITCHES


def run(scratch: Path) -> None:
    def cairn(pid: int) -> Command:
        return [CAIRN, "record", "--off-cpu", "-p", pid, "-o", scratch / "waits.cairn"]

    def offcputime(pid: int) -> Command:
        return ["/usr/sbin/offcputime", "-p", pid]

    plain, ours, theirs, our_bpf, their_bpf = map(statistics.median, in_turns(
        alone, *(partial(trial, profiler) for trial in (switch_time, bpf_time)
                 for profiler in (cairn, offcputime))))
    ratio("BPF time of a context switch, against offcputime", our_bpf, their_bpf, "ns", at_most=1)
    ratio("time of a pipe ping-pong, against offcputime", ours, theirs, "ns", at_most=1)
    figure("time of a pipe ping-pong, against no profiler", ours / plain, "x",
           f"offcputime: {theirs / plain:.3g}")

    def with_wakers(pid: int) -> Command:
        return [*cairn(pid), "--wakers"]

    our_bpf, their_bpf = map(statistics.median, in_turns(
        partial(bpf_time, with_wakers), partial(bpf_time, partial(bcc_tools.offwaketime, scratch))))
    ratio("BPF time of a switch with --wakers, against offwaketime", our_bpf, their_bpf, "ns",
          at_most=0.5)
