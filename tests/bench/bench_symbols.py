"""Naming with inlining, beside llvm-symbolizer, libdw and perf script --inline."""

import random
import re
from pathlib import Path

import harness
from harness import BUILD, CAIRN, ROOT
from protobuf import field, message

ADDRESSES = 10_000
# As many as a library has in a usual profile.
FEW_ADDRESSES = 300


def build_id(binary: Path) -> str:
    notes = harness.run(["readelf", "-n", binary]).out
    return str(re.findall(r"Build ID: (\w+)", notes)[0])


def unnamed_profile(binary: Path, addresses: list[int]) -> bytes:
    """A pprof file with one sample at each address of the binary's code."""
    offset, start, size = (int(number, 16) for number in re.findall(
        r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E",
        harness.run(["readelf", "-lW", binary]).out)[0])
    strings = ["", "samples", "count", str(binary), build_id(binary)]
    return b"".join([
        message(1, 1, 2), message(3, 1, start, start + size, offset, 3, 4),
        *(message(2, i + 1, 1) for i in range(len(addresses))),
        *(message(4, i + 1, 1, at) for i, at in enumerate(addresses)),
        *(field(6, text.encode()) for text in strings)])


def code_addresses(debug: Path) -> list[int]:
    symbols = re.findall(r"^(\w+) (\w+) [tT] ", harness.run(["nm", "-S", debug]).out, re.M)
    code = {address for start, size in symbols
            for address in range(int(start, 16), int(start, 16) + int(size, 16))}
    return random.Random(1).sample(sorted(code), ADDRESSES)


def symbolize(profile: Path) -> harness.Cost:
    cost = harness.run([CAIRN, "symbolize", "-o", profile.with_name("named.cairn"), profile])
    named, total = (int(count.replace(",", "")) for count in
                    re.findall(r"([\d,]+) of ([\d,]+) frames", cost.err)[0])
    if named < 0.8 * total:
        raise RuntimeError(f"too few names: {cost.err}")
    return cost


def beside_libdw(scratch: Path, name: str, debug: Path, addresses: list[int]) -> None:
    listing, readers = scratch / "some.txt", BUILD / "bench/dwarf_readers"
    listing.write_text("".join(f"{address:x}\n" for address in addresses))
    ours, theirs = harness.in_turns(
        lambda: harness.run([readers, "cairn", debug], stdin=listing),
        lambda: harness.run([readers, "libdw", debug], stdin=listing))
    chains = zip(ours[0].out.splitlines(), theirs[0].out.splitlines())
    if sum(a == b != "" for a, b in chains) < 0.8 * len(addresses):
        raise RuntimeError(f"the two readers did different work in {name}")
    for cost, what, unit in (("cpu", "CPU", "s"), ("peak_mb", "memory", "MB")):
        harness.ratio(f"DWARF {what} for {len(addresses):,} in {name} / libdw",
                      harness.median(ours, cost), harness.median(theirs, cost), unit)


def beside_peers(scratch: Path, name: str, binary: Path, debug: Path) -> None:
    addresses = code_addresses(debug)
    for count in (FEW_ADDRESSES, ADDRESSES):
        beside_libdw(scratch, name, debug, addresses[:count])
    profile, listing = scratch / "addresses.pb", scratch / "addresses.txt"
    profile.write_bytes(unnamed_profile(binary, addresses))
    listing.write_text("".join(f"{address:#x}\n" for address in addresses))
    ours, theirs = harness.in_turns(
        lambda: symbolize(profile),
        lambda: harness.run(["llvm-symbolizer-19", "--obj", debug], stdin=listing))
    for cost, what, unit in (("wall", "time", "s"), ("peak_mb", "memory", "MB")):
        harness.ratio(f"{what} for {ADDRESSES:,} in {name} / llvm-symbolizer",
                      harness.median(ours, cost), harness.median(theirs, cost), unit,
                      at_most=1)


def beside_perf(scratch: Path, workload: Path) -> None:
    profile, data = scratch / "unnamed.cairn", scratch / "perf.data"
    harness.run([CAIRN, "record", "-F", 999, "--no-symbolize", "-o", profile, "--", workload])
    # perf 6.1 finds inlined functions only in the stacks that it unwinds itself.
    for stacks in ("dwarf", "fp"):
        harness.run(["perf", "record", "-e", "cpu-clock", "-F", 999, "--call-graph", stacks,
                     "-N", "--no-bpf-event", "-o", data, "--", workload])
        ours, theirs = harness.in_turns(
            lambda: symbolize(profile),
            lambda: harness.run(["perf", "script", "--inline", "-i", data]))
        inlines = "(inlined)" in theirs[0].out
        harness.ratio(
            f"CPU / perf script --inline, {stacks} stacks{'' if inlines else ' (no inlining)'}",
            harness.median(ours, "cpu"), harness.median(theirs, "cpu"), "s",
            at_most=0.2 if inlines or stacks == "dwarf" else None)


def system_library(name: str) -> Path:
    return Path(harness.run(["gcc", f"-print-file-name={name}"]).out.strip()).resolve()


def run(scratch: Path) -> None:
    libc, asan = system_library("libc.so.6"), system_library("libasan.so")
    libc_id = build_id(libc)
    beside_peers(scratch, "libc", libc,
                 Path(f"/usr/lib/debug/.build-id/{libc_id[:2]}/{libc_id[2:]}.debug"))
    beside_peers(scratch, "libasan (C++)", asan, asan)
    rust, search = scratch / "rust", scratch / "search"
    harness.run(["/usr/bin/rustc", "-g", "-O", "-o", rust,
                 ROOT / "tests/interop/symbolize/programs/generic.rs"])
    beside_peers(scratch, "a Rust program", rust, rust)
    harness.run(["g++", "-O2", "-g", "-fno-omit-frame-pointer", "-o", search,
                 ROOT / "tests/bench/symbols/search.cc"])
    beside_peers(scratch, "a std::regex program", search, search)
    beside_perf(scratch, search)
