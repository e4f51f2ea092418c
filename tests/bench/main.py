"""Runs the benchmarks named, or all. NAME is the file bench_NAME.py."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

import harness


def main() -> int:
    known = sorted(path.stem.removeprefix("bench_")
                   for path in Path(__file__).parent.glob("bench_*.py"))
    if set(sys.argv[1:]) - set(known):
        print("the benchmarks are:", *known, file=sys.stderr)
        return 2
    os.environ.pop("DEBUGINFOD_URLS", None)
    for name in sys.argv[1:] or known:
        module = importlib.import_module(f"bench_{name}")
        print(f"{name}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
        with tempfile.TemporaryDirectory(prefix="cairn-bench-") as scratch:
            module.run(Path(scratch))
    print(f"Targets missed: {'; '.join(harness.missed) or 'none'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
