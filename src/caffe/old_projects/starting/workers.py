"""Workers that `multiprocessing` starts afresh, by "spawn" or "forkserver", begin with a call of ours."""

from collections.abc import Callable
from multiprocessing import forkserver, spawn
from typing import Any

import recaffe_command

plain_preparation = spawn.get_preparation_data


class Preparation(dict):
    """The first thing that a worker unpickles, and so the only hook that comes before its main module."""

    def __init__(self, data: dict[str, Any], function: str, state: Any) -> None:
        super().__init__(data)
        self._function, self._state = function, state

    def __reduce__(self) -> tuple:
        return recaffe_command.call, (self._function, dict(self), self._state)


def begin_with(function: Callable[[dict[str, Any], Any], dict], state: Callable[[], Any]) -> None:
    """`function` gets the data for `spawn.prepare` and the parent's `state()`. It returns what is left."""
    where = f"{function.__module__}:{function.__name__}"
    spawn.get_preparation_data = lambda name: Preparation(plain_preparation(name), where, state())
    forkserver.set_forkserver_preload([])  # the server would import the main module untranslated


def begin_as_usual() -> None:
    spawn.get_preparation_data = plain_preparation
