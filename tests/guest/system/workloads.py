"""The programs to profile, as services and as an image, and their true stacks."""

import functools
import runpy
from pathlib import Path

from machine import BUILT, TOP, start_service

FOREVER = 100000
IMAGE = "localhost/neighbour:1"
USER = 1000
ALPHA = ["/app/alpha", str(FOREVER)]
JIT = ["/app/forking_jit", "map", "wait", str(FOREVER)]
KERNEL_WORK = ["dd", "if=/dev/zero", "of=/dev/null", "bs=4M"]

ALPHA_STACK = "main;alpha_outer;alpha_work"
BETA_STACK = "main;beta_outer;beta_work"
JIT_FRAME = "inherited"
KERNEL_STACK = "ksys_read;vfs_read"
# The rest of a workload's samples are in its start, in its clock and in interrupts.
MOST = 0.6


def start_busy_service(name: str, command: list[object], *properties: str) -> None:
    """The quota leaves most of the one CPU to what is being tested."""
    start_service(name, command, "CPUQuota=10%", *properties)


@functools.cache
def neighbour_archive() -> Path:
    """An image whose programs only USER can reach. By default it sleeps, as a pod's sandbox must.

    Nothing is at /app on the guest itself, so a name can only come from the container's files.
    """
    script = runpy.run_path(str(TOP / "scripts/image"))
    entry = script["Entry"]
    root = {"app": entry(mode=0o700, owner=USER), "tmp": entry(mode=0o1777)}
    for name in "alpha", "forking_jit":
        root[f"app/{name}"] = entry((BUILT / name).read_bytes(), 0o700, USER)
    for path in "bin/sleep", "lib/x86_64-linux-gnu/libc.so.6", "lib64/ld-linux-x86-64.so.2":
        root[path] = entry(Path("/", path).read_bytes(), 0o755)
    archive = Path("/tmp/neighbour.tar")
    archive.write_bytes(script["image_archive"](
        IMAGE, "amd64", root, {"Cmd": ["/bin/sleep", "infinity"], "User": str(USER)}))
    return archive
