"""Spoils its own interpreter's state in one way after another, and works under each. Only the
names of its thread tell them apart. It needs Python 3.11 or later."""

import ctypes
import sys
import time

SECRET = b"a SECRET that is no string"


def word_at(address):
    return ctypes.c_uint64.from_address(address)


def field_of(address, value):
    return next(word for word in map(word_at, range(address, address + 200, 8))
                if word.value == value)


def frame_at(depth):
    return word_at(id(sys._getframe(depth + 1)) + 24).value


def burn(end):
    """A CPU that meets the process for the first time needs a sound leaf to know it by."""
    while time.thread_time() < end:
        pass


def victim(name, choose):
    a_local = "a SECRET in a local"
    field, forged = choose(victim.__code__, frame_at(0), frame_at(1))
    with open("/proc/self/comm", "w") as comm:
        end = time.thread_time() + 0.2
        true, field.value = field.value, forged
        print(name, end="", file=comm, flush=True)
        burn(end)
        print("between", end="", file=comm, flush=True)
        field.value = true
    return a_local


victim("bytes_file", lambda code, *_: (field_of(id(code), id(code.co_filename)), id(SECRET)))
victim("wild_lines", lambda code, *_: (field_of(id(code), id(code.co_linetable)), 0xdead0000))
victim("huge_name", lambda code, *_: (word_at(id(code.co_qualname) + 16), 1 << 40))
victim("cycle", lambda _, frame, caller: (field_of(frame, caller), frame))
victim("wild_caller", lambda _, frame, caller: (field_of(frame, caller), 0xffffffff81000000))
victim("bytes_caller", lambda _, frame, caller: (field_of(frame, caller), id(SECRET)))
