"""Has the interpreter report each distinct call, and the lines of each function that it runs, to
the file that WITNESS names. Python imports this at its start, so it adds no frame."""

import dis
import os
import sys

REPORT = open(os.environ["WITNESS"], "a", buffering=1)
seen = set()


def spelled(code, line=None):
    name = getattr(code, "co_qualname", code.co_name)
    return f"{name} ({os.path.basename(code.co_filename)}{f':{line}' if line else ''})"


def watch(frame, *_):
    code, caller = frame.f_code, frame.f_back
    call = f"{spelled(caller.f_code, caller.f_lineno) if caller else ''};{spelled(code)}"
    if (call, code) not in seen:
        seen.add((call, code))
        lines = {None, code.co_firstlineno, *dict(dis.findlinestarts(code)).values()}
        REPORT.write("\n".join([call, *(spelled(code, line) for line in lines)]) + "\n")


sys.settrace(watch)
