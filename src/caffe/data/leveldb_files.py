"""The two kinds of file in a LevelDB: logs, which hold messages, and tables, which hold sorted entries."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import accumulate
from types import ModuleType
from typing import BinaryIO

from ..core.errors import import_extra
from ..formats.wire import varint
from .storage import RandomAccessFile

LOG_BLOCK = 32768
LOG_HEADER = struct.Struct("<IHB")  # a fragment's checksum, length and kind
WHOLE, FIRST, MIDDLE, LAST = range(1, 5)

TABLE_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
FOOTER_SIZE = 48
BLOCK_TRAILER = struct.Struct("<BI")  # its compression and its checksum
PLAIN, SNAPPY = 0, 1
SNAPPY_RATIO = 32  # more than Snappy can reach
WORD = struct.Struct("<I")


class MalformedError(Exception):
    """Damage found by code that does not know the file. `blaming` adds the file's name."""


@contextmanager
def blaming(file: RandomAccessFile) -> Iterator[None]:
    try:
        yield
    except MalformedError as error:
        raise file.damaged(str(error)) from None


class Scanner:
    """Reads numbers and strings from bytes, in order. It is true while any bytes are left."""

    def __init__(self, data: bytes, end: int | None = None) -> None:
        self.data, self.position, self.end = data, 0, len(data) if end is None else end

    def __bool__(self) -> bool:
        return self.position < self.end

    def take(self, length: int) -> bytes:
        start, self.position = self.position, self.position + length
        if self.position > self.end:
            raise MalformedError("an entry ends too early")
        return self.data[start : self.position]

    def varint(self) -> int:
        value = shift = 0
        while self.position < self.end and shift < 64:
            byte = self.data[self.position]
            self.position += 1
            if byte < 0x80:
                return value | byte << shift
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        raise MalformedError("a number does not end")

    def sized(self) -> bytes:
        return self.take(self.varint())


def sized(data: bytes) -> bytes:
    """The bytes after their length, which is how `Scanner.sized` reads them."""
    return varint(len(data)) + data


@cache
def library(name: str) -> ModuleType:
    return import_extra(name, "data", "A LevelDB")


def checksum(data: bytes) -> int:
    """CRC-32C, rotated and offset as LevelDB stores it."""
    crc = library("google_crc32c").value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read_log(file: RandomAccessFile) -> Iterator[bytes]:
    """Yields a log's messages.

    One that is cut short is an error. LevelDB takes it for the end of the log, and so loses records silently.
    """
    parts: list[bytes] = []
    for start in range(0, file.size, LOG_BLOCK):
        block, position = file.read(start, min(LOG_BLOCK, file.size - start)), 0
        while position + LOG_HEADER.size <= len(block):
            stored, length, kind = LOG_HEADER.unpack_from(block, position)
            if not kind and not block[position:].strip(b"\0"):  # space that was reserved and never used
                position = len(block)
                break
            first = position + LOG_HEADER.size
            if (position := first + length) > len(block):
                raise file.truncated()
            expected = (MIDDLE, LAST) if parts else (WHOLE, FIRST)
            if stored != checksum(block[first - 1 : position]) or kind not in expected:
                raise file.damaged(
                    f"the part at byte {start + first} has a wrong checksum, or is out of place"
                )
            parts.append(block[first:position])
            if kind in (WHOLE, LAST):
                message, parts = b"".join(parts), []
                yield message
        if position < len(block) < LOG_BLOCK and any(block[position:]):
            raise file.truncated()
    if parts:
        raise file.truncated()


def encode_log(messages: list[bytes]) -> bytes:
    """Splits the messages into fragments, none of which crosses the end of a block."""
    log = bytearray()
    for message in messages:
        if_it_ends, if_it_goes_on = WHOLE, FIRST
        while message:
            if (room := LOG_BLOCK - len(log) % LOG_BLOCK - LOG_HEADER.size) < 0:
                log += bytes(room + LOG_HEADER.size)
                continue
            part, message = message[:room], message[room:]
            kind = if_it_goes_on if message else if_it_ends
            if_it_ends, if_it_goes_on = LAST, MIDDLE
            log += LOG_HEADER.pack(checksum(bytes([kind]) + part), len(part), kind) + part
    return bytes(log)


def read_table(file: RandomAccessFile) -> Iterator[tuple[bytes, bytes]]:
    footer = file.read(file.size - FOOTER_SIZE, FOOTER_SIZE) if file.size >= FOOTER_SIZE else b""
    if not footer.endswith(TABLE_MAGIC):
        raise file.damaged("it does not end as a table does")
    with blaming(file):
        handles = Scanner(footer)
        handles.varint(), handles.varint()  # skips the handle of the filters, which only speed up searches
        for _, handle in block_entries(read_block(file, handles)):
            yield from block_entries(read_block(file, Scanner(handle)))


def read_block(file: RandomAccessFile, handle: Scanner) -> bytes:
    offset, size = handle.varint(), handle.varint()
    stored = file.read(offset, size + BLOCK_TRAILER.size)
    compression, expected = BLOCK_TRAILER.unpack_from(stored, size)
    if checksum(stored[: size + 1]) != expected:
        raise MalformedError(f"the block at byte {offset} has a wrong checksum")
    if compression == PLAIN:
        return stored[:size]
    if compression != SNAPPY:
        raise MalformedError(f"it has compression {compression}, where only Snappy or none can be read")
    cramjam = library("cramjam")
    if Scanner(stored, size).varint() > SNAPPY_RATIO * size:
        raise MalformedError(f"the block at byte {offset} claims an impossible size")
    try:
        return bytes(cramjam.snappy.decompress_raw(stored[:size]))
    except cramjam.DecompressionError as error:
        raise MalformedError(f"the block at byte {offset} cannot be decompressed") from error


def block_entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as how much it shares with the one before, and the rest."""
    restarts = int.from_bytes(block[-WORD.size :], "little")
    if (end := len(block) - WORD.size * (restarts + 1)) < 0:
        raise MalformedError("a block is shorter than its index")
    entries, key = Scanner(block, end), b""
    while entries:
        shared, own, size = entries.varint(), entries.varint(), entries.varint()
        if shared > len(key):
            raise MalformedError("a key shares more than the one before it has")
        key = key[:shared] + entries.take(own)
        yield key, entries.take(size)


class TableWriter:
    BLOCK_BYTES = 1 << 16

    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.first_key, self.last_key = stream, b"", b""
        self.entries: list[bytes] = []
        self.index: list[bytes] = []
        self.size = self.waiting_bytes = 0

    def add(self, key: bytes, value: bytes) -> None:
        self.first_key, self.last_key = self.first_key or key, key
        self.entries.append(encode_entry(key, value))
        self.waiting_bytes += len(self.entries[-1])
        if self.waiting_bytes >= self.BLOCK_BYTES:
            self._end_block()

    def finish(self) -> None:
        if self.entries:
            self._end_block()
        handles = self._write_block([]) + self._write_block(self.index)
        self.size += self.stream.write(handles.ljust(FOOTER_SIZE - len(TABLE_MAGIC), b"\0") + TABLE_MAGIC)

    def _end_block(self) -> None:
        self.index.append(encode_entry(self.last_key, self._write_block(self.entries)))
        self.entries, self.waiting_bytes = [], 0

    def _write_block(self, entries: list[bytes]) -> bytes:
        """Returns the block's offset and size. Keys are stored whole, so each is a restart point."""
        starts = [0, *accumulate(map(len, entries[:-1]))]
        block = b"".join([*entries, *map(WORD.pack, [*starts, len(starts)]), bytes([PLAIN])])
        handle = varint(self.size) + varint(len(block) - 1)
        self.size += self.stream.write(block + WORD.pack(checksum(block)))
        return handle


def encode_entry(key: bytes, value: bytes) -> bytes:
    return b"".join([varint(0), varint(len(key)), varint(len(value)), key, value])
