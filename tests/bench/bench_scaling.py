"""The recorder's own cost at ten times the size."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import WORKLOADS, Command, in_turns, median, ratio
from recording import record_alone


def distinct_programs(scratch: Path, count: int) -> list[Path]:
    """Copies of a program that has no build ID, each with another word in it."""
    image = (WORKLOADS / "alpha_no_id").read_bytes()
    copies = [scratch / f"copy{number}" for number in range(count)]
    for number, copy in enumerate(copies):
        copy.write_bytes(image.replace(b"ready", b"%05d" % number))
        copy.chmod(0o700)
    return copies


def run(scratch: Path) -> None:
    programs = distinct_programs(scratch, 1000)
    # From a size to cairn's flags and the program to record.
    cases: dict[str, Callable[[int], tuple[Command, Command]]] = {
        "2,000 samples": lambda n: (["-F", 2000 * n], [WORKLOADS / "recursion", 27, 1]),
        "4,000 stacks": lambda n: (["-F", 20000],
                                   [WORKLOADS / "many_stacks", 4000 * n, 0.2 * n]),
        "200 threads": lambda n: ([], [WORKLOADS / "many_threads", 200 * n, 0.2 * n]),
        "6,000 mappings": lambda n: ([], [WORKLOADS / "many_mappings", 6000 * n, 0.5]),
        "100 modules": lambda n: ([], [WORKLOADS / "exec_storm", 100 * n, 0.002, *programs]),
    }
    for name, case in cases.items():
        small, large = in_turns(*(partial(record_alone, scratch / "scale.cairn", *case(n))
                                  for n in (1, 10)))
        ratio(f"CPU at ten times {name}", median(large, "cpu"), median(small, "cpu"), "s",
              at_most=12)
        ratio(f"Peak memory at ten times {name}", median(large, "peak_mb"),
              median(small, "peak_mb"), "MB", at_most=1.1 if "samples" in name else None)
