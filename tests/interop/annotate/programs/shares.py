"""The first line of work takes three times as long as the second."""

import time
import zlib

DATA = bytes(100000)


def work() -> None:  # work begins
    zlib.crc32(DATA), zlib.crc32(DATA), zlib.crc32(DATA)  # heavy
    zlib.crc32(DATA)  # light
    if not DATA:
        raise ValueError  # work ends


def main() -> None:
    while time.process_time() < 0.5:
        work()


main()
