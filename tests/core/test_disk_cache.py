"""The cache on disk may hold machine code, and nothing that happens to it may cost more than time."""

import errno
import os
import sys
from pathlib import Path

import pytest

from caffe.core import disk_cache
from caffe.core.disk_cache import DiskCache, cache_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="nothing is kept on Windows")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RECAFFE_CACHE", str(tmp_path / "home" / "cache"))
    return DiskCache("things")


def entries():
    return sorted(Path("home/cache/things").iterdir())


def test_an_entry_is_there_for_a_later_process_and_for_its_owner_alone(cache):
    cache.write("key", b"content")

    assert DiskCache("things").read("key") == b"content"
    assert cache.read("other key") is None
    assert [path.stat().st_mode & 0o777 for path in (*entries(), entries()[0].parent)] == [0o600, 0o700]


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "/home/me/.cache/recaffe"),
        ({"XDG_CACHE_HOME": "/var/mine"}, "/var/mine/recaffe"),
        ({"XDG_CACHE_HOME": "relative"}, "/home/me/.cache/recaffe"),
        ({"RECAFFE_CACHE": "~/kernels"}, "/home/me/kernels"),
        ({"RECAFFE_CACHE": ""}, "/home/me/.cache/recaffe"),
        ({"RECAFFE_CACHE": "off"}, None),
    ],
)
def test_the_folder_is_the_users_own_unless_a_setting_says_otherwise(monkeypatch, environment, expected):
    monkeypatch.setattr(os, "environ", {"HOME": "/home/me", **environment})
    assert cache_folder() == expected


def test_a_cache_that_is_off_keeps_nothing(cache, monkeypatch):
    monkeypatch.setenv("RECAFFE_CACHE", "off")
    cache.write("key", b"content")
    assert cache.read("key") is None and not os.listdir()


@pytest.mark.parametrize(
    "damage", [lambda x: x[:-1], lambda x: b"", lambda x: x + b"\0", lambda x: x[:40] + b"?" + x[41:]]
)
def test_a_damaged_entry_is_not_read_and_can_be_replaced(cache, damage):
    cache.write("key", b"some content")
    entries()[0].write_bytes(damage(entries()[0].read_bytes()))

    assert cache.read("key") is None
    cache.write("key", b"new content")
    assert cache.read("key") == b"new content"


def test_one_entry_cannot_pass_for_another(cache):
    cache.write("a", b"1"), cache.write("b", b"2")
    first, second = entries()
    first.write_bytes(second.read_bytes())

    assert [cache.read("a"), cache.read("b")] in ([None, b"2"], [b"1", None])


@pytest.mark.parametrize("bit", [0o020, 0o002])
@pytest.mark.parametrize("shared", [lambda entry: entry, lambda entry: entry.parent], ids=["file", "folder"])
def test_what_others_may_write_is_not_read(cache, shared, bit):
    cache.write("key", b"content")
    path = shared(entries()[0])
    path.chmod(path.stat().st_mode | bit)

    assert cache.read("key") is None


def test_another_users_cache_is_neither_read_nor_written(cache, monkeypatch):
    cache.write("key", b"content")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)

    cache.write("other key", b"content")
    DiskCache("more").write("key", b"content")

    assert cache.read("key") is None
    assert len(entries()) == 1 and os.listdir("home/cache") == ["things"]


@pytest.mark.parametrize(
    "make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to(Path("moved").absolute())]
)
def test_only_a_plain_file_is_read(cache, make):
    cache.write("key", b"content")
    (entry,) = entries()
    entry.rename("moved")
    make(entry)

    assert cache.read("key") is None
    cache.write("key", b"content")
    assert entries() == [entry]


def test_a_folder_that_cannot_be_made_costs_nothing(cache):
    Path("home").write_text("a file")
    cache.write("key", b"content")
    assert cache.read("key") is None


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_write_that_fails_leaves_the_old_entry_and_nothing_else(cache, monkeypatch, code):
    def fail(*names, **folders):
        raise OSError(code, os.strerror(code))

    cache.write("key", b"old")
    monkeypatch.setattr(os, "replace", fail)
    cache.write("key", b"new")

    assert cache.read("key") == b"old" and len(entries()) == 1


def test_the_oldest_entries_go_when_it_is_full_but_no_other_file(cache, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 350_000)
    for age, key in enumerate("edcba"):
        known = set(entries()) if age else set()
        cache.write(key, os.urandom(100_000))
        os.utime(*set(entries()) - known, (1e9 - age, 1e9 - age))
    (notes := entries()[0].with_name("notes.txt")).write_bytes(bytes(500_000))

    DiskCache("things").write("f", b"")

    assert [key for key in "abcdef" if cache.read(key) is not None] == list("cdef")
    assert notes.exists()
