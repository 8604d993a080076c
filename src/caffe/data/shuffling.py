"""A database's records, in a new order for each epoch."""

from collections.abc import Callable
from functools import lru_cache

from ..core import limits
from ..core.errors import LimitError
from .lmdb import Lmdb
from .share import Share, shuffled
from .storage import Database, Record


class ShuffledRecords:
    def __init__(self, database: Database) -> None:
        self._record = database.by_number() if isinstance(database, Lmdb) else in_memory(database)
        self._count, self._order = database.count or 0, lru_cache(maxsize=1)(shuffled)

    def read(self, share: Share) -> list[Record]:
        records = []
        for number in share.numbers:
            epoch, index = divmod(number, self._count)
            order = self._order(self._count, share.seed, epoch)
            records.append(self._record(int(order[index])))
        return records


def in_memory(database: Database) -> Callable[[int], Record]:
    """Reads all records into memory, since a LevelDB can only be read in order. Returns a getter by index."""
    records, size = [], 0
    for record in database.records():
        if (size := size + len(record[1])) > limits.SHUFFLED_BYTES:
            raise LimitError(
                f"the LevelDB {database.path} is too large to shuffle: over {limits.SHUFFLED_BYTES} bytes",
                hint="An LMDB of any size can be shuffled.",
            )
        records.append(record)
    return records.__getitem__
