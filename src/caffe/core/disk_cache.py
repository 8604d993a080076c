"""Results that are kept on disk for later processes. Whatever goes wrong with them costs only time.

An entry may hold machine code. So it is read only if its folder and its file are this user's own, and nobody
else may write to either. Where the system cannot tell that, as on Windows, nothing is kept.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

SETTING = "RECAFFE_CACHE"  # the environment variable that names another folder, or is "off"
MAX_BYTES = 64 << 20
WRITES_BETWEEN_TRIMS = 64
CHECKSUM_BYTES = 32
OWN_NAMES = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{16})?")  # entries, and those that are being written


def cache_folder() -> str | None:
    chosen = os.environ.get(SETTING)
    if chosen == "off" or not hasattr(os, "geteuid"):
        return None
    if chosen:
        return os.path.abspath(os.path.expanduser(chosen))
    usual = os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")
    return next((os.path.join(folder, "recaffe") for folder in usual if os.path.isabs(folder)), None)


def is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def make_folder(path: str) -> None:
    """It makes none in another user's folder, where `sudo` would leave one that its owner cannot use."""
    parent = os.path.dirname(path)
    if not os.path.lexists(parent):
        make_folder(parent)
    status = os.stat(parent)
    if status.st_uid == os.geteuid() or status.st_mode & stat.S_IWOTH:
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)


class DiskCache:
    """A subfolder of the cache folder, with a file for each key."""

    def __init__(self, name: str) -> None:
        self._name, self._writes = name, 0

    def read(self, key: str) -> bytes | None:
        name = sha256(key.encode()).hexdigest()
        with suppress(OSError), self._folder() as folder:
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            try:
                status = os.fstat(descriptor)
                is_sound = is_private(status) and stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES
                stored = os.read(descriptor, status.st_size) if is_sound else b""
            finally:
                os.close(descriptor)
            if stored[:CHECKSUM_BYTES] == checksum(name, content := stored[CHECKSUM_BYTES:]):
                return content
        return None

    def write(self, key: str, content: bytes) -> None:
        """A reader finds the whole entry or none, even while several processes write it."""
        name = sha256(key.encode()).hexdigest()
        draft = f"{name}.{os.urandom(8).hex()}"
        with suppress(OSError), self._folder(create=True) as folder:
            if self._writes % WRITES_BETWEEN_TRIMS == 0:
                trim(folder)
            self._writes += 1
            try:
                with open(
                    draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600, dir_fd=folder)
                ) as file:
                    file.write(checksum(name, content) + content)
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                os.unlink(draft, dir_fd=folder)

    @contextmanager
    def _folder(self, create: bool = False) -> Iterator[int]:
        """Files are opened through the folder's descriptor, so nobody can swap it after it is checked."""
        if not (root := cache_folder()):
            raise FileNotFoundError
        path = os.path.join(root, self._name)
        if create:
            make_folder(path)
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            if not is_private(os.fstat(folder)):
                raise PermissionError
            yield folder
        finally:
            os.close(folder)


def checksum(name: str, content: bytes) -> bytes:
    """It covers the name too, so that no entry can pass for another."""
    return sha256(name.encode() + content).digest()


def trim(folder: int) -> None:
    """Delete the entries that have gone unused for longest, until the rest fit the limit."""
    entries = []
    for name in filter(OWN_NAMES.fullmatch, os.listdir(folder)):
        with suppress(FileNotFoundError):
            status = os.lstat(name, dir_fd=folder)
            size = max(status.st_size, 512 * status.st_blocks)
            entries.append((max(status.st_atime, status.st_mtime), size, name))
    total = 0
    for _, size, name in sorted(entries, reverse=True):
        if (total := total + size) > MAX_BYTES:
            with suppress(OSError):
                os.unlink(name, dir_fd=folder)
