"""Finds a module or an attribute for old code, by the tables in `names`."""

import builtins
import importlib
import pkgutil
import sys
from functools import cache, partial
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from ..python2.builtins import python_2_builtins
from ..python2.methods import member
from . import arrays, names, opencv

PACKAGE = __name__.rsplit(".", 2)[0]


@cache
def resolved(value: str) -> Any:
    return pkgutil.resolve_name(PACKAGE + value if value.startswith(".") else value)


class GoneModule(ModuleType):
    """A module that no longer exists. Its attributes are looked up in the tables."""

    def __init__(self, era: int, name: str) -> None:
        super().__init__(name)
        self.__era = era

    def __getattr__(self, name: str) -> Any:
        if self.__name__ == "cv2.cv" and not name.startswith("_"):
            return opencv.old_name(name)
        if value := names.tables(self.__era).moved.get(f"{self.__name__}.{name}"):
            return resolved(value)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)


def module(era: int, name: str) -> ModuleType:
    """`import name`. A module that exists under the old name, such as a project's `commands`, comes first."""
    table = names.tables(era).modules
    if name not in table or ("." not in name and find_spec(name)):
        return importlib.import_module(name)
    if name == "__builtin__":
        return python_2_builtins()
    if name == "cv2.cv":
        importlib.import_module("cv2")
    return importlib.import_module(new) if (new := table[name]) else GoneModule(era, name)


def attribute(era: int, owner: Any, name: str) -> Any:
    """`owner.name`, as code of this era knew it."""
    if not isinstance(owner, ModuleType):
        return member(era, owner, name)
    tables, full_name = names.tables(era), f"{owner.__name__}.{name}"
    if full_name in tables.modules:
        return module(era, full_name)
    # Some libraries warn when they are asked for a name that they have dropped.
    if full_name in tables.moved and name not in vars(owner):
        found = resolved(tables.moved[full_name])
    else:
        found = getattr(owner, name)
    if full_name in tables.changed:
        return partial(resolved(tables.changed[full_name]), found)
    if full_name in tables.sizes:
        return partial(arrays.with_integers, tables.sizes[full_name], found)
    return found


def imported(era: int, source: str, name: str) -> Any:
    """`from source import name`."""
    try:
        return attribute(era, module(era, source), name)
    except AttributeError as error:
        raise ImportError(f"cannot import name {name!r} from {source!r}", name=source) from error


def import_all(era: int, source: str) -> None:
    """`from source import *`, which Python 2 allowed within a function too."""
    owner, namespace = module(era, source), sys._getframe(1).f_globals
    public = getattr(owner, "__all__", None) or [name for name in vars(owner) if not name.startswith("_")]
    if hasattr(owner, "__path__"):
        __import__(owner.__name__, fromlist=["*"])  # the submodules that `__all__` lists
    moved = [name.rpartition(".") for name in names.tables(era).moved]
    for name in [*public, *(name for parent, _, name in moved if parent == owner.__name__)]:
        # NumPy 1 did not export its `max`, `round` or `float`, which would hide Python's.
        if source not in ("numpy", "pylab") or name in ("all", "any", "sum") or not hasattr(builtins, name):
            namespace[name] = attribute(era, owner, name)
