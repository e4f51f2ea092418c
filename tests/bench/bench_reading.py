"""What reading costs: long recordings, a day of the agent's files, and oversized files."""

import gzip
import random
import struct
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import agent_day
import harness
import raw_profile
from harness import CAIRN, Command, figure, ratio
from protobuf import field, message, varint
from raw_profile import Chunk
from recording import info

MIB = 1 << 20
PERIOD_NS = 1_001_001
STACKS = 50


def write_long_recording(path: Path, samples: int) -> Path:
    """A real recording's tables, with any number of samples of a few of its stacks."""
    harness.run([CAIRN, "record", "-o", path, "--", sys.executable, "-c", "sum(range(10**7))"])
    tables = [chunk for chunk in raw_profile.split(path.read_bytes())
              if chunk.kind not in (raw_profile.TOTALS, raw_profile.SAMPLES, raw_profile.END)]
    rows = 30_000
    chance = random.Random(1)
    # Thread, stack, kind, stop reason and CPU; and after the times, count and weight.
    before = (varint(rows) + bytes(rows) + bytes(chance.choices(range(1, STACKS + 1), k=rows))
              + bytes(rows) + b"\1" * rows + b"\1" * rows)
    after = varint(2 * PERIOD_NS) * (rows - 1) + b"\1" * rows + varint(PERIOD_NS) * rows
    chunks = [Chunk.compressed(raw_profile.SAMPLES, before + varint(2 * first * PERIOD_NS) + after)
              for first in range(0, samples, rows)]
    end = Chunk(raw_profile.END, 0, struct.pack("<Q", samples * PERIOD_NS))
    path.write_bytes(raw_profile.join([*tables, *chunks, end]))
    if info(path)["samples"] != samples:
        raise RuntimeError(f"{path} does not have {samples} samples")
    return path


def record_page(page: Path, samples: int) -> harness.Cost:
    """A sample at each page fault. The peak is cairn's, since the program is smaller."""
    # It pauses, since cairn would shed some samples at full speed.
    faults = ("import mmap, time\n"
              f"for _ in range({samples} // 230):\n"
              "    mmap.mmap(-1, 250 * 4096)[::4096]\n"
              "    time.sleep(0.0005)")
    cost = harness.run([CAIRN, "record", "-o", page, "-e", "page-faults", "-c", 1, "--",
                        sys.executable, "-c", faults])
    if int(cost.err.split("Stored:")[1].split()[0].replace(",", "")) < samples:
        raise RuntimeError(f"too few samples:\n{cost.err}")
    return cost


def long_recordings(scratch: Path) -> None:
    page = scratch / "page.html"

    def export_page(samples: int) -> harness.Cost:
        return harness.run([CAIRN, "export", "-o", page,
                            write_long_recording(scratch / "long.cairn", samples)])

    def show(name: str, make_page: Callable[[int], harness.Cost], fewer: int) -> None:
        peaks = {samples: make_page(samples).peak_mb for samples in (fewer, 10 * fewer)}
        figure(f"{name} to HTML, 3 million samples: peak memory", peaks[3_000_000], "MB",
               at_most=60)
        ratio(f"{name} to HTML: peak memory at ten times {fewer:,} samples",
              peaks[10 * fewer], peaks[fewer], "MB", at_most=1.2)

    show("export", export_page, 3_000_000)
    show("record", partial(record_page, page), 300_000)  # 30 million would take minutes.


def day_of_profiles(scratch: Path) -> None:
    recorded = agent_day.record(scratch / "recorded")
    day = agent_day.replicate(recorded, scratch / "day")
    tenth = agent_day.replicate(recorded, scratch / "tenth", agent_day.FILES // 10)
    of_day, of_tenth = harness.in_turns(
        *(partial(harness.run, [CAIRN, "report", folder]) for folder in (day, tenth)))
    megabytes = sum(path.stat().st_size for path in day.iterdir()) / MIB
    figure(f"report over {agent_day.FILES:,} of the agent's files", harness.median(of_day, "wall"),
           "s", f"{harness.median(of_day, 'cpu'):.2f} s of CPU; {megabytes:.0f} MB, "
           + of_day[0].out.splitlines()[0], at_most=1)
    ratio("Its peak memory / that of a tenth of the files", harness.median(of_day, "peak_mb"),
          harness.median(of_tenth, "peak_mb"), "MB", at_most=1.5)


def oversized_files(scratch: Path) -> None:
    head = message(1, 1, 2) + b"".join(field(6, text) for text in (b"", b"samples", b"count"))
    location = message(4, 1, 0, 0x1000)
    chance = random.Random(1)
    stacks = [message(2, bytes(chance.choices(range(1, 100), k=30)), 1) for _ in range(100)]
    samples = b"".join(chance.choices(stacks, k=MIB // len(stacks[0]) + 1))
    deep = b"".join(message(4, i, 0, i) + message(2, b"\1" * 60_000 + varint(i), 1)
                    for i in range(2, 1000))
    long_name = field(6, b"f" * MIB) + message(5, 1, 3)
    inlined = b"".join(field(4, field(1, i) + message(4, 1, i) * 1000) + message(2, i, 1)
                       for i in range(1, 100))
    files = {
        "gzip bomb": gzip.compress(head) + gzip.compress(message(2, 1, 1) * MIB) * 300,
        "gzip of over 1 GiB": gzip.compress(head) + gzip.compress(samples) * 1100,
        "tiny strings": gzip.compress(head + field(6, b"a") * 20 * MIB),
        "deep stacks": gzip.compress(head + location + deep),
        "long inlined names": head + long_name + inlined,
        "folded deep stacks": gzip.compress(b"".join(b"%d%s 1\n" % (i, b";f" * 60_000)
                                                     for i in range(500))),
    }
    commands: dict[str, Command] = {}
    for name, content in files.items():
        (scratch / name).write_bytes(content)
        commands[name] = [CAIRN, "report", scratch / name]
    with (scratch / "plain").open("wb") as plain:
        plain.write(head + samples)
        plain.truncate(2 << 30)
    commands["plain file of 2 GiB"] = [CAIRN, "report", scratch / "plain"]
    (scratch / "samples").write_bytes(samples * 32)
    commands["endless pipe"] = ["sh", "-c", 'while cat "$0"; do :; done | "$@"',
                                scratch / "samples", CAIRN, "report", "-"]
    for name, command in commands.items():
        cost = harness.run(command, allowed=[1])
        if "the limit of" not in cost.err:
            raise RuntimeError(f"{name} is refused without a limit:\n{cost.err}")
        figure(f"Refusing: {name}", cost.peak_mb, "MB", f"in {cost.wall:.2f} s", at_most=200)


def run(scratch: Path) -> None:
    day_of_profiles(scratch)
    long_recordings(scratch)
    oversized_files(scratch)
