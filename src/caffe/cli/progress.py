"""Progress bars, which show only on a terminal."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..core import log


@contextmanager
def progress_bar(total: int | None, unit: str, start: int = 0) -> Iterator[tqdm]:
    """Show a bar, and print the log's lines above it so that they do not break it."""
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
