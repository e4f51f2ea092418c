"""deep.py recursion|distinct DEPTH: spins under frames of one function, or of as many."""

import sys

DEPTH = int(sys.argv[2])


def spin() -> None:
    while True:
        pass


def recurse(left: int) -> None:
    if left == 1:
        spin()
    recurse(left - 1)


if sys.argv[1] == "recursion":
    recurse(DEPTH - 2)
callee = "spin"
for level in range(DEPTH - 3):
    # Three functions to a file, as in a framework's layers.
    source = f"def handle_layer_{level}(request=None):\n    return {callee}()\n"
    exec(compile(source, f"/srv/app/lib/site-packages/framework/layer_{level // 3}.py", "exec"))
    callee = f"handle_layer_{level}"
eval(f"{callee}()")
