"""A folder like the one that the agent fills in a day on a busy machine."""

import subprocess
import time
from pathlib import Path

import raw_profile
from harness import CAIRN, words
from protobuf import varint
from raw_profile import Chunk

FILES = 8640
INTERVAL_NS = 10 * 10**9
RECORDED_FILES = 30
# Two loops, so that two CPUs are busy. Each job is a new process.
LOAD = r"""
compile() { echo '#include <regex>
std::regex r("a+");' | g++ -O1 -xc++ -c -o /dev/null -; }
tools() {
  head -c 2M /usr/bin/python3 | xz | sha256sum
  /usr/bin/python3 -c 'import ast, inspect, argparse
for _ in range(8): ast.unparse(ast.parse(inspect.getsource(argparse)))'
  seq 400000 | sort -r | gzip | wc -c
  perl -e '$h{$_ % 9973} .= $_ for 1..1500000'
  find /usr/include -name '*.h' -exec grep -c define {} +
}
while :; do compile; done &
while :; do tools; done >/dev/null &
exec "$@"
"""


def record(folder: Path) -> list[Path]:
    """At ten times the agent's rate for a tenth of its interval, which gives as many samples."""
    subprocess.run(words(["unshare", "-pf", "--mount-proc", "--kill-child", "sh", "-c", LOAD, "sh",
                          "timeout", "--preserve-status", RECORDED_FILES + 1, CAIRN, "agent",
                          "--dir", folder, "-F", 190, "--interval", 1]),
                   check=True, stderr=subprocess.DEVNULL)
    return sorted(folder.glob("*.cairn"))[:RECORDED_FILES]


def replicate(recorded: list[Path], folder: Path, count: int = FILES) -> Path:
    """The same profiles over and over, each with a start of its own."""
    folder.mkdir()
    originals = [raw_profile.split(path.read_bytes()) for path in recorded]
    first = time.time_ns() - count * INTERVAL_NS
    for number in range(count):
        description, *rest = originals[number % len(originals)]
        start = first + number * INTERVAL_NS
        moved = varint(start) + raw_profile.after_number(description.payload())
        name = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(start // 10**9))
        (folder / f"{name}-{number:06}.cairn").write_bytes(
            raw_profile.join([Chunk.compressed(raw_profile.DESCRIPTION, moved), *rest]))
    return folder
