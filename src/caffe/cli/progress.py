"""Progress bars, which show only on a terminal."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..core import log


@contextmanager
def progress_bar(total: int | None, unit: str, start: int = 0) -> Iterator[tqdm]:
    """While it shows, the log's lines scroll by above it."""
    with tqdm(total=total, initial=start, unit=unit, disable=None, dynamic_ncols=True, leave=False) as bar:
        if bar.disable:
            yield bar
            return

        def above_bar(record: logging.LogRecord) -> bool:
            bar.write(log.console.format(record), sys.stderr)
            return False

        log.console.addFilter(above_bar)
        try:
            yield bar
        finally:
            log.console.removeFilter(above_bar)
