"""Every format that the data modules parse, with sound samples. Mutation tests and the fuzzer share them."""

import shutil
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
from data.samples import CAFFES_FILES, RECORDED, datum, pixels, write_lmdb

from caffe.core.errors import CaffeError
from caffe.data import benchmark_sets, databases, datums, images, leveldb_files, lists
from caffe.data.storage import RandomAccessFile


@dataclass
class Format:
    samples: Callable[[Path], list[bytes]]  # these two may use the folder that they are given
    read: Callable[[Path, bytes], object]

    def survives(self, folder: Path, data: bytes) -> None:
        with suppress(CaffeError):
            self.read(folder, data)


def files(*paths):
    return lambda folder: [path.read_bytes() for path in paths]


def replace(path, data):
    path.unlink(missing_ok=True)  # some file systems flush a file that is overwritten, which is slow
    path.write_bytes(data)


def from_file(read):
    def read_bytes(folder, data):
        replace(folder / "input", data)
        return read(str(folder / "input"))

    return read_bytes


def read_database(path):
    database = databases.open_database(path)
    return list(database.records()), databases.Cursor(database).read(range(5, 17, 3))


def lmdb_samples(folder):
    """The second has branch and overflow pages."""
    write_lmdb(folder / "deep", [(b"%03d" % n, bytes(3000 if n == 4 else 700)) for n in range(9)])
    return [(path / "data.mdb").read_bytes() for path in (RECORDED / "lmdb", folder / "deep")]


class AnyChecksum:
    """Lets damage through to the parsers behind the checksums."""

    def __eq__(self, other):
        return True


def leveldb_file(database, name):
    def read(folder, data):
        if not (copy := folder / database).exists():
            shutil.copytree(CAFFES_FILES / database, copy, copy_function=shutil.copyfile)
        replace(copy / name, data)
        with mock.patch.object(leveldb_files, "checksum", lambda data: AnyChecksum()):
            if name.endswith(".ldb"):  # the database refuses one of another size unread
                list(leveldb_files.read_table(RandomAccessFile(str(copy / name))))
            return read_database(copy)

    return Format(files(CAFFES_FILES / database / name), read)


def datum_samples(folder):
    encoded = datums.Datum(data=(RECORDED / "images/alpha.png").read_bytes(), encoded=True)
    return [
        datum(pixels(2, 3, 4), 300),
        datums.float_record(np.ones((1, 2, 3), np.float32)),
        encoded.SerializeToString(),
    ]


def read_datum(folder, data):
    """The path for whole batches must agree with the one for single records."""
    stacked = datums.stack_plain([data, data])
    try:
        image = datums.datum_image(parsed := datums.parse_datum(data))
    except CaffeError:
        assert stacked is None
        raise
    assert stacked is None or (np.array_equal(stacked[0][1], image) and stacked[1][1] == parsed.label)


def read_image(folder, data):
    return [images.decode_image(data, colors) for colors in ("color", "gray", "stored")]


FORMATS = {
    "lmdb": Format(lmdb_samples, from_file(read_database)),
    "leveldb_log": leveldb_file("table_leveldb", "000009.log"),
    "leveldb_manifest": leveldb_file("table_leveldb", "MANIFEST-000007"),
    "leveldb_table": leveldb_file("table_leveldb", "000008.ldb"),
    "leveldb_snappy": leveldb_file("snappy_leveldb", "000005.ldb"),
    "datum": Format(datum_samples, read_datum),
    "image": Format(files(*sorted((RECORDED / "images").iterdir())), read_image),
    "image_list": Format(files(CAFFES_FILES / "sizes.txt"), from_file(lists.read_image_list)),
    "window_file": Format(files(CAFFES_FILES / "windows.txt"), from_file(lists.read_window_file)),
    "idx": Format(
        lambda folder: [struct.pack(">4I", 2051, 2, 3, 4) + bytes(24)],
        from_file(lambda path: benchmark_sets.read_idx(path, 3, "images")),
    ),
}
