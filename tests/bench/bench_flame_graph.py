"""A flame graph from folded stacks, beside flamegraph.pl; and the page's speed in browsers."""

import json
import random
from functools import partial
from pathlib import Path

import harness

FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
STACKS = 50_000
FUNCTIONS = 5_000
CALLEES = 4
LONG_NAMES = 20_000


def write_stacks(path: Path, count: int) -> Path:
    """Distinct walks, 10 to 30 deep, through a call graph. Few are hot."""
    dice = random.Random(1)
    names = [f"app::module{i % 50}::function{i}" for i in range(FUNCTIONS)]
    callees = [dice.sample(range(FUNCTIONS), CALLEES) for _ in names]
    stacks: set[str] = set()
    while len(stacks) < count:
        function, frames = 0, ["app", "main"]
        for _ in range(dice.randint(8, 28)):
            function = callees[function][min(int(dice.expovariate(1)), CALLEES - 1)]
            frames.append(names[function])
        stacks.add(";".join(frames))
    path.write_text("".join(f"{stack} {int(dice.paretovariate(1.5))}\n"
                            for stack in sorted(stacks)))
    return path


def write_long_names(path: Path) -> Path:
    """Each of about 600 letters. One in a hundred has "needle"."""
    arguments = ", ".join(["std::basic_string_view<char, std::char_traits<char> >"] * 11)
    path.write_text("".join(f"main;visit{i}<{arguments}>::{'run' if i % 100 else 'needle'}() 1\n"
                            for i in range(LONG_NAMES)))
    return path


def time_page(scratch: Path, small: Path) -> None:
    for stacks in (small, write_long_names(scratch / "long.folded")):
        harness.run([harness.CAIRN, "export", "-o", stacks.with_suffix(".html"), stacks])
    for browser in ("chromium", "firefox"):
        times = json.loads(harness.run(
            ["node", Path(__file__).with_name("page_timings.mjs"), browser, scratch]).out)
        harness.ratio(f"{browser}: .*needle.* against needle, {LONG_NAMES:,} long names",
                      times["pattern"], times["text"], "ms", at_most=1.5)
        harness.figure(f"{browser}: next frame after a pattern that never ends",
                       times["endless"], "ms")
        harness.figure(f"{browser}: invert {STACKS:,} stacks", times["invert"], "ms")
        harness.figure(f"{browser}: pick a function among them", times["pick"], "ms")


def run(scratch: Path) -> None:
    small = write_stacks(scratch / "small.folded", STACKS)
    large = write_stacks(scratch / "large.folded", 10 * STACKS)
    formats = ("html", "svg")
    theirs, *ours = harness.in_turns(
        partial(harness.run, ["perl", FLAMEGRAPH_PL, small]),
        *(partial(harness.run, [harness.CAIRN, "export", "-o", scratch / f"out.{ending}", stacks])
          for ending in formats for stacks in (small, large)))

    peer = harness.median(theirs, "wall")
    for ending, at_small, at_large in zip(formats, ours[::2], ours[1::2]):
        time = harness.median(at_small, "wall")
        harness.figure(f"{ending}: {STACKS:,} stacks, times faster than flamegraph.pl",
                       peer / time, "x", f"{peer:.3g} / {time:.3g} s", at_least=20)
        harness.ratio(f"{ending}: peak memory against flamegraph.pl",
                      harness.median(at_small, "peak_mb"), harness.median(theirs, "peak_mb"), "MB")
        harness.ratio(f"{ending}: time per byte of input at ten times the size",
                      1e9 * harness.median(at_large, "wall") / large.stat().st_size,
                      1e9 * time / small.stat().st_size, "ns", at_most=1.5)
    time_page(scratch, small)
