"""Makes a worker that `multiprocessing` starts by "spawn" or "forkserver" call us before anything else.

Such a worker is a new interpreter, which would otherwise import the main module without translating it.
"""

import pickle
from collections.abc import Callable
from multiprocessing import forkserver, spawn
from typing import Any

import recaffe_command

Start = Callable[[dict[str, Any], Any], dict]

plain_preparation = spawn.get_preparation_data


class Preparation(dict):
    """The data that a worker unpickles first. Unpickling it is our only hook before the main module."""

    def __init__(self, data: dict[str, Any], start: Start, state: Any) -> None:
        super().__init__(data)
        # Pickled apart, since unpickling these imports recaffe, and `call` must hide other Caffes first.
        self._pickled = pickle.dumps((start, state))

    def __reduce__(self) -> tuple:
        return recaffe_command.call, (f"{__name__}:{begin.__name__}", dict(self), self._pickled)


def begin(data: dict[str, Any], pickled: bytes) -> dict:
    start, state = pickle.loads(pickled)
    return start(data, state)


def begin_with(start: Start, state: Callable[[], Any]) -> None:
    """Make each new worker call `start(data, state())`.

    `data` is what `spawn.prepare` would get, and `start` returns the part of it that is left to do.
    """
    spawn.get_preparation_data = lambda name: Preparation(plain_preparation(name), start, state())
    forkserver.set_forkserver_preload([])  # the server would import the main module untranslated


def begin_as_usual() -> None:
    spawn.get_preparation_data = plain_preparation
