"""Kernels, each loaded from the cache on disk or else compiled, on first use.

A kernel's *definition* is a function of an `Emitter`. Its positional parameters are Python values, fixed in
the code. Its keyword-only parameters are the kernel's arguments at run time, each a `Pointer` or an `Int`.
The last may be `Pointers`, of which a call gives any number.
"""

import ctypes
import sys
from collections.abc import Callable, Hashable
from functools import cache
from hashlib import sha256
from operator import index
from pathlib import Path
from typing import Any, NamedTuple, SupportsIndex

import llvmlite  # which alone loads no LLVM
import numpy as np

from ....core.disk_cache import DiskCache
from ....core.forking import BUILD_LOCK
from ....core.room import has_room
from ....core.sizes import all_uses_recorded
from .loading import Code
from .target import Target

Definition = Callable[..., None]
EntryPoint = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # calling one releases the interpreter lock

LLVM_BYTES = 256 << 20  # of address space
PACKAGE = Path(__file__).parents[3]
SOURCES = (
    "backends/native/*.py",
    "backends/native/*/*.py",
    "backends/sums.py",
    "core/shapes.py",
    "core/sizes.py",
    "ir/ops.py",
    "ir/primitives/random.py",
    "ir/windows.py",
)
ON_DISK = DiskCache("kernels")


def generator_version() -> str | None:
    """It changes with anything that a kernel's code depends on, apart from its target and its parameters."""
    paths = [path for pattern in SOURCES for path in sorted(PACKAGE.glob(pattern))]
    sources = sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    return f"{sources} {llvmlite.__version__} {np.__version__} {sys.platform}" if paths else None


VERSION = generator_version()  # now, since an upgrade may replace the files while this process runs


class Call(NamedTuple):
    kernel: "Kernel"
    arguments: dict[str, Any]

    def record(self) -> list[SupportsIndex]:
        """The kernel's address and its arguments, as the int64 values that native code reads."""
        record = [self.kernel.address, *map(self.arguments.__getitem__, self.kernel.parameters)]
        return [*record[:-1], *record[-1]] if type(record[-1]) is list else record

    def run(self) -> None:
        """Make the call now, on this thread."""
        function, *arguments = map(index, self.record())
        EntryPoint(function)((ctypes.c_int64 * len(arguments))(*arguments))


class Kernel:
    def __init__(self, code: Code, parameters: tuple[str, ...]) -> None:
        self._code, self.address, self.parameters = code, code.address, parameters

    def __call__(self, **arguments: SupportsIndex | list[Any]) -> Call:
        """Describe a call, for the threads to make later."""
        if len(arguments) != len(self.parameters):
            raise TypeError(f"expected the arguments {self.parameters}, found {tuple(arguments)}")
        return Call(self, arguments)


@cache
def parameters_of(definition: Definition) -> dict[str, Any]:
    """The type of each keyword-only parameter."""
    code = definition.__code__
    names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    return {name: definition.__annotations__[name] for name in names}


class Library:
    """The kernels for one target. Programs share it, and it keeps their code alive."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.kernels: dict[tuple[Hashable, ...], Kernel] = {}

    def get(self, definition: Definition, *fixed: Hashable) -> Kernel:
        key = (definition, *fixed)
        if (kernel := self.kernels.get(key)) is None:
            with BUILD_LOCK:
                kernel = Kernel(Code(self._image(definition, *fixed)), tuple(parameters_of(definition)))
                kernel = self.kernels.setdefault(key, kernel)
        return kernel

    def _image(self, definition: Definition, *fixed: Hashable) -> bytes:
        with all_uses_recorded():  # an open size would stand in the key as its example
            key = f"{VERSION} {self.target} {definition.__module__}.{definition.__qualname__} {fixed}"
        is_cached = VERSION and definition.__module__.startswith("caffe.")  # or VERSION would not cover it
        if is_cached and (image := ON_DISK.read(key)):
            return image
        if not has_room(0 if "llvmlite.binding" in sys.modules else LLVM_BYTES):
            raise MemoryError("there is no room to compile a kernel")
        from .compiler import compiled

        image = compiled(self.target, definition, *fixed)
        if is_cached:
            ON_DISK.write(key, image)
        return image
