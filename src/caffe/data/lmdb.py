"""LMDB: a B+ tree in one file.

The library writes it, but we read it ourselves. The library maps the file, so damage kills the process, and
it refuses to open a database twice, which two layers or a fork would do.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..core.errors import ParseError, import_extra, located
from ..formats.files import refuse_stand_ins
from .storage import RandomAccessFile, Record

DATA_FILE = "data.mdb"
MAGIC = struct.pack("<I", 0xBEEFC0DE)
BRANCH, LEAF, OVERFLOW = 1, 2, 4  # kinds of page
BIG_VALUE = 1  # a node that holds the number of an overflow page
REORDERED, DUPLICATES = 0x0A, 0x04  # flags of a tree
MAX_DEPTH = 32
META = struct.Struct("<4sI16xI44x4xHH24xQQQQ")
NODE = struct.Struct("<IHH")  # a value's size and its flags, or a child's number; then the key's size
PAGE_NUMBER = struct.Struct("<Q")


@dataclass(frozen=True)
class Layout:
    header: struct.Struct  # a page's number and kind, and where its list of nodes ends
    base: int  # where a page's offsets count from


LAYOUTS = {1: Layout(struct.Struct("<Q2xHH2x"), 0), 3: Layout(struct.Struct("<Q10xHH2x"), 24)}  # 0.9 and 1.0


class Lmdb:
    """The newest committed tree, as of when it was opened. Each page is checked as it is read."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.file = RandomAccessFile(os.path.join(path, DATA_FILE) if os.path.isdir(path) else path)
        self.layout = self._find_layout()
        first = self._read_meta(0)
        newest = max(first, self._read_meta(first[0]), key=lambda meta: meta[-1])
        self.page_size, self.flags, self.depth, count, self.root, last_page, _ = newest
        self.count: int | None = count
        if self.flags & DUPLICATES:
            raise ParseError(f"the database {path} allows several values for a key, which is not supported")
        if self.depth > MAX_DEPTH or count > self.file.size // NODE.size or bool(count) != bool(self.depth):
            raise self.file.damaged(f"it is truncated, or cannot hold {count} records in {self.depth} levels")
        if self.file.size < (last_page + 1) * self.page_size:  # which is fine if only free pages are missing
            for _ in self.records():
                pass

    def _find_layout(self) -> Layout:
        start = self.file.read(0, min(self.file.size, 1024))
        with located(self.file.path):
            refuse_stand_ins(start)
        for version, layout in LAYOUTS.items():
            if start.startswith(MAGIC + struct.pack("<I", version), layout.header.size):
                return layout
        raise self.file.damaged(
            "it does not start as an LMDB of a 64-bit machine does" if start else "it is empty"
        )

    def _read_meta(self, offset: int) -> list[int]:
        magic, _, *meta = META.unpack(self.file.read(offset + self.layout.header.size, META.size))
        if magic != MAGIC or meta[0] not in (1 << bits for bits in range(8, 17)):
            raise self.file.damaged(f"its header at byte {offset} makes no sense")
        return meta

    def records(self, start: int = 0, step: int = 1) -> Iterator[Record]:
        base, seen, previous = self.layout.base, 0, b""
        for number in self._leaves(self.root, self.depth) if self.depth else ():
            page, offsets = self._page(number, LEAF)
            first_key = self._record(page, offsets[0] + base, with_value=False)[0]
            seen += len(offsets)
            if seen > (self.count or 0) or (first_key <= previous and not self.flags & REORDERED):
                raise self.file.damaged(f"page {number} is out of order")
            for offset in offsets[start::step]:
                yield self._record(page, offset + base)
            start, previous = start - len(offsets), first_key
            if start < 0:
                start %= step
        if seen != self.count:
            raise self.file.damaged(f"it holds {seen} of its {self.count} records")

    def _leaves(self, number: int, depth: int) -> Iterator[int]:
        if depth == 1:
            yield number
            return
        page, offsets = self._page(number, BRANCH)
        for offset in offsets:
            low, high, _ = NODE.unpack_from(page, offset + self.layout.base)
            yield from self._leaves(high << 32 | low, depth - 1)

    def _page(self, number: int, kind: int) -> tuple[bytes, tuple[int, ...]]:
        """A page, and the offsets of its nodes."""
        header, base, size = self.layout.header, self.layout.base, self.page_size
        page = self.file.read(number * size, size)
        stored_number, stored_kind, end = header.unpack_from(page)
        if stored_number == number and stored_kind == kind and header.size + 2 <= end + base <= size:
            offsets = struct.unpack_from(f"<{(end + base - header.size) // 2}H", page, header.size)
            if min(offsets) >= end and max(offsets) + base + NODE.size <= size:
                return page, offsets
        raise self.file.damaged(f"page {number} makes no sense")

    def _record(self, page: bytes, offset: int, with_value: bool = True) -> Record:
        size, flags, key_size = NODE.unpack_from(page, offset)
        middle = offset + NODE.size + key_size
        key = page[middle - key_size : middle]
        if not flags and middle + size <= self.page_size:
            return key, page[middle : middle + size]
        if flags == BIG_VALUE and middle + PAGE_NUMBER.size <= self.page_size:
            (number,) = PAGE_NUMBER.unpack_from(page, middle)
            return key, self._overflow(number, size) if with_value else b""
        raise self.file.damaged(f"an entry of page {PAGE_NUMBER.unpack_from(page)[0]} is not a plain record")

    def _overflow(self, number: int, size: int) -> bytes:
        header, offset = self.layout.header, number * self.page_size
        if header.unpack(self.file.read(offset, header.size))[:2] != (number, OVERFLOW):
            raise self.file.damaged(f"page {number} makes no sense")
        return self.file.read(offset + header.size, size)


class LmdbWriter:
    COMMIT_BYTES = 16 << 20

    def __init__(self, folder: str) -> None:
        self.lmdb = import_extra("lmdb", "data", "Writing an LMDB")
        with self._as_os_errors():
            self.environment = self.lmdb.open(folder, map_size=1 << 20, lock=False, sync=False, mode=0o777)
        self.waiting: list[Record] = []
        self.waiting_bytes = 0

    def put(self, key: bytes, value: bytes) -> None:
        self.waiting.append((key, value))
        self.waiting_bytes += len(key) + len(value)
        if self.waiting_bytes > self.COMMIT_BYTES:
            self._commit()

    def finish(self) -> None:
        self._commit()
        with self._as_os_errors():
            self.environment.sync(True)

    def close(self) -> None:
        self.environment.close()

    def _commit(self) -> None:
        with self._as_os_errors():
            while self.waiting:
                try:
                    with self.environment.begin(write=True) as transaction:
                        transaction.cursor().putmulti(self.waiting, append=True)
                    self.waiting, self.waiting_bytes = [], 0
                except self.lmdb.MapFullError:  # some systems allocate the whole map, so it grows as needed
                    self.environment.set_mapsize(2 * self.environment.info()["map_size"])

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except self.lmdb.Error as error:
            raise OSError(str(error)) from error
