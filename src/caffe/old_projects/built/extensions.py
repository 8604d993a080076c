"""Cython modules that were never built, or were built for Python 2."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from ..errors import OldCodeError
from .boxes import stand_in

# By the last part of a module's name: its source file, and the function that it has in every fork.
KNOWN = {
    "bbox": ("bbox.pyx", "bbox_overlaps"),
    "cpu_nms": ("cpu_nms.pyx", "cpu_nms"),
    "cython_bbox": ("bbox.pyx", "bbox_overlaps"),
    "cython_nms": ("nms.pyx", "nms"),
    "gpu_nms": ("gpu_nms.pyx", "gpu_nms"),
    "nms": ("nms.pyx", "nms"),
    "_mask": ("_mask.pyx", "encode"),
}


def find_stand_in(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    """Return a module to use in place of a known extension, if one of the folders has its source."""
    if (last := name.rpartition(".")[2]) not in KNOWN:
        return None
    source = next(filter(Path.exists, (Path(folder, KNOWN[last][0]) for folder in folders)), None)
    if source is None:
        return None
    if name == "pycocotools._mask":
        elsewhere = [os.path.join(x, "pycocotools") for x in sys.path if not source.is_relative_to(x or ".")]
        if installed := PathFinder.find_spec(name, elsewhere):
            return installed
    return ModuleSpec(name, StandInLoader(source, KNOWN[last][1]), origin=str(source))


class StandInLoader(Loader):
    """A function with no stand-in fails when it is called, since projects import more than they use."""

    def __init__(self, source: Path, function: str) -> None:
        self._source, self._function = source, function

    def exec_module(self, module: ModuleType) -> None:
        text = self._source.read_text(errors="replace")
        for name in {self._function, *re.findall(r"^(?:cp)?def (\w+)\(", text, re.M)}:
            setattr(module, name, stand_in(name, text) or self._unbuilt(name))

    def _unbuilt(self, name: str) -> Callable[..., NoReturn]:
        is_coco = self._source.name == "_mask.pyx"

        def refuse(*args: Any, **keywords: Any) -> NoReturn:
            raise OldCodeError(
                f"{name} is written in Cython, and has not been built",
                hint="Run: pip install pycocotools" if is_coco else build_hint(self._source),
                place=str(self._source),
            )

        return refuse


def build_hint(source: Path) -> str:
    return (
        f"Build it for this Python: pip install cython, and then cythonize -2 -i {shlex.quote(str(source))}"
    )
