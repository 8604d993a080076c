"""LevelDB: sorted tables and a log of recent writes, listed by a manifest.

No binding has wheels for every platform, and opening a database with one rewrites its folder. This reader
changes nothing. The writer does not compress, because many builds of Caffe cannot read Snappy.
"""

import heapq
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from ..core.errors import FileError, ParseError
from ..core.log import logger
from ..formats.files import reason, writing
from ..formats.wire import varint
from .leveldb_files import (
    MalformedError,
    Scanner,
    TableWriter,
    blaming,
    encode_log,
    read_log,
    read_table,
    sized,
)
from .storage import RandomAccessFile, Record

CURRENT = "CURRENT"  # the file that names the manifest
BYTEWISE = b"leveldb.BytewiseComparator"
COMPARATOR, LOG_NUMBER, NEXT_FILE, LAST_SEQUENCE, COMPACTED, DELETED_FILE, NEW_FILE = range(1, 8)
PREVIOUS_LOG = 9
DELETION, VALUE = 0, 1
TAG_SIZE = 8  # a table's keys end in their write's sequence number and kind
LAST_LEVEL = 6

# A key, its tag and its value. The tag is negated so that the newest write of a key sorts first.
KeyVersion = tuple[bytes, int, bytes]


class Table(NamedTuple):
    level: int
    first_key: bytes
    number: int
    size: int


@dataclass
class Manifest:
    """Which files make up the database. The manifest file is a log of edits to this state."""

    tables: dict[tuple[int, int], Table] = field(default_factory=dict)
    numbers: dict[int, int] = field(default_factory=dict)  # by their tags

    def apply(self, edit: Scanner) -> None:
        while edit:
            if (tag := edit.varint()) == COMPARATOR:
                if (name := edit.sized()) != BYTEWISE:
                    raise MalformedError(f"its keys are in an order of its own, {name[:100]!r}")
            elif tag in (LOG_NUMBER, NEXT_FILE, LAST_SEQUENCE, PREVIOUS_LOG):
                self.numbers[tag] = edit.varint()
            elif tag == COMPACTED:
                _level, _key = edit.varint(), edit.sized()
            elif tag == DELETED_FILE:
                self.tables.pop((edit.varint(), edit.varint()), None)
            elif tag == NEW_FILE:
                level, number, size = edit.varint(), edit.varint(), edit.varint()
                first, _last = edit.sized(), edit.sized()
                self.tables[level, number] = Table(level, first[:-TAG_SIZE], number, size)
            else:
                raise MalformedError(f"it has an entry of the unknown kind {tag}")


class LevelDb:
    def __init__(self, path: str) -> None:
        self.path, self.folder = path, os.path.abspath(path)  # tables are opened when they are reached
        self.count: int | None = None
        try:
            sizes = {entry.name: entry.stat().st_size for entry in os.scandir(path)}
        except OSError as error:
            raise FileError(f"Could not open database {path}: {reason(error)}") from error
        manifest = self._read_manifest()
        self.runs = [
            [self._find(table, sizes) for table in run] for run in sorted_runs(manifest.tables.values())
        ]
        self.logs = [WriteLog(self._open(name)) for name in self._live_logs(manifest, sizes)]

    def _open(self, name: str) -> RandomAccessFile:
        return RandomAccessFile(os.path.join(self.folder, name))

    def _read_manifest(self) -> Manifest:
        current, manifest = self._open(CURRENT), Manifest()
        if not (name := re.fullmatch(rb"(MANIFEST-\d+)\s*", current.read(0, min(current.size, 100)))):
            raise current.damaged("it does not name a manifest")
        file = self._open(name[1].decode())
        with blaming(file):
            for message in read_log(file):
                manifest.apply(Scanner(message))
        if LOG_NUMBER not in manifest.numbers:
            raise file.truncated()
        return manifest

    def _find(self, table: Table, sizes: dict[str, int]) -> str:
        names = [f"{table.number:06}.{extension}" for extension in ("ldb", "sst")]
        name = next((name for name in names if name in sizes), names[0])
        if sizes.get(name) != table.size:
            found = f"has {sizes[name]} of its {table.size} bytes" if name in sizes else "is missing"
            raise ParseError(f"the database {self.path} is damaged or truncated: {name} {found}")
        return name

    def _live_logs(self, manifest: Manifest, names: Iterable[str]) -> list[str]:
        first, previous = manifest.numbers[LOG_NUMBER], manifest.numbers.get(PREVIOUS_LOG)
        logs = {int(name[:-4]): name for name in names if re.fullmatch(r"[0-9]+\.log", name)}
        if first and first not in logs:  # tools that copy folders often leave out *.log
            logger.warning(
                "The database %s lacks %06d.log, which holds its newest records.", self.path, first
            )
        return [name for number, name in logs.items() if number >= first or number == previous]

    def records(self, start: int = 0, step: int = 1) -> Iterator[Record]:
        runs = [chain.from_iterable(map(self._table_entries, run)) for run in self.runs]
        previous, count = None, 0
        for key, tag, value in heapq.merge(*runs, *self.logs):
            if previous is not None and key < previous:
                raise ParseError(f"the database {self.path} is damaged: its keys are out of order")
            if key != previous and -tag & 0xFF == VALUE:
                if count == start:
                    yield key, value
                    start += step
                count += 1
            previous = key
        if self.count not in (None, count):
            raise ParseError(f"the database {self.path} changed while it was being read")
        self.count = count

    def _table_entries(self, name: str) -> Iterator[KeyVersion]:
        file = self._open(name)
        for key, value in read_table(file):
            if len(key) < TAG_SIZE or key[-TAG_SIZE] not in (DELETION, VALUE):
                raise file.damaged("an entry is neither a value nor a deletion")
            yield key[:-TAG_SIZE], -int.from_bytes(key[-TAG_SIZE:], "little"), value


def sorted_runs(tables: Iterable[Table]) -> list[list[Table]]:
    """Groups tables that can be read one after another: each level's, but at level 0 they may overlap."""
    runs = groupby(sorted(tables), lambda table: (table.level, 0 if table.level else table.number))
    return [list(run) for _, run in runs]


class WriteLog:
    """The writes that are in no table yet, in the order of their keys.

    Caffe leaves up to 256 MB here. It nearly always wrote them in order, and then they are streamed.
    Otherwise they are sorted in memory.
    """

    def __init__(self, file: RandomAccessFile) -> None:
        self.file = file
        in_order = all(a < b for a, b in pairwise(self._as_written()))
        self.held = None if in_order else sorted(self._as_written())

    def __iter__(self) -> Iterator[KeyVersion]:
        return self._as_written() if self.held is None else iter(self.held)

    def _as_written(self) -> Iterator[KeyVersion]:
        with blaming(self.file):
            for batch in map(Scanner, read_log(self.file)):
                first, count = (int.from_bytes(batch.take(size), "little") for size in (8, 4))
                for sequence in range(first, first + count):
                    if (kind := batch.varint()) not in (DELETION, VALUE):
                        raise MalformedError("an entry is neither a value nor a deletion")
                    yield batch.sized(), -(sequence << 8 | kind), batch.sized() if kind == VALUE else b""
                if batch:
                    raise MalformedError(f"a batch holds more than its {count} entries")


class LevelDbWriter:
    """Its tables go to the last level, so that LevelDB finds nothing to compact."""

    TABLE_BYTES = 64 << 20
    MANIFEST_NUMBER = 1

    def __init__(self, folder: str) -> None:
        self.folder, self.number, self.sequence = folder, self.MANIFEST_NUMBER, 0
        self.table: TableWriter | None = None
        self.edits = [varint(COMPARATOR) + sized(BYTEWISE)]

    def put(self, key: bytes, value: bytes) -> None:
        if self.table is None:
            self.number += 1
            self.table = TableWriter(open(os.path.join(self.folder, f"{self.number:06}.ldb"), "xb"))  # noqa: SIM115
        self.sequence += 1
        self.table.add(key + (self.sequence << 8 | VALUE).to_bytes(TAG_SIZE, "little"), value)
        if self.table.size >= self.TABLE_BYTES:
            self._end_table(self.table)

    def finish(self) -> None:
        if self.table is not None:
            self._end_table(self.table)
        numbers = LOG_NUMBER, 0, NEXT_FILE, self.number + 1, LAST_SEQUENCE, self.sequence
        manifest = f"MANIFEST-{self.MANIFEST_NUMBER:06}"
        log = encode_log([*self.edits, b"".join(map(varint, numbers))])
        for name, contents in (manifest, log), (CURRENT, f"{manifest}\n".encode()):
            with writing(os.path.join(self.folder, name)) as stream:
                stream.write(contents)

    def close(self) -> None:
        if self.table is not None:
            self.table.stream.close()
            self.table = None

    def _end_table(self, table: TableWriter) -> None:
        table.finish()
        table.stream.flush()
        os.fsync(table.stream.fileno())
        self.close()
        numbers = b"".join(map(varint, [NEW_FILE, LAST_LEVEL, self.number, table.size]))
        self.edits.append(numbers + sized(table.first_key) + sized(table.last_key))
