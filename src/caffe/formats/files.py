"""Reading files within limits, and writing them whole."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from ..core import limits
from ..core.errors import FileError, LimitError, ParseError, located

FilePath = str | os.PathLike[str]

WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*<(!--|(!doctype|\?xml|html|head|body|meta|title|script|div|h1|center|br)[\s/>])",
    re.I,
)
ARCHIVES = {
    b"PK\x03\x04": "zip",
    b"\x1f\x8b\x08": "gzip",
    b"7z\xbc\xaf": "7z",
    b"Rar!\x1a": "RAR",
    b"\xfd7zXZ": "xz",
}
LFS_POINTER = b"version https://git-lfs"


def reason(error: OSError | ValueError) -> str:
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def reading(path: FilePath) -> Iterator[BinaryIO]:
    """Opens a file to read. Errors that are raised in the block get its name."""
    name = os.fsdecode(path)
    try:
        stream = open(name, "rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        raise FileError(f"Could not open file {name}: {reason(error)}") from error
    with stream, located(name):
        try:
            yield stream
        except OSError as error:
            raise FileError(f"could not be read: {reason(error)}") from error


def read_bytes(path: FilePath, limit: int) -> bytes:
    with reading(path) as stream:
        data = bytearray()
        # A pipe or a device reports no size, so the limit is also checked while reading.
        while max(os.fstat(stream.fileno()).st_size, len(data)) <= limit:
            if not (chunk := stream.read(1 << 20)):
                return bytes(data)
            data += chunk
        raise LimitError(f"the file is larger than the limit of {limit >> 20} MB")


def decode(data: bytes) -> str:
    """Decodes UTF-8 with any line ends. Other bytes survive as surrogates, as they do in file names."""
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The number and the stripped text of each line of a list that is not blank."""
    data = read_bytes(path, limits.LIST_BYTES)
    with located(os.fsdecode(path)):
        refuse_stand_ins(data)
    for number, line in enumerate(decode(data).split("\n"), 1):
        if "\0" in line:
            raise ParseError(
                "this is not UTF-8 text",
                hint="If the file is in UTF-16, save it as UTF-8.",
                place=f"{os.fsdecode(path)}, line {number}",
            )
        if text := line.strip():
            yield number, text


def refuse_stand_ins(start: bytes) -> None:
    """Refuses what a failed download leaves in a file's place: a web page, an LFS pointer or an archive."""
    if WEB_PAGE.match(start[:1024]):
        raise ParseError("this is a web page", hint="Download the file again, from its raw or direct link.")
    if start.startswith(LFS_POINTER):
        raise ParseError("this is a Git LFS pointer, not the file itself", hint="Run: git lfs pull")
    for signature, kind in ARCHIVES.items():
        if start.startswith(signature):
            raise ParseError(f"this is a {kind} archive", hint="Unpack it, and give the file that is inside.")


@contextmanager
def writing(path: FilePath) -> Iterator[BinaryIO]:
    """Opens a file that gets its name only once it is whole on disk. Until then an older one is intact."""
    name = os.fsdecode(path)
    if "\0" in name:
        raise FileError(f"Could not write file {name!r}: no name may hold a zero byte")
    try:
        if os.path.exists(name) and not os.path.isfile(name):  # a pipe or a device must not be replaced
            with open(name, "wb") as stream:
                yield stream
        else:
            with replacing(os.path.realpath(name)) as stream:
                yield stream
    except OSError as error:
        raise FileError(f"Could not write file {name}: {reason(error)}") from error


@contextmanager
def replacing(name: str) -> Iterator[BinaryIO]:
    folder = os.path.dirname(name)
    temporary = os.path.join(folder, f".caffe-{os.urandom(6).hex()}.partial")
    try:
        with open(temporary, "x+b") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(OSError):
            os.chmod(temporary, stat.S_IMODE(os.stat(name).st_mode))  # a file that was private stays so
        os.replace(temporary, name)
    finally:
        with suppress(OSError):
            os.remove(temporary)
    sync_folder(folder)


def sync_folder(folder: str) -> None:
    """Make a rename last through a power cut, where the system allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
