"""Sets up a command's process, and each worker that it starts, for the user's code."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import spawn
from typing import Any

from ...core import log
from .. import importing
from ..projects import Projects
from ..settings import Settings
from . import workers


@contextmanager
def set_up_for_layers(settings: Settings) -> Iterator[None]:
    """Translate imports while any command runs, since a net's Python layers may be as old as the net."""
    inherited, finder = Settings.inherited(), install(settings, prepare_worker_of_layer)
    try:
        importing.import_layer_modules(settings)
        yield
    finally:
        sys.meta_path.remove(finder)
        workers.begin_as_usual()
        inherited.pass_on()


def set_up_for_script(settings: Settings) -> None:
    """Translate imports for good, since a script's threads and exit handlers outlive its last line."""
    from ... import dnn

    install(settings, prepare_worker_of_script)
    dnn.install()
    # Scripts set $GLOG_minloglevel just before `import caffe`, but here caffe is already imported.
    log.console.addFilter(lambda record: record.levelno >= log.LEVELS[log.level_in_environment()])


def install(settings: Settings, prepare_worker: Any) -> importing.ProjectFinder:
    settings.pass_on()
    workers.begin_with(prepare_worker, lambda: importing.ProjectLoader.projects)
    return importing.install(Projects(settings.python))


def prepare_worker_of_layer(data: dict[str, Any], projects: Projects) -> dict:
    install(Settings.inherited(), prepare_worker_of_layer)
    importing.ProjectLoader.projects = projects
    spawn.prepare(data)
    importing.import_layer_modules(Settings.inherited())
    return {}


def prepare_worker_of_script(data: dict[str, Any], projects: Projects) -> dict:
    from . import scripts

    set_up_for_script(Settings.inherited())
    importing.ProjectLoader.projects = projects
    path, name = data.pop("init_main_from_path", None), data.pop("init_main_from_name", None)
    spawn.prepare(data)
    importing.import_layer_modules(Settings.inherited())
    if path:
        scripts.run_file(path, "__mp_main__")
    elif name and not name.endswith(".__main__"):  # a package's main has no guard, so Python skips it too
        scripts.run_module(name, "__mp_main__")
    return {}
