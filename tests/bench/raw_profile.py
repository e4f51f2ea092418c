"""Enough of docs/raw-format.md to take a raw profile apart and write it again."""

import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

HEADER_BYTES = 16
DESCRIPTION, TOTALS, SAMPLES, END = 1, 2, 11, 12


class Chunk(NamedTuple):
    kind: int
    encoding: int
    body: bytes

    @staticmethod
    def compressed(kind: int, payload: bytes) -> "Chunk":
        return Chunk(kind, 1, struct.pack("<I", len(payload)) + zlib.compress(payload, 1))

    def payload(self) -> bytes:
        return zlib.decompress(self.body[4:]) if self.encoding else self.body


def split(profile: bytes) -> list[Chunk]:
    chunks, at = [], HEADER_BYTES
    while at < len(profile):
        kind, encoding, size = struct.unpack_from("<HHI", profile, at)
        at += HEADER_BYTES
        chunks.append(Chunk(kind, encoding, profile[at:at + size]))
        at += size + -size % 8
    return chunks


def sealed(header: bytes) -> bytes:
    return header + struct.pack("<I", zlib.crc32(header))


def join(chunks: Iterable[Chunk]) -> bytes:
    parts, checksum = [sealed(b"\x89CAIRN\r\n\1\0\0\0")], 0
    for kind, encoding, body in chunks:
        padded = body + bytes(-len(body) % 8)
        checksum = zlib.crc32(padded, checksum)
        parts += [sealed(struct.pack("<HHII", kind, encoding, len(body), checksum)), padded]
    return b"".join(parts)


def after_number(payload: bytes) -> bytes:
    """All but the number that it begins with."""
    return payload[next(i for i, byte in enumerate(payload, 1) if byte < 128):]
