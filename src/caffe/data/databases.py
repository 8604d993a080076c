"""Opening, creating and cycling through databases of either format."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice

from ..core.errors import DataError, FileError, SettingError
from ..formats.files import FilePath, reason, sync_folder
from .leveldb import CURRENT, LevelDb, LevelDbWriter
from .lmdb import DATA_FILE, Lmdb, LmdbWriter
from .storage import Database, Record, Writer

WRITERS: dict[str, Callable[[str], Writer]] = {"lmdb": LmdbWriter, "leveldb": LevelDbWriter}
KEY_BYTES = 511  # LMDB's limit


def open_database(path: FilePath, backend: str = "lmdb") -> Database:
    """Opens a database, and refuses an empty one. `backend` matters only if the folder has both formats."""
    name = os.fsdecode(path)
    if not os.path.exists(name):
        raise FileError(f"Could not open database {name}: No such file or directory")
    check_backend(backend)
    is_lmdb = os.path.isfile(name) or os.path.exists(os.path.join(name, DATA_FILE))
    is_leveldb = os.path.exists(os.path.join(name, CURRENT))
    if not (is_lmdb or is_leveldb):
        raise FileError(f"Could not open database {name}: the folder holds neither an LMDB nor a LevelDB")
    readers: list[Callable[[str], Database]] = [Lmdb] * is_lmdb + [LevelDb] * is_leveldb
    # Given the wrong backend, Caffe leaves an empty database of that format beside the real one.
    for reader in readers if backend.lower() == "lmdb" else reversed(readers):
        database = reader(name)
        if next(database.records(), None) is not None:
            return database
    raise DataError(f"the database {name} is empty")


def check_backend(backend: str) -> None:
    if backend.lower() not in WRITERS:
        raise SettingError(f'there is no backend "{backend}": the choices are {" and ".join(WRITERS)}')


class Cursor:
    """Reads a database as if it repeated without end. Going on from the previous read costs no search."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._ahead: dict[tuple[int, int], Iterator[Record]] = {}  # at most one, by its start and step

    def read(self, numbers: range) -> list[Record]:
        # The iterator is taken out while it runs, so that an error or a fork leaves no broken one behind.
        ahead, self._ahead = self._ahead, {}
        start, step = numbers.start, numbers.step
        records = ahead.get((start, step)) or endless(self.database, start, step)
        found = list(islice(records, len(numbers)))
        self._ahead = {(start + len(numbers) * step, step): records}
        return found


def endless(database: Database, start: int, step: int) -> Iterator[Record]:
    """Every `step`th record from `start` on, wrapping around at the end."""
    while True:
        start = start % database.count if database.count else start
        yield from database.records(start, step)
        assert database.count
        start -= database.count
        if start < 0:
            start %= step


def record_name(database: Database, key: bytes) -> str:
    return f'record "{key[:100].decode(errors="backslashreplace")}" of {database.path}'


@contextmanager
def create_database(path: FilePath, backend: str) -> Iterator[Callable[[bytes, bytes], None]]:
    """Yields `put(key, value)`, whose keys must rise. The new folder gets its name only once it is whole."""
    name = os.fsdecode(path)
    check_backend(backend)
    if os.path.lexists(name):
        raise FileError(
            f"Could not create database {name}: it exists", hint="Remove it, or choose another name."
        )
    parent = os.path.dirname(os.path.abspath(name))
    temporary, last_key = os.path.join(parent, f".caffe-{os.urandom(6).hex()}.partial"), b""

    def put(key: bytes, value: bytes) -> None:
        nonlocal last_key
        key = key[:KEY_BYTES]
        if key <= last_key:
            raise DataError(f"keys must rise, but {key!r} follows {last_key!r}", place=name)
        writer.put(key, value)
        last_key = key

    try:
        os.mkdir(temporary)
        with closing(WRITERS[backend.lower()](temporary)) as writer:
            yield put
            writer.finish()
        sync_folder(temporary)
        os.rename(temporary, name)
    except OSError as error:
        raise FileError(f"Could not write database {name}: {reason(error)}") from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
    sync_folder(parent)
