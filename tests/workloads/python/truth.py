"""truth.py SECONDS [SCENE...]: reaches burn() in many ways, and prints each stack as the
interpreter itself sees it. It imports only what a minimal Python has."""

import os
import sys
import threading
import time
import types
import zlib

SECONDS = float(sys.argv[1])


def burn(end):
    while time.thread_time() < end:
        sum(range(1000))


def print_callers():
    frame, callers = sys._getframe(1), []
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        callers.append(f"{name} ({os.path.basename(code.co_filename)}:{frame.f_lineno})")
        frame = frame.f_back
    os.write(1, (";".join(reversed(callers)) + "\n").encode())
    return time.thread_time() + SECONDS


def spin(*_):
    burn(print_callers())


class Cart:
    def __init__(self):
        spin()

    @property
    def total(self):
        spin()

    def __add__(self, other):
        return [spin() for _ in range(1)]


def methods():
    cart = Cart()
    cart.total
    cart + 1


def lines():
    spin()
    # A line table has longer forms for long jumps, and for jumps back.
    exec(compile("\n" * 70000 + "spin()" + "\n" * 300 + "spin(\n\n0,\n1)", "/far/away.py", "exec"))
    exec(compile("x = [0]\n" * 2000 + "spin()", "long.py", "exec"))
    try:
        raise KeyError
    except KeyError:
        spin()
    finally:
        spin()


def threads():
    def first():
        spin()

    def second():
        spin()

    workers = [threading.Thread(target=target) for target in (first, second)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def forks():
    if os.fork() == 0:
        spin()
        os._exit(0)
    os.wait()


def generators():
    def inner():
        yield spin()
        try:
            yield
        except KeyError:
            yield spin()

    def outer():
        yield from inner()

    generator = outer()
    for _ in generator:
        break
    next(generator)
    generator.throw(KeyError)


def coroutines():
    @types.coroutine
    def pause():
        yield

    async def fetch():
        await pause()
        spin()

    async def rows():
        yield await fetch()

    async def serve():
        async for _ in rows():
            spin()

    task = serve()
    try:
        while True:
            task.send(None)
    except StopIteration:
        pass


def callbacks():
    sorted([1], key=lambda _: list(map(spin, [1])))


def recursion(left=300):
    return recursion(left - 1) if left else spin()


def names():
    source = "def größe(): 总数()\ndef 总数(): 𠮷()\ndef 𠮷(): spin()\ngröße()"
    exec(compile(source, "/srv/наш/café.py", "exec"), {"spin": spin})


def pack():
    data = os.urandom(1 << 16)
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        zlib.compress(data)


def rest():
    print("resting", flush=True)
    time.sleep(SECONDS)


ALL = "methods lines threads forks generators coroutines callbacks recursion names pack"
for scene in sys.argv[2:] or ALL.split():
    globals()[scene]()
