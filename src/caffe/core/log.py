"""The log, in glog's format, because people's tools parse it."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

LEVELS = (logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL)  # by glog's number
LETTERS = dict(zip(LEVELS, "IWEF", strict=True))

logger = logging.getLogger("caffe")
setup = logger.getChild("setup")  # the many lines that describe a net while it is built


class Block(str):
    """An argument whose line breaks are meant. In any other they are escaped, so no name can forge a line."""


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


class GlogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        arguments = tuple(printable(x) if type(x) is str else x for x in record.args or ())
        message = record.msg % arguments if arguments else record.msg
        clock = time.strftime("%m%d %H:%M:%S", time.localtime(record.created))
        return (
            f"{LETTERS.get(record.levelno, 'I')}{clock}.{int(record.created % 1 * 1e6):06d} "
            f"{threading.get_native_id():5d} {record.filename}:{record.lineno}] {message}"
        )


class Console(logging.Handler):
    """Writes to whatever `sys.stderr` is at the time, so that redirecting it works."""

    def emit(self, record: logging.LogRecord) -> None:
        encoding = getattr(sys.stderr, "encoding", None) or "utf-8"
        line = self.format(record).encode(encoding, "backslashreplace").decode(encoding)
        try:
            print(line, file=sys.stderr, flush=True)
        except OSError:  # a closed pipe must not end a training run
            self.handleError(record)


class LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """A full disk ends this copy of the log, with one line that says so."""
        if not isinstance(error := sys.exception(), OSError):
            return super().handleError(record)
        logger.removeHandler(self)
        with suppress(OSError):  # closing tries the failed write again
            self.close()
        logger.warning("Cannot write %s: %s", self.baseFilename, error.strerror)


def set_level(level: int) -> None:
    """Hide everything below glog's level: 0 is info, 1 warning, 2 error and 3 fatal."""
    logger.setLevel(LEVELS[min(max(level, 0), len(LEVELS) - 1)])


@contextmanager
def quiet(when: bool = True) -> Iterator[None]:
    """Hide the info lines of this block."""
    level = logger.level
    logger.setLevel(max(level, logging.WARNING) if when else level)
    try:
        yield
    finally:
        logger.setLevel(level)


def init_log(level: int | None = None, stderr: bool = True) -> None:
    """Hide log lines below glog's `level`: 0 is info, 1 warning and 2 error. `stderr` is ignored."""
    if level is not None:
        set_level(level)


def log_message(message: str) -> None:
    """Write a script's own line to the log."""
    logger.info("%s", Block(message), stacklevel=2)


def copy_to_folder(folder: str) -> None:
    """Also write the log to a new file in this folder, with a link to it named caffe.INFO."""
    name = f"caffe.log.INFO.{time.strftime('%Y%m%d-%H%M%S')}.{os.getpid()}"
    try:
        handler = LogFile(os.path.join(folder, name), encoding="utf-8", errors="backslashreplace")
        handler.setFormatter(GlogFormatter())
        logger.addHandler(handler)
        link = os.path.join(folder, f"{name}.link")
        os.symlink(name, link)
        os.replace(link, os.path.join(folder, "caffe.INFO"))
    except OSError as error:
        logger.warning("Cannot write %s: %s", error.filename, error.strerror)


def level_in_environment() -> int:
    level = os.environ.get("GLOG_minloglevel", "")  # noqa: SIM112
    return min(int(level), len(LEVELS) - 1) if level.isdecimal() else 0


@cache
def warn_once(message: str) -> None:
    logger.warning("%s", message, stacklevel=2)


console = Console()
console.setFormatter(GlogFormatter())
logger.addHandler(console)
logger.propagate = False
set_level(level_in_environment())
if _folder := os.environ.get("GLOG_log_dir"):  # noqa: SIM112
    copy_to_folder(_folder)
