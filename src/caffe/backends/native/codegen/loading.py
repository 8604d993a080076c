"""Putting machine code where it can run. No page is ever both writable and executable."""

import ctypes
import mmap
import sys

from ..lower.nodes import UnsupportedError
from ..schedule.arena import map_pages

WINDOWS_EXECUTE_READ = 0x20


class Code:
    """One kernel's machine code, on fresh pages of its own.

    On ARM, the instruction cache does not follow writes. Linux brings it up to date when a page first becomes
    executable, and only then, so no page may be used again for other code.
    """

    def __init__(self, image: bytes) -> None:
        self._pages = map_pages(len(image))
        self._pages.write(image)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        if not made_executable(ctypes.c_void_p(self.address), ctypes.c_size_t(len(image))):
            raise UnsupportedError("a security policy forbids running generated code")


if sys.platform == "win32":

    def made_executable(start: ctypes.c_void_p, size: ctypes.c_size_t) -> bool:
        previous = ctypes.byref(ctypes.c_ulong())
        return bool(ctypes.windll.kernel32.VirtualProtect(start, size, WINDOWS_EXECUTE_READ, previous))

else:
    LIBC = ctypes.CDLL(None)

    def made_executable(start: ctypes.c_void_p, size: ctypes.c_size_t) -> bool:
        return LIBC.mprotect(start, size, mmap.PROT_READ | mmap.PROT_EXEC) == 0
