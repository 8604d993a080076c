"""Imports a project's own modules through the translator, and finds those that it expects to exist."""

import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import ClassVar

from ..core.errors import MissingModuleError
from ..formats.files import reading
from ..proto import caffe_pb2
from .projects import Projects, is_own, is_root, source_of
from .settings import Settings


class ProjectLoader(SourceFileLoader):
    """Translates a module as it loads it. The result is never cached, so no other Python can load it."""

    projects: ClassVar[Projects]

    def exec_module(self, module: ModuleType) -> None:
        from .built import schemas
        from .translation.compiling import prepare, translated

        text = source_of(self.path)
        if schemas.is_old_schema(text):
            return schemas.fill(module, text)
        era = self.projects.era_of(self.path, text)
        if not (code := translated(text, self.path, era, module.__package__ or "")):
            return super().exec_module(module)
        prepare(vars(module), era)
        exec(code, vars(module))


class ProjectFinder:
    """Finds modules as Python does, but gives a project's own to the `ProjectLoader`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None and name.rpartition(".")[0] == "caffe":
            spec = PathFinder.find_spec(name, list(fork_packages()))
        origin = spec.origin if spec else None
        if origin and not is_own(origin):
            return spec
        if spec and origin and type(spec.loader) is SourceFileLoader:
            spec.loader = ProjectLoader(name, origin)
        # Only Python 2 built extensions with no tag for its version in their names.
        elif not origin or os.path.basename(origin) == f"{name.rpartition('.')[2]}.so":
            return unbuilt_module(name, sys.path if path is None else path) or spec
        return spec


def unbuilt_module(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    """Return a stand-in for a module that building the project would have made, if there is one."""
    from .built.extensions import find_stand_in

    if name.rpartition(".")[2] == "caffe_pb2":
        return ModuleSpec(name, OurSchemaLoader())
    return find_stand_in(name, folders)


class OurSchemaLoader(Loader):
    """Gives recaffe's schema to a project that never generated its `caffe_pb2`."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update((name, x) for name, x in vars(caffe_pb2).items() if not name.startswith("__"))


def fork_packages() -> Iterator[str]:
    """Yield the folders that may hold a fork's own modules, such as SSD's `caffe.model_libs`."""
    yield from (os.path.join(folder, "caffe") for folder in sys.path)
    for start in Path.cwd(), Path(sys.path[0]).absolute():
        root = next(filter(is_root, (start, *start.parents)), start)
        yield str(root / "python" / "caffe")


def install(projects: Projects) -> ProjectFinder:
    """Put a finder just before Python's own finder of files, and return it."""
    ProjectLoader.projects = projects
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder := ProjectFinder())
    return finder


def import_layer_modules(settings: Settings) -> None:
    """Import the files and modules that `-layer_module` names."""
    for name in settings.layer_modules:
        if name.endswith(".py"):
            with reading(name):  # for its error, if the file cannot be opened
                sys.path.append(os.path.dirname(name))
            stem = Path(name).stem
            load_source(f"{stem}_layers" if stem in sys.modules else stem, name)
            continue
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            raise MissingModuleError(
                f'No module named "{name}"',
                hint="Give its file, or add the folder that holds it to PYTHONPATH.",
            ) from error


def load_source(name: str, path: str) -> ModuleType:
    spec = spec_from_file_location(name, path, loader=(loader := ProjectLoader(name, path)))
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return module
