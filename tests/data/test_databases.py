import os
import shutil
import struct
import tracemalloc
from pathlib import Path

import lmdb
import pytest
from data.samples import (
    CAFFES_FILES,
    RECORDED,
    batches,
    datum,
    pixels,
    read_lmdb,
    source,
    write_images,
    write_lmdb,
)
from numpy.testing import assert_array_equal

from caffe import CaffeError
from caffe.data.databases import Cursor, create_database, open_database
from caffe.data.leveldb import LevelDbWriter
from caffe.data.leveldb_files import encode_log

BACKENDS = ["lmdb", "leveldb"]


def uneven_records(count):
    """Long keys make a deep tree, and long values overflow its pages."""
    return [(b"%05d" % n * 50, bytes([n % 251]) * [0, 9, 700, 2030, 9000][n % 5]) for n in range(count)]


def create(path, backend, records):
    with create_database(path, backend) as put:
        for record in records:
            put(*record)


def copy(name, to="db"):
    shutil.copytree(name, to, copy_function=shutil.copyfile, dirs_exist_ok=True)


@pytest.mark.parametrize("options", [{}, {"subdir": False}, {"lib_version": 1}], ids=str)
def test_an_lmdb_reads_as_the_library_reads_it_after_many_changes(options):
    if "lib_version" in options and int(lmdb.__version__.split(".")[0]) < 3:
        pytest.skip("this version of the library cannot write LMDB 1.0")
    records = dict(uneven_records(600))
    write_lmdb("db", reversed(records.items()), **options)
    with lmdb.open("db", map_size=1 << 30, sync=False, **options) as env:
        for key in list(records)[::7]:
            with env.begin(write=True) as change:
                change.delete(key)
                del records[key]
        assert env.stat()["depth"] > 2
        assert list(open_database("db").records()) == list(records.items())


def test_the_library_reads_our_lmdb_once_its_map_has_grown():
    create("db", "lmdb", records := uneven_records(1500))
    assert read_lmdb("db") == records


def test_a_leveldb_of_many_tables_keeps_its_records(monkeypatch):
    monkeypatch.setattr(LevelDbWriter, "TABLE_BYTES", 100_000)
    create("db", "leveldb", records := uneven_records(400))
    assert len(list(Path("db").glob("*.ldb"))) > 3
    assert list(open_database("db").records()) == records


def test_the_newest_write_of_a_leveldb_wins():
    copy(CAFFES_FILES / "snappy_leveldb")
    (deleted, _), (changed, _), *rest = open_database("db").records()
    delete = b"\0%c%s" % (len(deleted), deleted)

    def put(key, value):
        return b"\1%c%s%c%s" % (len(key), key, len(value), value)

    writes = [put(changed, b"old"), delete, put(changed, b"new"), *[put(b"z", b"x" * 100)] * 700]
    Path("db/000006.log").write_bytes(encode_log([struct.pack("<QI", 100, len(writes)) + b"".join(writes)]))
    assert list(open_database("db").records()) == [(changed, b"new"), *rest, (b"z", b"x" * 100)]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("start", "step"), [(0, 1), (22, 1), (1, 2), (1000, 3), (5, 23), (7, 50)])
def test_a_cursor_reads_any_slice_of_the_endless_sequence(backend, start, step):
    create("db", backend, records := uneven_records(23))
    cursor, numbers = Cursor(open_database("db")), range(start, start + 60 * step, step)
    for part in numbers[:25], numbers[25:], numbers[3:9]:
        assert cursor.read(part) == [records[number % 23] for number in part]


@pytest.mark.parametrize("name", BACKENDS)
def test_the_format_is_detected_and_reading_writes_nothing(name, build_net):
    copy(RECORDED / name)
    before = {path: path.read_bytes() for path in Path("db").iterdir()}
    for backend in "", "backend: LMDB", "backend: LEVELDB":
        assert_array_equal(batches(build_net(source("Data", "db", 1, backend)), 4), [3, -1, 300, 3])
    assert {path: path.read_bytes() for path in Path("db").iterdir()} == before


def test_an_empty_leveldb_that_caffe_left_in_an_lmdb_is_passed_over(build_net):
    copy(RECORDED / "lmdb")
    copy(RECORDED / "leveldb")
    Path("db/000003.log").write_bytes(b"")
    assert build_net(source("Data", "db", 3)).forward()["data"].shape == (3, 3, 11, 12)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: None, "database db: No such file"),
        (lambda: os.mkdir("db"), "database db: the folder holds neither"),
        (lambda: write_lmdb("db", []), "database db is empty"),
        (lambda: create("db", "leveldb", []), "database db is empty"),
        (lambda: Path("db").write_text("a.png 1\n"), "db is damaged: it does not start as an LMDB"),
        (
            lambda: Path("db").write_text("version https://git-lfs.github.com/spec/v1"),
            "db: this is a Git LFS",
        ),
    ],
)
def test_a_missing_or_empty_database_is_named(make, message, build_net):
    make()
    with pytest.raises(CaffeError, match=message):
        build_net(source("Data", "db", 1))


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_truncated_database_is_refused_when_it_is_opened(backend):
    create("db", backend, uneven_records(100))
    largest = max(Path("db").iterdir(), key=os.path.getsize)
    os.truncate(largest, largest.stat().st_size * 3 // 4)
    with pytest.raises(CaffeError, match=r"db.* truncated"):
        open_database("db")


def test_an_lmdb_that_shrinks_while_it_is_read_is_an_error(build_net):
    write_images("db", pixels(300, 1, 28, 28))
    net = build_net(source("Data", "db", 8))
    os.truncate("db/data.mdb", 20_000)
    with pytest.raises(CaffeError, match=r'layer "in".*data.mdb is damaged: it is truncated'):
        batches(net, 40)


def test_a_leveldb_log_that_is_cut_or_missing_is_reported(warnings_logged):
    copy(CAFFES_FILES / "table_leveldb")
    os.truncate("db/000009.log", 100)
    with pytest.raises(CaffeError, match=r"000009.log is damaged: it is truncated"):
        open_database("db")
    os.remove("db/000009.log")
    open_database("db")
    assert "lacks 000009.log" in warnings_logged[0]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_database_that_is_not_finished_leaves_nothing(backend):
    with pytest.raises(CaffeError, match="keys must rise"):
        create("db", backend, [(b"b", b"1"), (b"a", b"2")])
    assert os.listdir() == []


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_larger_database_needs_no_more_memory(backend):
    def peak(count):
        create(f"db{count}", backend, ((b"%08d" % n, datum(image)) for n in range(count)))
        tracemalloc.start()
        cursor = Cursor(open_database(f"db{count}"))
        for start in range(0, count, 50):
            cursor.read(range(start, start + 50))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    image = pixels(1, 28, 28)
    assert peak(10_000) < 1.5 * peak(1000)
