"""Writes a program that calls functions of random signatures, named sig_N.

Before each call the program prints what it passes, in the form of `cairn trace --json`.
"""

import argparse
import random
from pathlib import Path

from signature_types import Record, Scalar, Type, TypeMaker, fill, leaves, show, show_object


class Function:
    def __init__(self, name: str, types: TypeMaker, is_local: bool) -> None:
        self.name = name
        self.rng = rng = types.rng
        self.is_local = is_local
        self.result = types.any().name if rng.random() < 0.6 else "void"
        self.parameters = {f"p{index}": types.any()
                           for index in range(rng.choice([1, 2, 3, 4, 6, 8, 10, 14]))}
        self.references = {name for name in self.parameters
                           if rng.random() < (0.15 if is_local else 0.05) and types.is_cxx}

    def use(self, name: str, type_: Type) -> str:
        """Code that keeps a parameter alive, or for a local function perhaps only a part."""
        if self.rng.random() < 0.3:
            return f"escape(&{name});"
        share = self.rng.choice([0, 0.5, 1, 1, 1, 1]) if self.is_local else 1
        return " ".join(f"USE({leaf});" for leaf in leaves(type_, name)
                        if self.rng.random() < share)

    def definition(self) -> str:
        declared = ", ".join(f"{type_.name}{'&' * (name in self.references)} {name}"
                             for name, type_ in self.parameters.items())
        body = " ".join(self.use(*parameter) for parameter in self.parameters.items())
        if self.result != "void":
            body += f" static {self.result} result; escape(&result); return result;"
        return (f"{'static' if self.is_local else ''} NOINLINE {self.result} "
                f'{self.name}({declared}) {{ UNIQUE({self.name}); {body} }}')

    def caller(self) -> str:
        lines, passed, shown = [], [], []
        for name, type_ in self.parameters.items():
            if (self.is_local and isinstance(type_, Scalar) and name not in self.references
                    and self.rng.random() < 0.1):
                value = f"(({type_.name}){type_.literal(self.rng)})"
            else:
                value = name
                kept = "static " if isinstance(type_, Record) and type_.is_trivial else ""
                lines.append(f"{kept}{type_.name} {name}; {fill(type_, name, self.rng)} "
                             f"escape(&{name});")
            passed.append(value)
            shown.append((name, show(type_, value)))
        lines.append(show_object([("passed_to", f'print_text("{self.name}");'),
                                  ("args", show_object(shown))]))
        lines.append(f'printf("\\n"); {self.name}({", ".join(passed)}); asm volatile("");')
        return f"NOINLINE void call_{self.name}(void) {{\n  " + "\n  ".join(lines) + "\n}"


def program(seed: int, count: int, is_cxx: bool, is_local: bool) -> str:
    types = TypeMaker(random.Random(seed), is_cxx)
    functions = [Function(f"sig_{index}", types, is_local) for index in range(count)]
    return "\n".join([
        '#include "tests/workloads/trace/signature_support.h"',
        *types.declarations,
        *(f"{function.definition()}\n{function.caller()}" for function in functions),
        "int main(void) {",
        "  static char line[1 << 16]; setvbuf(stderr, line, _IOLBF, sizeof(line));",
        *(f"  call_{function.name}();" for function in functions),
        "}\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--local", action="store_true",
                        help="static functions with unused and constant arguments")
    parser.add_argument("output", type=Path, help="C, or C++ if it ends in .cc")
    options = parser.parse_args()
    options.output.write_text(
        program(options.seed, options.count, options.output.suffix == ".cc", options.local))


if __name__ == "__main__":
    main()
