"""Little but calls, through methods, generators and C. It reads numbers of rounds, and prints the
seconds that they take."""

import sys
import time


class Number:
    def __init__(self, value):
        self.value = value

    def __add__(self, other):
        return Number(self.value + other.value)


def fibonacci(n):
    return Number(n) if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def numbers():
    yield from map(fibonacci, range(16))


def main(rounds):
    start = time.perf_counter()
    for _ in range(rounds):
        sorted(numbers(), key=lambda number: -number.value)
    print(time.perf_counter() - start, flush=True)


for line in sys.stdin:
    main(int(line))
