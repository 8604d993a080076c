"""Writing a database with a report of progress, for the tools that convert data sets."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core.log import logger
from ..data.databases import WRITERS, create_database
from ..data.datums import raw_record
from ..data.storage import Record
from .flags import Parser
from .progress import progress_bar

T = TypeVar("T")

LOG_EVERY = 1000


def add_backend_flag(parser: Parser, default: str = "lmdb") -> None:
    parser.flag(
        "backend",
        f"the database's format (default: {default})",
        type=str.lower,
        choices=list(WRITERS),
        default=default,
    )


def with_progress(items: Iterable[T], total: int | None) -> Iterator[T]:
    """Yield the items, while showing a bar on a terminal, or elsewhere logging a line now and then."""
    count = 0
    with progress_bar(total, "image") as bar:
        for count, item in enumerate(items, 1):
            yield item
            bar.update()
            if bar.disable and count % LOG_EVERY == 0:
                logger.info("Processed %d files.", count)
        has_logged_all = bar.disable and count % LOG_EVERY == 0
    if not has_logged_all:
        logger.info("Processed %d files.", count)


def write_database(path: str, backend: str, records: Iterable[Record], total: int) -> None:
    with create_database(path, backend) as put:
        for key, value in with_progress(records, total):
            put(key, value)


def write_images(
    path: str, backend: str, images: NDArray[np.uint8], labels: NDArray, key_digits: int
) -> None:
    """Write images of bytes with their labels. Each key is the image's number, padded with zeros."""
    digits = max(key_digits, len(str(len(images) - 1)))
    records = (
        (b"%0*d" % (digits, number), raw_record(image, int(label)))
        for number, (image, label) in enumerate(zip(images, labels, strict=True))
    )
    write_database(path, backend, records, len(images))
