"""Runs a file, a module or a line of code as the main program."""

import os
import runpy
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from ...core.errors import MissingModuleError
from .. import importing
from ..era import Era
from ..projects import is_own, source_of
from ..translation.compiling import execute
from . import shell


def new_main(name: str = "__main__", path: str | None = None, spec: ModuleSpec | None = None) -> ModuleType:
    """Make an empty module, and register it as the main one."""
    # A worker's main module has the second name, and so have the classes in the results that it sends.
    module = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType(name)
    module.__spec__, module.__package__ = spec, spec.parent if spec else None
    if path:
        module.__file__ = path
    return module


def run_text(text: str, path: str, module: ModuleType) -> None:
    era = importing.ProjectLoader.projects.era_of(path, text)
    if era is Era.PYTHON_2 and module.__name__ == "__main__":
        shell.offer_python()
    execute(text, path, era, vars(module))


def run_file(path: str, name: str = "__main__") -> None:
    path = os.path.abspath(path)
    if path.endswith((".pyc", ".pyz", ".zip")) or not is_own(path):
        vars(new_main(name, path)).update(runpy.run_path(path, run_name=name))
    else:
        run_text(source_of(path), path, new_main(name, path))


def run_module(module_name: str, name: str = "__main__") -> None:
    try:
        spec = None if module_name.startswith(".") else find_spec(module_name)
    except ModuleNotFoundError as error:
        if not module_name.startswith(f"{error.name}."):
            raise
        spec = None
    if spec is None:
        raise MissingModuleError(
            f'No module named "{module_name}"', hint="Run it from the folder that holds it."
        )
    if spec.submodule_search_locations is not None:
        run_module(f"{module_name}.__main__", name)
    elif isinstance(spec.loader, importing.ProjectLoader):
        sys.argv[0] = path = spec.loader.path
        run_text(source_of(path), path, new_main(name, path, spec))
    else:
        vars(new_main(name)).update(runpy.run_module(module_name, run_name=name, alter_sys=True))
