"""LMDB: a B+ tree in one file.

The library writes it, but we read it ourselves. The library maps the file, so damage kills the process, and
it refuses to open a database twice, which two layers or a fork would do.
"""

import os
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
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
READ_AHEAD = 32  # pages
# Magic, version, page size; the main tree's flags, depth, count and root; the last page and transaction.
META = struct.Struct("<4sI16xI44x4xHH24xQQQQ")
NODE = struct.Struct("<IHH")  # a value's size and its flags, or a child's number; then the key's size
PAGE_NUMBER = struct.Struct("<Q")


@dataclass(frozen=True)
class PageLayout:
    header: struct.Struct  # a page's number and kind, and where its list of nodes ends
    base: int  # where a page's offsets count from


# By the version of the data format, which is 1 for LMDB 0.9 and 3 for LMDB 1.0.
LAYOUTS = {
    1: PageLayout(struct.Struct("<Q2xHH2x"), 0),
    3: PageLayout(struct.Struct("<Q10xHH2x"), 24),
}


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

    def _find_layout(self) -> PageLayout:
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
        seen, previous = 0, b""
        for number, page in self._leaves([self.root], self.depth) if self.depth else ():
            offsets = self._nodes(number, page, LEAF)
            key_start = offsets[0] + NODE.size
            first_key = page[key_start : key_start + NODE.unpack_from(page, offsets[0])[2]]
            seen += len(offsets)
            if seen > (self.count or 0) or (first_key <= previous and not self.flags & REORDERED):
                raise self.file.damaged(f"page {number} is out of order")
            for offset in offsets[start::step]:
                yield self._record(number, page, offset)
            start, previous = start - len(offsets), first_key
            if start < 0:  # the index in the next leaf
                start %= step
        if seen != self.count:
            raise self.file.damaged(f"it holds {seen} of its {self.count} records")

    def by_number(self) -> Callable[[int], Record]:
        """Returns a function that reads the record at any index, for shuffling.

        It walks the tree once, and keeps the index of each leaf's first record.
        """
        next(self.records(self.count or 0), None)  # which checks the tree, and reads no value
        leaves, starts = [], [0]
        for number, page in self._leaves([self.root], self.depth):
            leaves.append(number)
            starts.append(starts[-1] + len(self._nodes(number, page, LEAF)))

        def read(index: int) -> Record:
            leaf = bisect_right(starts, index) - 1
            ((number, page),) = self._pages([leaves[leaf]])
            if len(offsets := self._nodes(number, page, LEAF)) != starts[leaf + 1] - starts[leaf]:
                raise self.file.damaged(f"page {number} changed while it was being read")
            return self._record(number, page, offsets[index - starts[leaf]])

        return read

    def _record(self, number: int, page: bytes, offset: int) -> Record:
        size, flags, key_size = NODE.unpack_from(page, offset)
        middle = offset + NODE.size + key_size
        key, value = page[middle - key_size : middle], page[middle : middle + size]
        if flags == BIG_VALUE and middle + PAGE_NUMBER.size <= len(page):
            value = self._overflow(PAGE_NUMBER.unpack_from(page, middle)[0], size)
        elif flags or middle + size > len(page):
            raise self.file.damaged(f"an entry of page {number} is not a plain record")
        return key, value

    def _leaves(self, numbers: list[int], depth: int) -> Iterator[tuple[int, bytes]]:
        """The number and the bytes of each leaf under these pages, which are `depth` levels high."""
        if depth == 1:
            yield from self._pages(numbers)
            return
        for number, page in self._pages(numbers):
            nodes = (NODE.unpack_from(page, offset) for offset in self._nodes(number, page, BRANCH))
            yield from self._leaves([high << 32 | low for low, high, _ in nodes], depth - 1)

    def _pages(self, numbers: list[int]) -> Iterator[tuple[int, bytes]]:
        """Reads neighbouring pages in one call, since after each call this thread takes the GIL from
        training.
        """
        size, first, span = self.page_size, 0, b""
        for index, number in enumerate(numbers):
            if not 0 <= (number - first) * size < len(span):
                last = max(n for n in numbers[index : index + READ_AHEAD] if n < number + READ_AHEAD)
                first, span = number, self.file.read(number * size, (last + 1 - number) * size)
            yield number, span[(number - first) * size : (number + 1 - first) * size]

    def _nodes(self, number: int, page: bytes, kind: int) -> Sequence[int]:
        """Checks the page, and returns the offset of each of its nodes."""
        header, base = self.layout.header, self.layout.base
        stored_number, stored_kind, end = header.unpack_from(page)
        if stored_number == number and stored_kind == kind and header.size + 2 <= end + base <= len(page):
            offsets = struct.unpack_from(f"<{(end + base - header.size) // 2}H", page, header.size)
            if min(offsets) >= end and max(offsets) + base + NODE.size <= len(page):
                return [offset + base for offset in offsets] if base else offsets
        raise self.file.damaged(f"page {number} makes no sense")

    def _overflow(self, number: int, size: int) -> bytes:
        header = self.layout.header
        pages = self.file.read(number * self.page_size, header.size + size)
        if header.unpack_from(pages)[:2] != (number, OVERFLOW):
            raise self.file.damaged(f"page {number} makes no sense")
        return pages[header.size :]


class LmdbWriter:
    COMMIT_BYTES = 16 << 20

    def __init__(self, folder: str) -> None:
        self.lmdb = import_extra("lmdb", "data", "Writing an LMDB")
        self.folder = folder
        with self._as_os_errors():
            self.environment = self.lmdb.open(
                os.fsencode(folder), map_size=1 << 20, lock=False, sync=False, mode=0o777
            )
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
            # LMDB calls any short write an I/O error. A write of our own makes the system say why.
            with open(os.path.join(self.folder, DATA_FILE), "ab") as stream:
                stream.write(bytes(1 << 20))
            raise OSError(str(error)) from error
