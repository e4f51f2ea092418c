"""Commands, files and services of the guest."""

import platform
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

if "cairn_guest=1" not in Path("/proc/cmdline").read_text().split():
    raise SystemExit("These tests change their machine; scripts/system-test runs them in a guest.")

TOP = Path(__file__).parents[3]
BUILT = TOP / "built"
IS_LINUX_5_10 = platform.release().startswith("5.10.")
# An emulated CPU on a busy host can be a hundred times slower than a real one.
PATIENCE_SECONDS = 400

T = TypeVar("T")


def attempt(*command: object) -> subprocess.CompletedProcess[str]:
    """Both of the command's streams are in the result's stdout."""
    return subprocess.run([str(word) for word in command], text=True, timeout=PATIENCE_SECONDS,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


def run(*command: object) -> str:
    done = attempt(*command)
    if done.returncode != 0:
        raise AssertionError(f"{done.args} exited with {done.returncode}:\n{done.stdout}")
    return done.stdout.strip()


def write(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def eventually(find: Callable[[], T], describe_failure: Callable[[], str]) -> T:
    """The first true value that `find` gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        if time.monotonic() > deadline:
            raise AssertionError(describe_failure())
        time.sleep(1)
    return found


def start_service(name: str, command: list[object], *properties: str) -> None:
    run("systemd-run", "--collect", f"--unit={name}",
        *(f"--property={setting}" for setting in properties), *command)


def stop_services(*names: str) -> None:
    run("systemctl", "stop", *names)


def journal(unit: str) -> str:
    return run("journalctl", "--output=cat", "--lines=30", f"--unit={unit}")
