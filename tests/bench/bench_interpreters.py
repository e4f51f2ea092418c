"""The stacks of PHP, Ruby and Perl and their cost, and Ruby's beside rbspy."""

import re
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
from bench_python import PROGRAMS, bpf_time, profiled
from harness import CAIRN, ROOT, Command, figure, in_turns, ratio, words
from recording import DEPTH_30

# rbspy's default.
HERTZ = 99
PHP, RUBY, PERL = "/usr/bin/php8.2", "/usr/bin/ruby3.1", "/usr/bin/perl"
REAL: dict[str, Command] = {
    "PHP-Parser": [PHP, PROGRAMS / "real.php"],
    "PHP-Parser, opcache": [PHP, "-dopcache.enable_cli=1", PROGRAMS / "real.php"],
    "RDoc": [RUBY, PROGRAMS / "real.rb"],
    "RDoc, YJIT": [RUBY, "--yjit", PROGRAMS / "real.rb"],
    "Pod::Man": [PERL, PROGRAMS / "real.pl"],
}


@contextmanager
def warm(command: Command) -> Iterator[tuple[int, Callable[[float], float]]]:
    """Its process, and a function that has it do about that many seconds of work and returns how
    long that took."""
    with subprocess.Popen(words(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as child:
        def rounds(count: int) -> float:
            print(count, file=child.stdin, flush=True)
            return float(child.stdout.readline())

        rounds(20)
        each = rounds(10) / 10
        yield child.pid, lambda seconds: rounds(round(seconds / each))


def true_share(profile: Path, facts: set[str], is_ruby: bool) -> tuple[float, int]:
    """Of all samples, those whose root and each of whose calls, with its line, a backtrace of the
    interpreter has shown. PHP shows a built-in function only when that calls back."""
    true = total = 0
    folded = harness.run([CAIRN, "export", "-f", "folded", "--frames", "language", "--lines",
                          profile]).out
    for line in folded.splitlines():
        stack, count = line.rsplit(" ", 1)
        if is_ruby:
            stack = re.sub(r"\b[A-Z][\w:]*[#.](?!rb)", "", stack)
        frames = stack.split(";")[1:]
        if frames[0].startswith("{main}") and " (" not in frames[-1]:
            frames.pop()
        calls = {caller + ";" + re.sub(r" \([^ ]*(:\d+)?\)$", "", callee)
                 for caller, callee in zip(["", *frames], frames)}
        true += int(count) * (calls <= facts)
        total += int(count)
    return true / total, total


def truth(scratch: Path) -> None:
    profile, witness = scratch / "truth.cairn", scratch / "witness"
    for name, command in REAL.items():
        # PHP's witness only takes samples, so it needs many more than cairn will take.
        rounds = 1000 if command[0] == PHP else 2
        subprocess.run(words(["env", f"WITNESS={witness}", *command]), input=str(rounds), text=True,
                       check=True, stdout=subprocess.DEVNULL)
        with warm(command) as (pid, work):
            profiled([CAIRN, "record", "-p", pid, "-o", profile], lambda: work(5))
        share, samples = true_share(profile, set(witness.read_text().splitlines()),
                                    command[0] == RUBY)
        figure(f"Whole and true stacks, {name}", 100 * share, "%", f"of {samples}", at_least=98)


def cost(scratch: Path) -> None:
    rbspy = Path(harness.run([ROOT / "scripts/conda-env", "rbspy", "rbspy"]).out.strip())
    with warm(REAL["RDoc"]) as (pid, work):
        ours: Command = [CAIRN, "record", "-F", HERTZ, "-p", pid, "-o", scratch / "a.folded"]
        theirs: Command = [rbspy / "bin/rbspy", "record", "--silent", "-r", HERTZ, "-p", pid,
                           "--format", "collapsed", "-f", scratch / "b.folded", "--raw-file",
                           scratch / "b.gz"]
        # Many short rounds, since the machine's own speed drifts.
        alone, *slowed = in_turns(
            lambda: work(0.7), lambda: profiled(ours, lambda: work(0.7))[0],
            lambda: profiled(theirs, lambda: work(0.7))[0], rounds=21)
        cpu = in_turns(lambda: profiled(ours, lambda: work(10))[1],
                       lambda: profiled(theirs, lambda: work(10))[1])
    assert "convert" in (scratch / "b.folded").read_text()
    slowdowns = [statistics.median(100 * (run / base - 1) for run, base in zip(runs, alone))
                 for runs in slowed]
    ratio("Slowdown, RDoc / rbspy", *slowdowns, "%", at_most=1)
    ratio("CPU, RDoc / rbspy", *map(statistics.median, cpu), "s", at_most=1)


def bpf_times() -> None:
    cases = [(program, script, shape)
             for program, script in ((PHP, "deep.php"), (RUBY, "deep.rb"), (PERL, "deep.pl"))
             for shape in ("recursion", "distinct")]
    native, *times = map(statistics.median, in_turns(
        bpf_time(DEPTH_30),
        *(bpf_time([program, PROGRAMS / script, shape, 30]) for program, script, shape in cases)))
    for (program, _, shape), nanoseconds in zip(cases, times):
        ratio(f"BPF time, 30 frames / 30 native, {Path(program).name}, {shape}", nanoseconds,
              native, "ns", at_most=3)
    for name in ("PHP-Parser", "RDoc", "Pod::Man"):
        endless: Command = ["sh", "-c", 'exec "$@" <<END\n1000000\nEND', "sh", *REAL[name]]
        ratio(f"BPF time, {name} / 30 native", bpf_time(endless)(), native, "ns")


def run(scratch: Path) -> None:
    truth(scratch)
    bpf_times()
    if shutil.which("micromamba"):
        cost(scratch)
    else:
        print("  rbspy is skipped, since it needs micromamba")
