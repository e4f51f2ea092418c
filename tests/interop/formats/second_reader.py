"""Prints a raw profile's CPU samples by process and innermost function.

It shares no code with cairn, and shows that docs/raw-format.md is enough.
"""

import collections
import io
import struct
import sys
import zlib
from collections.abc import Iterator


class Payload(io.BytesIO):
    def more(self) -> bool:
        return self.tell() < len(self.getbuffer())

    def number(self) -> int:
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def numbers(self, count: int) -> list[int]:
        return [self.number() for _ in range(count)]

    def padded(self) -> bytes:
        (size,) = struct.unpack("<Q", self.read(8))
        value = self.read(size)
        assert self.read(-size % 8) == bytes(-size % 8)
        return value


def chunks(data: bytes) -> Iterator[tuple[int, Payload]]:
    assert struct.unpack_from("<8sII", data) == (b"\x89CAIRN\r\n", 1, zlib.crc32(data[:12]))
    at, running = 16, 0
    while at < len(data):
        kind, encoding, size, body_crc, header_crc = struct.unpack_from("<HHIII", data, at)
        assert header_crc == zlib.crc32(data[at:at + 12])
        padded = data[at + 16:at + 16 + size + -size % 8]
        running = zlib.crc32(padded, running)
        assert running == body_crc and padded[size:] == bytes(-size % 8)
        yield kind, Payload(zlib.decompress(padded[4:size]) if encoding else padded[:size])
        at += 16 + len(padded)


def main(path: str) -> None:
    strings = [""]
    functions: list[str] = []
    processes: list[str] = []
    leaf_frames = [-1]
    frame_names: dict[int, str] = {}
    counts: collections.Counter[tuple[int, int]] = collections.Counter()
    with open(path, "rb") as file:
        data = file.read()
    for kind, rows in chunks(data):
        while 3 <= kind <= 11 and rows.more():
            if kind == 3:
                strings.append(rows.read(rows.number()).decode(errors="replace"))
            elif kind == 4:
                rows.read(8)
                build_id = rows.padded()
                print("module", build_id.hex(), rows.padded().decode())
            elif kind == 6:
                functions.append(strings[rows.numbers(4)[0]])
            elif kind == 8:
                frame, _, _, _, line_count = rows.numbers(5)
                if lines := rows.numbers(4 * line_count):
                    frame_names[frame] = functions[lines[0]]
            elif kind == 9:
                leaf_frames.append(rows.numbers(2)[1])
            elif kind == 10:
                _, _, process, _, label_count = rows.numbers(5)
                rows.numbers(2 * label_count)
                processes.append(strings[process])
            elif kind == 11:
                size = rows.number()
                columns = [rows.numbers(size) for _ in range(8)]
                for thread, stack, sample_kind, _, _, _, count, _ in zip(*columns):
                    if sample_kind == 0:
                        counts[thread, leaf_frames[stack]] += count
            else:
                break
    named: collections.Counter[str] = collections.Counter()
    for (thread, frame), count in counts.items():
        named[f"{processes[thread]};{frame_names.get(frame, '?')}"] += count
    for name, count in sorted(named.items()):
        print(name, count)


if __name__ == "__main__":
    main(sys.argv[1])
