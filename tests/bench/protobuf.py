"""Enough of protobuf's encoding to write pprof files."""


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(tag: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(tag << 3) + varint(value)
    return varint(tag << 3 | 2) + varint(len(value)) + value


def message(tag: int, *values: int | bytes) -> bytes:
    """A field that holds a message, whose own fields count from 1."""
    return field(tag, b"".join(field(i, value) for i, value in enumerate(values, 1)))
