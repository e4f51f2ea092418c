"""entries.py SECONDS: calls Python from C as fast as it can, so that samples often fall while
the interpreter is linking a frame in."""

import sys
import time


def callee(number):
    return number


def caller(end):
    while time.thread_time() < end:
        sum(map(callee, range(10000)))


caller(time.thread_time() + float(sys.argv[1]))
