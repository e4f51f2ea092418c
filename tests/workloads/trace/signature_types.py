"""Random C and C++ types, with the code that fills and prints a value of each."""

import random
from dataclasses import dataclass, field
from typing import Callable, Iterator, Union


@dataclass
class Scalar:
    name: str
    literal: Callable[[random.Random], str]
    # A statement that prints the expression @ as `cairn trace --json` does.
    printer: str
    bits: int = 0  # Of a bit-field.


@dataclass
class Array:
    name: str
    element: "Type"
    count: int


@dataclass
class Record:
    name: str
    # For each member: its JSON key, an expression for it in @, and its type.
    members: list[tuple[str, str, "Type"]] = field(default_factory=list)
    is_union: bool = False
    is_trivial: bool = True


Type = Union[Scalar, Array, Record]


def integer(name: str, width: int, is_signed: bool, bits: int = 0) -> Scalar:
    def literal(rng: random.Random) -> str:
        value = rng.getrandbits(bits or width)
        if is_signed:
            value -= 1 << ((bits or width) - 1)
        return f"({name})WIDE({(value >> 64) % 2**64}u, {value % 2**64}u)"

    return Scalar(name, literal, f"print_integer(@, {int(is_signed)});", bits)


def real(name: str, bits: int) -> Scalar:
    """Its values are odd eighths, whose shortest exact text has three decimals."""
    return Scalar(name, lambda rng: f"{(rng.randrange(-2**bits, 2**bits) | 1) / 8}",
                  'printf("%.3Lf", (long double)@);')


def choice(name: str, literals: list[str], printer: str) -> Scalar:
    return Scalar(name, lambda rng: rng.choice(literals), printer)


INTEGERS = [integer(f"{'' if is_signed else 'u'}int{width}_t", width, is_signed)
            for width in (8, 16, 32, 64) for is_signed in (False, True)]
FLOAT, DOUBLE, LONG_DOUBLE = real("float", 23), real("double", 42), real("long double", 42)
COMMON: list[Scalar] = INTEGERS + [FLOAT] * 3 + [DOUBLE] * 3 + [
    choice("bool", ["true", "false"], 'printf(@ ? "true" : "false");'),
    choice("char", ["'a'", "'Z'", "'\\n'"], 'printf("%d", @);'),
    choice("enum tone", ["LOW", "MIDDLE", "HIGH"], "print_tone(@);"),
    choice("text", ['"pebble"', '""', '"a longer piece of text"'], "print_text(@);"),
    Scalar("address", lambda rng: f"(address){rng.getrandbits(47)}u",
           'printf("\\"0x%lx\\"", (unsigned long)@);'),
]
RARE: list[Type] = [
    LONG_DOUBLE, integer("__int128", 128, True), integer("unsigned __int128", 128, False),
    Array("two_floats", FLOAT, 2), Array("four_floats", FLOAT, 4),
    *(Record(f"_Complex {part.name}", [("real", "__real__ @", part), ("imag", "__imag__ @", part)])
      for part in (FLOAT, DOUBLE, LONG_DOUBLE)),
]

# What a class may declare, and whether it can then still be copied bit by bit.
SPECIAL_MEMBERS = [
    ("~@() { asm volatile(\"\"); }", False),
    ("~@() = default;", True),
    ("@() {} @(const @& other) { memcpy((void*)this, &other, sizeof(@)); }", False),
    ("@() = default; @(const @&) = default;", True),
    ("@() {} explicit @(int) {}", True),
    ("@& operator=(const @&) { return *this; } static int shared;", True),
]


class TypeMaker:
    """Makes types, and collects the declarations that they need."""

    def __init__(self, rng: random.Random, is_cxx: bool) -> None:
        self.rng = rng
        self.is_cxx = is_cxx
        self.declarations: list[str] = []

    def any(self, depth: int = 0) -> Type:
        roll = self.rng.random()
        if roll < 0.06:
            return self.rng.choice(RARE)
        if depth > 1 or roll < (0.8 if depth else 0.5):
            return self.rng.choice(COMMON)
        return self.rng.choices([self.struct, self.floats, self.union], [7, 2, 1])[0](depth)

    def array(self, element: Type, count: int) -> Array:
        if element.name == "char":  # That would be text.
            element = INTEGERS[1]
        name = f"A{len(self.declarations)}"
        self.declarations.append(f"typedef {element.name} {name}[{count}];")
        return Array(name, element, count)

    def member(self, depth: int) -> Type:
        roll = self.rng.random()
        if roll < 0.1:
            is_signed = self.rng.random() < 0.5
            return integer("int" if is_signed else "unsigned", 32, is_signed,
                           self.rng.randint(2, 31))
        member = self.any(depth + 1)
        is_array = roll < 0.25 and any(leaves(member, "x"))
        return self.array(member, self.rng.randint(1, 3)) if is_array else member

    def struct(self, depth: int) -> Record:
        count = self.rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 6])
        return self.declare("struct", [self.member(depth) for _ in range(count)], decorate=True)

    def floats(self, _depth: int) -> Record:
        """A homogeneous aggregate, or one that is a member too long to be."""
        part = self.rng.choice([FLOAT, FLOAT, DOUBLE, DOUBLE, LONG_DOUBLE])
        count = self.rng.randint(1, 5)
        if self.rng.random() < 0.3:
            return self.declare("struct", [self.array(part, count)])
        return self.declare("struct", [part] * count)

    def union(self, _depth: int) -> Record:
        parts = self.rng.choices(INTEGERS + [FLOAT, DOUBLE] * 4, k=2)
        return self.declare("union", [parts[0], self.array(parts[1], self.rng.randint(1, 3))])

    def declare(self, keyword: str, types: list[Type], decorate: bool = False) -> Record:
        record = Record(f"S{len(self.declarations)}", is_union=keyword == "union",
                        is_trivial=all(is_trivial(type_) for type_ in types))
        head, body = record.name, ""
        roll = self.rng.random() if decorate and types else 1
        if roll < 0.05:
            head = f"__attribute__((aligned({self.rng.choice([16, 32])}))) {head}"
        elif roll < 0.12 and all(type_ in COMMON for type_ in types):
            head = f"__attribute__((packed)) {head}"
        elif roll < 0.2 and self.is_cxx:
            base = self.declare("struct", list(self.rng.choices(COMMON, k=self.rng.randint(0, 1))))
            record.name = f"S{len(self.declarations)}"
            head = f"{record.name} : {base.name}"
            if base.members:
                record.members.append((base.name, f"(({base.name}&)@)", base))
        elif roll < 0.5 and self.is_cxx:
            special, stays_trivial = self.rng.choice(SPECIAL_MEMBERS)
            body = special.replace("@", record.name)
            record.is_trivial &= stays_trivial
        for index, type_ in enumerate(types):
            width = f" : {type_.bits}" if isinstance(type_, Scalar) and type_.bits else ""
            body += f" {type_.name} m{index}{width};"
            record.members.append((f"m{index}", f"@.m{index}", type_))
        self.declarations.append(f"typedef {keyword} {head} {{{body} }} {record.name};")
        return record


def is_trivial(type_: Type) -> bool:
    if isinstance(type_, Array):
        return is_trivial(type_.element)
    return not isinstance(type_, Record) or type_.is_trivial


def parts(type_: Union[Array, Record], value: str) -> list[tuple[str, Type]]:
    if isinstance(type_, Array):
        return [(f"{value}[{index}]", type_.element) for index in range(type_.count)]
    return [(f"({path.replace('@', value)})", member) for _, path, member in type_.members]


def leaves(type_: Type, value: str) -> Iterator[str]:
    if isinstance(type_, Scalar):
        yield value
    else:
        for path, part in parts(type_, value):
            yield from leaves(part, path)


def fill(type_: Type, value: str, rng: random.Random) -> str:
    if isinstance(type_, Scalar):
        return f"{value} = {type_.literal(rng)};"
    if isinstance(type_, Record) and type_.is_union:
        return f"fill_bytes(&{value}, sizeof({value}), {rng.getrandbits(16)});"
    return " ".join(fill(part, path, rng) for path, part in parts(type_, value))


def show(type_: Type, value: str, in_union: bool = False) -> str:
    if isinstance(type_, Scalar):
        if in_union and type_ in (FLOAT, DOUBLE):
            return f"print_shortest({value});"
        return type_.printer.replace("@", value)
    if isinstance(type_, Array):
        items = [show(part, path, in_union) for path, part in parts(type_, value)]
        return 'printf("[");' + 'printf(",");'.join(items) + 'printf("]");'
    return show_object([(member[0], show(part, path, type_.is_union))
                        for member, (path, part) in zip(type_.members, parts(type_, value))])


def show_object(items: list[tuple[str, str]]) -> str:
    fields = [f'printf("\\"{key}\\":"); {code}' for key, code in items]
    return 'printf("{");' + 'printf(",");'.join(fields) + 'printf("}");'
