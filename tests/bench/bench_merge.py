"""Merging 1,000 profiles, beside go tool pprof -proto on the same data."""

import gzip
import random
from functools import partial
from pathlib import Path

import harness
from harness import CAIRN
from protobuf import field, message, varint
from recording import info

PROFILES = 1000
FUNCTIONS = 3000
STACKS = 5000
STACKS_PER_PROFILE = 300
PERIOD = 10_101_010
STRINGS = ["", "samples", "count", "cpu", "nanoseconds", "/usr/bin/server", "ab" * 20,
           "server.cc"]


def call_paths(chance: random.Random) -> list[list[int]]:
    """Leaf first and about 30 deep. Each branches off an earlier one, as real stacks do."""
    paths = [[1]]
    while len(paths) < STACKS:
        trunk = chance.choice(paths)
        trunk = trunk[min(chance.randrange(12), len(trunk) - 1):][-28:]
        paths.append(chance.choices(range(1, FUNCTIONS), k=chance.randint(3, 12)) + trunk)
    return paths


def one_run(paths: list[list[int]], chance: random.Random) -> bytes:
    """A pprof file of a server that was loaded at a random address."""
    base = chance.randrange(1 << 20) << 24
    parts = [message(1, 1, 2), message(1, 3, 4), message(11, 3, 4), field(12, PERIOD),
             message(3, 1, base, base + (1 << 24), 0, 5, 6, 1)]
    parts += [field(6, text.encode()) for text in STRINGS]
    ids: dict[int, int] = {}
    for path in chance.sample(paths, STACKS_PER_PROFILE):
        count = chance.randint(1, 9)
        locations = b"".join(varint(ids.setdefault(at, len(ids) + 1)) for at in path)
        parts.append(message(2, locations, varint(count) + varint(count * PERIOD)))
    for at, number in ids.items():
        name = len(STRINGS) + number - 1
        parts += [field(6, b"server::Handler%d::Run" % at), message(5, number, name, name, 7, at),
                  message(4, number, 1, base + 64 * at, field(1, number) + field(2, at + 3))]
    parts.sort(key=lambda part: part[0])  # By field, as real writers have them.
    return gzip.compress(b"".join(parts), 1)


def run(scratch: Path) -> None:
    chance = random.Random(1)
    paths = call_paths(chance)
    pprof, raw, tenfold = (scratch / name for name in ("pprof", "raw", "tenfold"))
    for folder in pprof, raw, tenfold:
        folder.mkdir()
    for i in range(PROFILES):
        (pprof / f"{i}.pb.gz").write_bytes(one_run(paths, chance))
        harness.run([CAIRN, "merge", "-o", raw / f"{i}.cairn", pprof / f"{i}.pb.gz"])
        for copy in range(10):
            (tenfold / f"{i}-{copy}.cairn").hardlink_to(raw / f"{i}.cairn")

    def merge(folder: Path) -> harness.Cost:
        return harness.run([CAIRN, "merge", "-o", folder.with_suffix(".cairn"), folder])

    theirs = scratch / "theirs.pb.gz"
    peer, of_raw, of_pprof, of_tenfold = harness.in_turns(
        partial(harness.run, ["go", "tool", "pprof", "-proto", "-symbolize=none",
                              "-output", theirs, *pprof.iterdir()]),
        partial(merge, raw), partial(merge, pprof), partial(merge, tenfold))
    totals = {info(path)["samples"] for path in (theirs, *scratch.glob("[pr]*.cairn"))}
    if len(totals) != 1:
        raise RuntimeError(f"the merged totals differ: {totals}")

    def compare(name: str, ours: list[harness.Cost], other: list[harness.Cost],
                time_limit: float, memory_limit: float) -> None:
        harness.ratio(f"{name}: time", harness.median(ours, "wall"),
                      harness.median(other, "wall"), "s", at_most=time_limit)
        harness.ratio(f"{name}: memory", harness.median(ours, "peak_mb"),
                      harness.median(other, "peak_mb"), "MB", at_most=memory_limit)

    compare("1,000 raw profiles / go tool pprof", of_raw, peer, 0.2, 0.5)
    compare("1,000 pprof files / go tool pprof", of_pprof, peer, 0.15, 0.5)
    compare("10,000 raw profiles / 1,000", of_tenfold, of_raw, 12, 1.5)
