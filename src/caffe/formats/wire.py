"""Protobuf's binary encoding, field by field.

A whole-message parser would hold every float two or three times, refuse files over 2 GB, and trip on
the numbers that forks gave other meanings. Here arrays go straight between the file and NumPy.
"""

import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ParseError

VARINT, FIXED64, BYTES, GROUP_START, GROUP_END, FIXED32 = range(6)
FIXED_SIZES = {FIXED64: 8, FIXED32: 4}
RUN_LENGTH = 1024  # of unpacked values that are read at once

Chunk = bytes | memoryview


class Reader:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.size = stream, stream.seek(0, os.SEEK_END)
        stream.seek(0)

    def fields(self, length: int) -> Iterator[tuple[int, int, int]]:
        """Each field in the next `length` bytes: its number, its kind, and a varint's value or else a length.

        The caller may read the payload, or leave it to be skipped. Groups are skipped: the schema has none.
        """
        position = self.stream.tell()
        end = position + length
        groups: list[int] = []
        while position < end:
            number, kind = divmod(self.varint(), 8)
            if not number or kind > FIXED32 or (kind == GROUP_END and groups[-1:] != [number]):
                raise self.damaged()
            value = 0 if kind in (GROUP_START, GROUP_END) else FIXED_SIZES.get(kind) or self.varint()
            position = self.stream.tell() + (0 if kind == VARINT else value)
            if position > end:
                raise self.truncated() if end == self.size else self.damaged()
            if kind == GROUP_START:
                groups.append(number)
            elif kind == GROUP_END:
                groups.pop()
            elif not groups:
                yield number, kind, value
            position = self.stream.seek(max(position, self.stream.tell()))
        if groups:
            raise self.damaged()

    def varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            if not (byte := self.stream.read(1)):
                raise self.truncated()
            value |= (byte[0] & 0x7F) << shift
            if byte[0] < 0x80:
                return value
        raise self.damaged()

    def read(self, length: int) -> bytes:
        return self.stream.read(length)

    def array(self, length: int, dtype: str) -> NDArray:
        count, rest = divmod(length, np.dtype(dtype).itemsize)
        if rest:
            raise self.damaged()
        values = np.empty(count, dtype)
        if self.stream.readinto(values.data) != length:  # type: ignore[attr-defined]
            raise self.truncated()
        return values

    def unpacked(self, tag: int, dtype: str, end: int) -> NDArray:
        """Reads a run of a repeated field that is not packed: the next value, and those that follow it.

        Each of those has `tag`, which must be one byte, in front of it.
        """
        record, start = np.dtype([("tag", "u1"), ("value", dtype)]), self.stream.tell()
        data = bytes([tag]) + self.read(min(end - start, RUN_LENGTH * record.itemsize))
        records = np.frombuffer(data, record, len(data) // record.itemsize)
        count = int((records["tag"] != tag).argmax()) or len(records)
        self.stream.seek(start - 1 + count * record.itemsize)
        return records["value"][:count].copy()

    def truncated(self) -> ParseError:
        return ParseError(f"the file is truncated: it ends after {self.size} bytes", hint="Get it again.")

    def damaged(self) -> ParseError:
        return ParseError(
            f"the file is damaged, or of another kind: byte {self.stream.tell()} makes no sense"
        )


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def nested(number: int, chunks: Iterable[Chunk]) -> list[Chunk]:
    """A field whose payload is these chunks. They are not copied."""
    payload = list(chunks)
    return [varint(8 * number + BYTES) + varint(sum(map(len, payload))), *payload]
