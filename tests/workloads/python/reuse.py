"""reuse.py COUNT: makes, runs and frees functions that differ only in name, only in file or only
in their lines, so that each takes the addresses of the one before. Each has a caller that stays,
whose name says what is true of it."""

import sys
import time


def burn():
    end = time.thread_time() + 0.0003
    while time.thread_time() < end:
        pass


def cases(count):
    for i in range(count):
        yield f"f{i:05}", "same", 2
    for i in range(count):
        yield "same", f"f{i:05}", 2
    for i in range(count):
        yield "same", "same", 5 + i % 50


callers = []
for name, file, line in cases(int(sys.argv[1])):
    exec(f"def is_{name}_{file}_{line}(made): made()\ncallers.append(is_{name}_{file}_{line})")
for caller, (name, file, line) in zip(callers, cases(int(sys.argv[1]))):
    scope = {"burn": burn}
    exec(compile(f"def {name}():" + "\n" * (line - 1) + " burn()", file, "exec"), scope)
    caller(scope.pop(name))
